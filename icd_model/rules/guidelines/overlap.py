"""One code for each condition: the most specific, and none for its routine symptoms."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations

from icd_model.codes.guidelines import guidelines, is_symptom, rows_for
from icd_model.codes.ranges import covers
from icd_model.languages.wording import Marker
from icd_model.reading.report_text import BEST_MENTIONS
from icd_model.records.findings import Finding
from icd_model.rules.edits import Drop, Edit, Replace
from icd_model.rules.guidelines.case import Case, share_words
from icd_model.text.tokeniser import SENTENCE

_SUBCATEGORY = len("A00.0")


def one_a_condition(case: Case) -> Iterator[Edit]:
    for general, specific in _related(case.assigned()):
        if general.assigned and specific.assigned and _gives_way(case, general, specific):
            yield Drop(general, f"less specific than {specific.code}", specific)


def _related(codes: Sequence[Finding]) -> list[tuple[Finding, Finding]]:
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


def _gives_way(case: Case, general: Finding, specific: Finding) -> bool:
    first, second, vague, naming = general.code, specific.code, guidelines().vague, case.naming
    if first == second or (first[0] != second[0] and "Z" in (first[0], second[0]) and first not in vague):
        return False
    if first[:3] != second[:3]:
        if share_words(general, specific):
            is_vague = first in vague and second not in vague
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
    said = naming.said([x for span in general.evidence[:1] for x in case.report.around(span, SENTENCE, 0)])
    is_more = first[4:5] != "9" and not said.isdisjoint(
        naming.named(first) - naming.suggested(naming.named(second))
    )
    return (len(first) > _SUBCATEGORY and first[:-1] == second[:-1]) or (
        share_words(general, specific) and not (is_more and first[:_SUBCATEGORY] != second[:_SUBCATEGORY])
    )


def _is_default(code: str) -> bool:
    return code[3:] in {".9", ".90"} and code[0] < "R" and not is_symptom(code)


def diabetes_type(case: Case) -> Iterator[Edit]:
    """A complication is type 2's by default, but not in a patient who has another type."""
    for finding in case.assigned("E13.0-E13.8"):
        if all(other.code != "E13.9" for other in case.as_read):
            yield Replace(finding, f"E11{finding.code[3:]}", "no other type of diabetes is named")
    for other in case.assigned("E08-E10")[:1] if not case.assigned("E11.9") else ():
        for finding in case.assigned("E11.0-E11.8"):
            if Marker.TYPE_2 not in finding.details.markers:
                yield Replace(
                    finding, other.code[:3] + finding.code[3:], f"the diabetes is that of {other.code}"
                )


def integral_symptoms(case: Case) -> Iterator[Edit]:
    """By a loose row, a symptom stays if the doctor lists it as a problem of its own."""
    for disease in [x for x in case.assigned() if not is_symptom(x.code)]:
        for row in rows_for(guidelines().integral, disease.code):
            for finding in case.assigned(row.others):
                if disease.assigned and finding.code != disease.code:
                    is_apart = (row.is_loose or disease.context == "historical") and _is_apart(
                        case, finding, disease
                    )
                    yield from [Drop(finding, f"part of {disease.code}", disease)] * (not is_apart)


def _is_apart(case: Case, symptom: Finding, disease: Finding) -> bool:
    return symptom.role == "listed" and not any(case.beside(x, [disease]) for x in symptom.evidence[:1])


def excludes1(case: Case) -> Iterator[Edit]:
    """Of two codes that may not stand together, the better supported stays."""
    clashes = case.hierarchy.exclusions.clashes(code.code for code in case.assigned())
    codes = sorted((code for code in case.assigned() if code.code in clashes), key=_support, reverse=True)
    for at, better in enumerate(codes):
        for worse in codes[at + 1 :] if better.assigned else ():
            # Two diseases that the text names apart may be unrelated, which a reviewer is asked.
            if (
                worse.code in clashes[better.code]
                and worse.assigned
                and (is_symptom(worse.code) or share_words(better, worse) or worse.code[0] == "Z")
            ):
                yield Drop(worse, f"excluded by {better.code}", better)


def _support(code: Finding) -> tuple[bool, bool, float]:
    return not is_symptom(code.code), code.code[0] != "Z", code.score
