"""What the coding of deaths knows of WHO's codes."""

from icd_model.codes.code_set import CodeSet
from icd_model.codes.ranges import covers, looked_up

_DIVIDED_LATER = "A09 C80 I48 K85 L89 R17 R95 W26 X34 X47 X59 X67 X88 Y17"
"""These had no fourth character in the earlier editions, which many offices still use."""
_IN_A_NEWBORN = {
    "A40-A41": "P36.9", "D65": "P60", "I50": "P29.0", "J12-J18": "P23.9", "J80": "P22.0", "J93": "P25.1",
    "J96": "P28.5", "J98.1": "P28.1", "N17-N19": "P96.0", "R04.8": "P26.9", "R06.0": "P22.9",
    "R09.0": "P21.9", "R56": "P90",
}  # fmt: skip


def completed(code: str, code_set: CodeSet) -> str:
    """A category that has subdivisions stands for its unspecified one.

    In a national table of five characters, a shorter code stands for its padded form with the same title.
    """
    if len(code) == 5 and code_set.descriptions.get(f"{code}0") == code_set.describe(code):
        return f"{code}0"
    return (
        f"{code}.9"
        if len(code) == 3 and f"{code}.9" in code_set and not covers(_DIVIDED_LATER, code)
        else code
    )


def in_a_newborn(code: str) -> str | None:
    """The perinatal code for a condition that has one."""
    return looked_up(_IN_A_NEWBORN, code)
