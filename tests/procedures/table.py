"""A few rows of the PCS tables, with titles in the official form."""

from functools import cache
from itertools import product

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System

_ROWS = """
0DT 0DB 0DJ | 0 4 8 | Z | Z X | 0 Upper Tract, 6 Stomach, 9 Duodenum, D Lower Tract, E Large Intestine, H Cecum, J Appendix, N Sigmoid
0FT 0FB 0FJ | 0 3 4 | Z | Z X | 0 Liver, 4 Gallbladder
0TT 0TB     | 0 3 4 | Z | Z X | 0 Right Kidney, 1 Left Kidney, 6 Right Ureter, 7 Left Ureter
0UT         | 0 4 7 | Z | Z L | 0 Right Ovary, 1 Left Ovary, 2 Bilateral Ovary, 5 Right Tube, 6 Left Tube, 7 Bilateral Tube, 9 Uterus
0WJ         | 0 4   | Z | Z   | G Peritoneal Cavity
0YQ         | 0 4   | Z | Z   | 5 Right Inguinal Region, 6 Left Inguinal Region
0YU         | 0 4   | 7 J | Z | 5 Right Inguinal Region, 6 Left Inguinal Region
0SR         | 0     | J | 9 A Z | C Right Knee Joint, D Left Knee Joint
0SB 0SJ     | 0 4   | Z | Z   | 2 Lumbar Disc, 4 Lumbosacral Disc, C Right Knee Joint, D Left Knee Joint
0SG         | 0     | 7 A K | 0 1 J | 0 Lumbar Joint, 1 Lumbar Joints, 3 Lumbosacral Joint
0PS         | 0 3 X | 4 Z | Z | H Right Radius, J Left Radius, 9 Right Clavicle, B Left Clavicle
0QB         | 0     | Z | Z   | 2 Right Pelvic Bone, 3 Left Pelvic Bone
0JB 0J9     | 0 3   | Z | Z X | L Right Upper Leg, M Left Upper Leg
0HB         | X     | Z | Z X | H Right Upper Leg Skin, J Left Upper Leg Skin
021         | 0     | 9 Z | 9 W | 0 One Artery, 1 Two Arteries, 2 Three Arteries
027         | 3     | 4 5 D Z | Z | 0 One Artery, 1 Two Arteries
06B         | 0 4   | Z | Z   | P Right Saphenous Vein, Q Left Saphenous Vein
0W8         | X     | Z | Z   | N Female Perineum
0KQ         | 0     | Z | Z   | M Perineum Muscle
10E         | X     | Z | Z   | 0 Products of Conception
10D         | 0 7   | Z | 1 6 | 0 Products of Conception
5A1         | 3 4 5 | 5 | Z   | 9 Respiratory
BW2         | Z     | Z | Z   | 0 Abdomen
"""  # noqa: E501
_SPANISH = {"Right": "derecho", "Left": "izquierdo"}


@cache
def table(language="en"):
    rows = {}
    for line in _ROWS.strip().splitlines():
        *axes, parts = line.split("|")
        tables, *last = (x.split() for x in axes)
        for head, part, *rest in product(tables, parts.strip().split(", "), *last):
            words = [_SPANISH.get(x, x) if language == "es" else x for x in part[2:].split()]
            rows[head + part[0] + "".join(rest)] = f"Op{head} of {' '.join(words)}, v{''.join(rest)}"
    return build_code_set(System.PCS, "example", rows)
