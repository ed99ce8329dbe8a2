"""One code for each condition: the most specific, the combined one, and none for its routine symptoms."""

from itertools import permutations, product

from icd_model.codes.spelling import System
from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.guidelines.axes import Axes
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.tables import Words, is_symptom, pairs, tables

_BEST_MENTIONS = 20


def one_a_condition(axes: Axes, case: Case, words: Words) -> None:
    codes = case.assigned()
    for general, specific in permutations(codes, 2):
        if general.assigned and specific.assigned and general.code[:3] == specific.code[:3]:
            is_vague = (
                general.code[3:] in {".9", ".90"} and general.code[0] < "R" and specific.code[4:5] != "9"
            )
            is_vague |= axes.is_vaguer(general.code, specific.code) and _share_words(general, specific)
            if is_vague or axes.refines(specific.code, general.code):
                case.drop(general, f"less specific than {specific.code}")


def combinations(case: Case, words: Words) -> None:
    for listed, wanted in pairs(tables().combinations) if case.hierarchy.code_set.system is System.CM else ():
        parts, found = listed.split(" + "), []
        for part in parts:
            found.append(case.assigned(part.rstrip("!")))
            if not found[-1]:
                break
        else:
            sources = " with ".join(own[0].code for own in found)
            if combined := case.give(wanted, found[0][0], f"combines {sources}"):
                for part, own in zip(parts, found, strict=True):
                    for code in own:
                        is_plain = code.code == f"{combined.code[:3]}.9"
                        if code is not combined and (part.endswith("!") or is_plain):
                            case.drop(code, f"combined into {combined.code}")


def integral_symptoms(case: Case, words: Words) -> None:
    codes = case.assigned()
    diseases = [code for code in codes if not is_symptom(code.code)]
    for disease in diseases:
        routine = " ".join(own for ranges, own in pairs(tables().integral) if covers(ranges, disease.code))
        for code in codes:
            if code.assigned and disease.assigned and code is not disease and covers(routine, code.code):
                case.drop(code, f"part of {disease.code}")


def excludes1(case: Case, words: Words) -> None:
    """Of two codes that may not stand together, the better supported stays."""
    notes = case.hierarchy.code_set.excludes1
    codes = sorted(case.assigned(), key=_support, reverse=True)
    barred = {
        x.code: " ".join(y for n in range(3, 9) for y in notes.get(x.code[:n], ()) if not covers(y, x.code))
        for x in codes
    }
    for at, better in enumerate(codes):
        for worse in codes[at + 1 :] if better.assigned else ():
            clash = covers(barred[better.code], worse.code) or covers(barred[worse.code], better.code)
            # Two diseases that the text names apart may be unrelated, which a reviewer is asked.
            if (
                clash
                and worse.assigned
                and (is_symptom(worse.code) or _share_words(better, worse) or worse.code[0] == "Z")
            ):
                case.drop(worse, f"excluded by {better.code}")


def _support(code: RankedCode) -> tuple[bool, bool, float]:
    return not is_symptom(code.code), code.code[0] != "Z", code.score


def _share_words(first: RankedCode, second: RankedCode) -> bool:
    best = product(first.evidence[:_BEST_MENTIONS], second.evidence[:_BEST_MENTIONS])
    return any(x.start < y.end and y.start < x.end for x, y in best)
