"""What a site's labels teach the reader of procedures: its own names for operations, and its usual codes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from icd_model.labels import codes_of
from icd_model.models.protocol import TrainingData
from icd_model.reading.procedures.reader import has_reader
from icd_model.reading.procedures.tables import COMPLETE
from icd_model.records.documents import Document, Term
from icd_model.records.results import Result, assigned_codes

_MOST_WORDS, _MOST_CHANGES = 9, 2
_FEWEST_REPLACED, _FEWEST_OMITTED = 2, 4
"""How many reports must show a habit. A code is more easily wrong by chance than wrong in one way."""


def can_read_procedures(data: TrainingData, is_official: bool) -> bool:
    """Labels that mostly stop at four characters are a practice of their own, and not the reader's."""
    lengths = [len(code) for document in data.train for code in codes_of(document)]
    is_complete = 4 * lengths.count(COMPLETE) >= 3 * len(lengths)
    return has_reader(data.code_set, data.language) and (is_official or is_complete)


def learned_names(report: Document, result: Result) -> Iterator[Term]:
    """A listed procedure that got no code takes the one code that was missed."""
    missed = codes_of(report) - assigned_codes(result.codes)
    if result.uncoded and len(result.uncoded) == len(missed) == 1:
        words = report.text[result.uncoded[0].start : result.uncoded[0].end].split()
        if len(words) <= _MOST_WORDS:
            yield Term(" ".join(words), tuple(missed))


def learned_substitutes(coded: Iterable[tuple[Document, Result]]) -> dict[str, str]:
    """For a code of the reader's, the one that the site mostly gives in its place. It may be none."""
    votes = defaultdict[str, Counter[str]](Counter)
    for report, result in coded:
        gold, given = codes_of(report), assigned_codes(result.codes)
        for code in given:
            votes[code][code if code in gold else _nearest(code, sorted(gold - given))] += 1
    found = {}
    for code, own in sorted(votes.items()):
        other, count = own.most_common(1)[0]
        is_habit = count >= _FEWEST_REPLACED if other else count >= _FEWEST_OMITTED and not own[code]
        if other != code and is_habit and 2 * count > own.total():
            found[code] = other
    return found


def _nearest(code: str, missed: Sequence[str]) -> str:
    changes = {x: sum(map(str.__ne__, x, code)) for x in missed if len(x) == COMPLETE and x[:2] == code[:2]}
    return min((x for x in changes if changes[x] <= _MOST_CHANGES), key=changes.__getitem__, default="")
