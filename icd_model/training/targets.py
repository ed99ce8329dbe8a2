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
from icd_model.reading.misreadings import FAINT
from icd_model.records.findings import Finding
from icd_model.records.results import Setting

type Labels = tuple[Collection[str], Collection[str]]
"""The codes that a report must have, and those that count neither way."""

_UNSURE = 0.3
"""How much it counts that a partial match is not among them, where they may not be whole."""
_STRAY = 0.5
_CONSULTED = "prior complete coverage clause_share is_own body_score doubted_words"
_UNCOUNTED, _ENDED_BY_RULES = "V00-Y99", "G81 G83.1-G83.3 I69.33-I69.35 S06"
_PREGNANT, _OF_A_PREGNANCY = "Z33.1", {"O80", "O82", "Z34", "Z37", "Z3A"}


def link_targets(
    found: Candidates, labels: Sequence[Labels], axes: Axes, is_whole: Sequence[bool]
) -> tuple[Floats, Floats]:
    """Whether each candidate is right, and its weight. `labels` and `is_whole` have an item a phrase.

    Where the labels are not the whole of a phrase's codes, a complete name may be right and yet unlabelled.
    """
    rows = found.rows
    prior, is_complete, coverage, share, is_own, in_body, is_doubted = (
        found.features[:, found.columns.index(x)].tolist() for x in _CONSULTED.split()
    )
    graded = cache(lambda codes, phrase: max(_grade(x, labels[phrase], axes) for x in codes))
    grades = [graded(row.variant.codes, row.phrase) for row in rows]
    needed, known, homes = defaultdict[int, int](int), defaultdict[int, int](int), dict[object, int]()
    is_faint = [
        not x and y < FAINT and z < FAINT for x, y, z in zip(is_complete, coverage, share, strict=True)
    ]
    for at in sorted(np.flatnonzero(grades).tolist(), key=lambda x: -prior[x] - is_own[x]):
        row = rows[at]
        if row.words & homes.setdefault((row.phrase, row.variant.codes), row.explained) and not is_faint[at]:
            needed[row.phrase] |= row.words * (grades[at] == 3)
            known[row.phrase] |= row.words
    named = {(id(labels[x.phrase][0]), x.variant.codes) for x, y in zip(rows, is_complete, strict=True) if y}
    right, weight = np.array(grades) > 0, np.zeros(len(rows), np.float32)
    for at, (row, grade) in enumerate(zip(rows, grades, strict=True)):
        if grade:
            is_named = (id(labels[row.phrase][0]), row.variant.codes) in named or in_body[at] > 0
            is_astray = not row.words & homes[row.phrase, row.variant.codes]
            # A stray word that happens to suggest a right code is no example of a name.
            if (is_astray and not (is_complete[at] and is_own[at])) or (is_faint[at] and is_named):
                right[at], weight[at] = False, _STRAY * (is_astray or not is_whole[row.phrase])
            elif is_complete[at] or (
                grade > 1 and (id(labels[row.phrase][0]), row.variant.codes) not in named
            ):
                weight[at] = grade == 3 or not row.words & needed[row.phrase]
        elif is_whole[row.phrase] or is_faint[at] or (row.words & known[row.phrase] and not is_doubted[at]):
            weight[at] = 1
        elif not is_complete[at] or not row.variant.codes[0].startswith(row.base[:5]):
            weight[at] = _UNSURE
        weight[at] *= not covers(_UNCOUNTED, row.base)
    return right.astype(np.float32), weight


def admission_targets(
    possible: Sequence[Sequence[Possible]], labels: Sequence[Labels], axes: Axes, setting: Setting
) -> tuple[Floats, Floats]:
    graded = [
        (x.finding, _grade(x.finding.code, known, axes, x.finding.context == "historical"))
        for own, known in zip(possible, labels, strict=True)
        for x in own
    ]
    right, weight = [grade > 0 for _, grade in graded], [_weight(*x, setting) for x in graded]
    return np.array(right, np.float32), np.array(weight, np.float32)


def _weight(finding: Finding, grade: int, setting: Setting) -> float:
    """A finding that is optional, or that a rule will set aside, teaches nothing."""
    code, known = finding.code, guidelines()
    is_over = finding.context == "historical" and code in known.ending and not code_for(known.history, code)
    is_doubted = finding.context == "uncertain" and setting == "outpatient"
    if covers(_UNCOUNTED, code) or ((is_over or is_doubted) and not grade):
        return 0
    return grade != 1


def _grade(code: str, labels: Labels, axes: Axes, is_past: bool = True) -> int:
    """3 for a needed code, 2 if a rule makes one of it, 1 if either holds of an optional one, or else 0."""
    needed, optional = labels
    if any(_is_same(code, x, axes) for x in needed):
        return 3
    statuses = (code_for(x, code) for x in (guidelines().history, guidelines().family) if is_past)
    made = (*_made_of(code), *filter(None, statuses))
    if any(x.startswith(made) for x in needed):
        return 2
    return int(any(x.startswith(made) or _is_same(code, x, axes) for x in optional))


def _is_same(code: str, label: str, axes: Axes) -> bool:
    """Rules give the time of a pregnancy and some last characters. The encounter is no part of the link."""
    if code[:3] != label[:3]:
        return False
    if code[0] == "O" and len(code) > 5 and "trimester" in axes.missing(code):
        return code[:6].rstrip("9") == label[: len(code[:6].rstrip("9"))]
    stem = axes.naming.hierarchy.without_encounter
    return stem(code) == stem(label) or (
        covers(_ENDED_BY_RULES, code) and stem(code)[:-1] == stem(label)[:-1]
    )


@cache
def _made_of(code: str) -> set[str]:
    """The codes that rules may put in its place."""
    known = guidelines()
    combined = {
        x.code
        for table in (known.combinations, known.pneumonias, known.organisms)
        for x in table.rows
        if covers(" ".join(x.parts if code == f"{code[:3]}.9" else x.replaces), code)
    }
    moved = (code_for(x, code) for x in (known.obstetric, known.perinatal, known.late_effects))
    return combined | {x[:6] for x in moved if x} | (_OF_A_PREGNANCY if code == _PREGNANT else set())
