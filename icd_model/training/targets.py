"""From a report's final codes, which of the reader's candidates and findings were right."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache

import numpy as np

from icd_model.codes.guidelines import code_for, guidelines
from icd_model.codes.ranges import covers
from icd_model.numerics.arrays import Floats
from icd_model.reading.admission import Possible
from icd_model.reading.axes import Axes
from icd_model.reading.candidates import Candidates
from icd_model.records.results import Setting

type Labels = tuple[Collection[str], Collection[str]]
"""The codes that a report must have, and those that count neither way."""

_OPTIONAL = 0.25
"""How much it counts that an inpatient's finding is among the latter."""
_UNSURE = 0.3
"""How much it counts that a partial match is not among them, where they may not be whole."""
_UNCOUNTED = "V00-Y99"


def link_targets(
    found: Candidates, labels: Sequence[Labels], axes: Axes, is_whole: Sequence[bool]
) -> tuple[Floats, Floats]:
    """Whether each candidate is right, and its weight. `labels` and `is_whole` have an item a phrase.

    Where the labels are not the whole of a phrase's codes, a complete name may be right and yet unlabelled.
    """
    rows, is_complete = found.rows, found.features[:, found.columns.index("complete")].tolist()
    graded = cache(lambda codes, phrase: max(_grade(x, labels[phrase], axes) for x in codes))
    grades = [graded(row.variant.codes, row.phrase) for row in rows]
    needed, known = defaultdict[int, int](int), defaultdict[int, int](int)
    for row, grade in zip(rows, grades, strict=True):
        needed[row.phrase] |= row.words * (grade == 3)
        known[row.phrase] |= row.words * (grade > 0)
    weight = np.zeros(len(rows), np.float32)
    for at, (row, grade) in enumerate(zip(rows, grades, strict=True)):
        if grade:
            weight[at] = grade == 3 or not row.words & needed[row.phrase]
        elif is_whole[row.phrase] or row.words & known[row.phrase]:
            weight[at] = 1
        elif not is_complete[at] or not row.variant.codes[0].startswith(row.base[:5]):
            weight[at] = _UNSURE
        weight[at] *= not covers(_UNCOUNTED, row.base)
    return (np.array(grades) > 0).astype(np.float32), weight


def admission_targets(
    possible: Sequence[Sequence[Possible]], labels: Sequence[Labels], axes: Axes, setting: Setting
) -> tuple[Floats, Floats]:
    """A finding that a rule will set aside teaches nothing."""
    right, weight = [], []
    for own, known in zip(possible, labels, strict=True):
        for finding in (x.finding for x in own):
            grade = _grade(finding.code, known, axes, finding.context == "historical")
            is_ruled = (finding.context == "uncertain" and setting == "outpatient") or (
                finding.context == "historical" and finding.code in guidelines().ending
                and not code_for(guidelines().history, finding.code)
            )  # fmt: skip
            right.append(grade > 0)
            if covers(_UNCOUNTED, finding.code) or (is_ruled and not grade):
                weight.append(0.0)
            else:
                weight.append(
                    1
                    if grade != 1
                    else _OPTIONAL
                    if setting == "inpatient" or finding.role == "listed"
                    else 0
                )
    return np.array(right, np.float32), np.array(weight, np.float32)


def _grade(code: str, labels: Labels, axes: Axes, is_past: bool = True) -> int:
    """3 if it is a needed code, 2 if a rule makes one of it, 1 if either holds of an optional one, or else 0."""
    needed, optional = labels
    if any(_is_same(code, x, axes) for x in needed):
        return 3
    past = code_for(guidelines().history, code) if is_past else ""
    if past in needed or not _combined(code).isdisjoint(needed):
        return 2
    return int(
        past in optional
        or not _combined(code).isdisjoint(optional)
        or any(_is_same(code, x, axes) for x in optional)
    )


def _is_same(code: str, label: str, axes: Axes) -> bool:
    """Rules give the trimester, and the encounter is no part of the link."""
    stem = axes.naming.hierarchy.without_encounter
    is_trimester = (
        code[0] == "O"
        and len(code) == len(label) > 5
        and code[:-1] == label[:-1]
        and "side" not in axes.missing(code)
    )
    return stem(code) == stem(label) or (is_trimester and "trimester" in axes.missing(code))


@cache
def _combined(code: str) -> set[str]:
    tables = guidelines().combinations, guidelines().pneumonias, guidelines().organisms
    return {
        x.code
        for table in tables
        for x in table.rows
        if covers(" ".join(x.replaces), code)
        or (code == f"{x.code[:3]}.9" and covers(" ".join(x.parts), code))
    }
