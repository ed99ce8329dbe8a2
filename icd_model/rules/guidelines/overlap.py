"""One code for each condition: the most specific, the combined one, and none for its routine symptoms."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import permutations

from icd_model.codes.spelling import System
from icd_model.results import RankedCode
from icd_model.rules.checks.exclusions import Exclusions
from icd_model.rules.checks.ranges import Ranges, covers, ranges_of
from icd_model.rules.guidelines.case import BEST_MENTIONS, Case, share_words
from icd_model.rules.guidelines.naming import Naming
from icd_model.rules.guidelines.tables import Words, is_symptom, pairs, tables
from icd_model.text.tokeniser import SENTENCE

_SUBCATEGORY = len("A00.0")


def one_a_condition(naming: Naming, case: Case, words: Words) -> None:
    for general, specific in _related(case.assigned()):
        if general.assigned and specific.assigned and _gives_way(naming, case, general, specific):
            case.drop(general, f"less specific than {specific.code}")


def _related(codes: Sequence[RankedCode]) -> list[tuple[RankedCode, RankedCode]]:
    """The pairs that start with the same two characters or share words. A long stay has too many others."""
    by_head = defaultdict(list)
    for at, code in enumerate(codes):
        by_head[code.code[:2]].append(at)
    related = {pair for own in by_head.values() for pair in permutations(own, 2)}
    spans = sorted(
        (x.start, x.end, at) for at, code in enumerate(codes) for x in code.evidence[:BEST_MENTIONS]
    )
    unended: list[tuple[int, int]] = []
    for start, end, at in spans:
        unended = [x for x in unended if x[0] > start]
        related.update(pair for _, other in unended if other != at for pair in ((at, other), (other, at)))
        unended.append((end, at))
    return [(codes[first], codes[second]) for first, second in sorted(related)]


def _gives_way(naming: Naming, case: Case, general: RankedCode, specific: RankedCode) -> bool:
    first, second, vague = general.code, specific.code, tables().vague
    if first[:3] != second[:3]:
        if share_words(general, specific):
            is_vague = covers(vague, first) and not covers(vague, second)
            is_same = is_vague or frozenset() < naming.named(first) < naming.named(second)
        else:
            is_same = (
                first[:2] == second[:2] and _is_default(first) and naming.named(first) < naming.named(second)
            )
        return is_same and not covers(case.called_for(second), first)
    if (_is_default(first) and second[4:5] != "9") or naming.refines(second, first):
        return True
    if not naming.is_vaguer(first, second):
        return False
    # `Diabetes with neuropathy and nephropathy` names two complications in the same words.
    said = naming.said(x for span in general.evidence[:1] for x in case.around(span, SENTENCE, 0))
    is_more = first[4:5] != "9" and not said.isdisjoint(
        naming.named(first) - naming.suggested(naming.named(second))
    )
    return (len(first) > _SUBCATEGORY and first[:-1] == second[:-1]) or (
        share_words(general, specific) and not (is_more and first[:_SUBCATEGORY] != second[:_SUBCATEGORY])
    )


def _is_default(code: str) -> bool:
    return code[3:] in {".9", ".90"} and code[0] < "R" and not is_symptom(code)


def diabetes_type(case: Case, words: Words) -> None:
    """A complication is type 2's by default, but not in a patient who has type 1."""
    for code in case.assigned("E13.0-E13.8"):
        if all(other.code != "E13.9" for other in case.found):
            case.exchange(code, f"E11{code.code[3:]}", "no other type of diabetes is named")
    for code in case.assigned("E11.0-E11.8") if case.assigned("E10") and not case.assigned("E11.9") else ():
        if not case.is_beside(code, ("2", "ii"), 1):
            case.exchange(code, f"E10{code.code[3:]}", "the diabetes is of type 1")


def combinations(case: Case, words: Words) -> None:
    _combine(case, tables().combinations)


def organisms(case: Case, words: Words) -> None:
    if not case.assigned(tables().other_sites):
        _combine(case, tables().pneumonias)
    _combine(case, tables().organisms)


def _combine(case: Case, table: str) -> None:
    if case.hierarchy.code_set.system is not System.CM:
        return
    held = {x for code in case.assigned() for x in _parts_of(table, code.code)}
    for parts, wanted in _combinations(table):
        if held.issuperset(parts) and all(found := [case.assigned(part.rstrip("!")) for part in parts]):
            sources = " with ".join(own[0].code for own in found)
            if combined := case.give(wanted, found[0][0], f"combines {sources}"):
                held.update(_parts_of(table, combined.code))
                for part, own in zip(parts, found, strict=True):
                    for code in own:
                        is_plain = code.code == f"{combined.code[:3]}.9"
                        if code is not combined and (part.endswith("!") or is_plain):
                            case.drop(code, f"combined into {combined.code}")


@cache
def _combinations(table: str) -> list[tuple[list[str], str]]:
    return [(listed.split(" + "), wanted) for listed, wanted in pairs(table)]


@cache
def _parts_of(table: str, code: str) -> set[str]:
    """Those that a code can be."""
    return {part for part, ranges in _parts_by_head(table).get(code[:2], ()) if code in ranges}


@cache
def _parts_by_head(table: str) -> Mapping[str, list[tuple[str, Ranges]]]:
    found = defaultdict(list)
    for part in {x for parts, _ in _combinations(table) for x in parts}:
        for head in (ranges := ranges_of(part.rstrip("!"))).heads:
            found[head].append((part, ranges))
    return found


def integral_symptoms(case: Case, words: Words) -> None:
    diseases = [code for code in case.assigned() if not is_symptom(code.code)]
    for disease in diseases:
        for code in case.assigned(routine) if (routine := _routine(disease.code)) else ():
            if disease.assigned and code is not disease:
                case.drop(code, f"part of {disease.code}")


@cache
def _routine(disease: str) -> str:
    return " ".join(own for ranges, own in _integral_rows(disease[:2]) if disease in ranges)


@cache
def _integral_rows(head: str) -> list[tuple[Ranges, str]]:
    rows = ((ranges_of(listed), own) for listed, own in pairs(tables().integral))
    return [row for row in rows if head in row[0].heads]


def excludes1(exclusions: Exclusions, case: Case, words: Words) -> None:
    """Of two codes that may not stand together, the better supported stays."""
    clashes = exclusions.clashes(code.code for code in case.assigned())
    codes = sorted((code for code in case.assigned() if code.code in clashes), key=_support, reverse=True)
    for at, better in enumerate(codes):
        for worse in codes[at + 1 :] if better.assigned else ():
            # Two diseases that the text names apart may be unrelated, which a reviewer is asked.
            if (
                worse.code in clashes[better.code]
                and worse.assigned
                and (is_symptom(worse.code) or share_words(better, worse) or worse.code[0] == "Z")
            ):
                case.drop(worse, f"excluded by {better.code}")


def _support(code: RankedCode) -> tuple[bool, bool, float]:
    return not is_symptom(code.code), code.code[0] != "Z", code.score
