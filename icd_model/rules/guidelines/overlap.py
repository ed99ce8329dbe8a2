"""One code for each condition: the most specific, the combined one, and none for its routine symptoms."""

from itertools import permutations

from icd_model.codes.spelling import System
from icd_model.results import RankedCode
from icd_model.rules.checks.ranges import covers
from icd_model.rules.guidelines.case import Case, share_words
from icd_model.rules.guidelines.naming import Naming
from icd_model.rules.guidelines.tables import Words, is_symptom, pairs, tables


def one_a_condition(naming: Naming, case: Case, words: Words) -> None:
    for general, specific in permutations(case.assigned(), 2):
        if general.assigned and specific.assigned and _gives_way(naming, case, general, specific):
            case.drop(general, f"less specific than {specific.code}")


def _gives_way(naming: Naming, case: Case, general: RankedCode, specific: RankedCode) -> bool:
    first, second, vague = general.code, specific.code, tables().vague
    if first[:3] != second[:3]:
        is_within = frozenset() < naming.named(first) < naming.named(second)
        is_vague = covers(vague, first) and not covers(vague, second)
        return (
            (is_within or is_vague)
            and share_words(general, specific)
            and not covers(case.called_for(second), first)
        )
    is_default = (
        first[3:] in {".9", ".90"} and first[0] < "R" and not is_symptom(first) and second[4:5] != "9"
    )
    return (
        is_default
        or naming.refines(second, first)
        or (naming.is_vaguer(first, second) and share_words(general, specific))
    )


def diabetes_type(case: Case, words: Words) -> None:
    """A complication is type 2's by default, but not in a patient who has type 1."""
    for code in case.assigned("E11.0-E11.8") if case.assigned("E10") and not case.assigned("E11.9") else ():
        if not case.is_beside(code, ("2", "ii"), 1):
            case.exchange(code, f"E10{code.code[3:]}", "the diabetes is of type 1")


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
                and (is_symptom(worse.code) or share_words(better, worse) or worse.code[0] == "Z")
            ):
                case.drop(worse, f"excluded by {better.code}")


def _support(code: RankedCode) -> tuple[bool, bool, float]:
    return not is_symptom(code.code), code.code[0] != "Z", code.score
