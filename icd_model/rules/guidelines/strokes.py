"""The deficits of a stroke: their dominant side, and their codes as late effects."""

from collections.abc import Iterator

from msgspec.structs import replace

from icd_model.codes.guidelines import code_for, guidelines, rows_for
from icd_model.codes.ranges import covers
from icd_model.languages.wording import Marker
from icd_model.records.findings import Finding
from icd_model.rules.edits import Add, Edit, Replace
from icd_model.rules.guidelines.case import Case

_ACUTE, _PAST = "I60-I63", "I69 Z86.73"
_BY_DOMINANCE = (
    "G81 G83.1-G83.3 I69.03-I69.05 I69.13-I69.15 I69.23-I69.25 I69.33-I69.35 I69.83-I69.85 I69.93-I69.95"
)
_LIKELY = 0.3
_CHARACTERS = {("right", False): "1", ("left", True): "2", ("right", True): "3", ("left", False): "4"}
"""By the side, and whether the patient is left-handed."""


def late_effects(case: Case) -> Iterator[Edit]:
    """A deficit that is named with a past stroke, or called residual, is its late effect."""
    if not case.is_cm or not (case.assigned(f"{_ACUTE} {_PAST}") or Marker.RESIDUAL in case.report.marked):
        return
    table = guidelines().late_effects
    deficits = " ".join(row.codes for row in table.rows)
    strokes = [x for x in case.as_read if _is_past_stroke(x)]
    places = [x for stroke in strokes for x in stroke.evidence[:3]]
    if strokes and all(map(_is_past_stroke, case.assigned(_ACUTE))):
        places += [x.span for x in case.report.found(Marker.RESIDUAL)]
    for span in places:
        for deficit in case.beside(span, case.assigned(deficits)):
            row, because = rows_for(table, deficit.code)[0], "a late effect of the stroke"
            yield Add(row.code, deficit, because) if row.stays else Replace(deficit, row.code, because)
        for deficit in case.beside(span, case.unreported(deficits)):
            code = code_for(table, deficit.code)
            if not case.assigned(code[:6]) and (case.setting == "inpatient" or case.is_listed(span)):
                yield Add(
                    code, replace(deficit, context="affirmed", is_built=True), "a late effect of the stroke"
                )


def dominance(case: Case) -> Iterator[Edit]:
    """The right side is the dominant one unless the patient is left-handed."""
    for finding in case.assigned(_BY_DOMINANCE) if case.is_cm else ():
        side = next(filter(None, map(case.side_at, finding.evidence[:3])), case.naming.side_of(finding.code))
        character = _CHARACTERS.get((side or "", Marker.LEFT_HANDED in case.report.marked))
        if character and finding.code not in case.hierarchy.children:
            yield Replace(finding, finding.code[:-1] + character, "by the side and its dominance")


def _is_past_stroke(finding: Finding) -> bool:
    if finding.context == "historical":
        return covers(f"{_ACUTE} {_PAST}", finding.code)
    return finding.context == "affirmed" and covers(_PAST, finding.code) and finding.score > _LIKELY
