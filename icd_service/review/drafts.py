"""Unfinished decisions. They are kept on the server, so that nothing of a patient stays in a browser."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlmodel import Session

from icd_model.records.results import UnderlyingCause
from icd_service.review.decisions import decisions_of, is_saved
from icd_service.review.history import Difference, differences
from icd_service.review.outcome import cause_as_code, changes_lines
from icd_service.review.sheet import Panel, Row, Sheet, load_sheet, panel_for, with_reason
from infra.database import lock
from infra.tables.review import Choice, Decision, Draft


@dataclass(frozen=True)
class Resumed:
    sheet: Sheet
    blind: bool
    begun_at: int | None = None
    """The revision that the draft started from, if there is a draft."""
    differences: Sequence[Difference] = ()
    """From what someone has saved since."""

    @property
    def is_overtaken(self) -> bool:
        return self.begun_at not in {None, self.sheet.revision}


def save_draft(session: Session, draft: Draft) -> dict[str, tuple[Decision, ...]]:
    """Gives each coder's decisions so far, with the warnings of the accepted ones."""
    lock(session, f"review {draft.document_id}")
    checked = decisions_of(load_sheet(session, draft.job_id, draft.document_id), draft.choices)
    session.merge(draft)
    return checked


def propose_causes(
    session: Session, job_id: int, document_id: int, choices: Sequence[Choice]
) -> dict[str, UnderlyingCause | None]:
    """By coder, for the lines' codes as the choices leave them. Asking early has the selection ready."""
    sheet = load_sheet(session, job_id, document_id)
    made, causes = decisions_of(sheet, choices), {}
    for panel in sheet.panels:
        if panel.proposer:
            panel.proposer.selection()
            causes[panel.policy.coder] = panel.proposer.cause(
                sheet.document, panel.result, made[panel.policy.coder]
            )
    return causes


def discard_draft(session: Session, job_id: int, document_id: int, who: str) -> None:
    if draft := session.get(Draft, {"document_id": document_id, "job_id": job_id, "who": who}):
        session.delete(draft)


def resume(session: Session, sheet: Sheet, who: str, reveal: bool = False) -> Resumed:
    """The sheet as this reviewer left it."""
    item = sheet.item
    draft = session.get(Draft, {"document_id": item.document_id, "job_id": item.job_id, "who": who})
    blind = sheet.starts_blind and not reveal and (draft is None or draft.blind)
    if blind:
        sheet = sheet.without_answers()
    if draft is None or (draft.revision != sheet.revision and is_saved(sheet, who, draft.choices)):
        return Resumed(sheet, blind)
    made = decisions_of(sheet, draft.choices)
    panels = [_drafted(sheet, panel, made[panel.policy.coder], draft.choices) for panel in sheet.panels]
    return Resumed(replace(sheet, panels=panels), blind, draft.revision, differences(sheet, made))


def _drafted(sheet: Sheet, saved: Panel, decisions: Sequence[Decision], choices: Sequence[Choice]) -> Panel:
    """A code that stands on the saved panel, and that the draft leaves open, is to be decided."""
    spans = {(x.code, x.line): x.span for x in choices if x.coder == saved.policy.coder}
    before = {row.key: row for row in saved.rows}

    def drafted(row: Row) -> Row:
        earlier = before.pop(row.key, None)
        if row.decision is None:
            return (
                replace(earlier, state="pending", preaccepted=False) if _stands(earlier) and earlier else row
            )
        untouched = earlier is not None and earlier.preaccepted and row.state == "accepted"
        is_saved_one = earlier is not None and earlier.decision is not None
        span = spans.get(row.key)
        return replace(row, preaccepted=untouched, span=span, keeps_words=row.code.assigned or is_saved_one)

    rows = [drafted(row) for row in panel_for(saved.policy, saved.result, decisions, sheet.item.audit).rows]
    rows += [replace(row, state="pending") for row in before.values() if _stands(row)]
    if saved.proposer and changes_lines(saved.result, decisions):
        rows = _with_proposal(rows, saved.proposer.cause(sheet.document, saved.result, decisions))
    return replace(saved, rows=rows)


def _with_proposal(rows: Sequence[Row], cause: UnderlyingCause | None) -> list[Row]:
    """It takes the place of the model's undecided cause. Whatever the reviewer has decided stands."""
    causes = {row.code.code: with_reason(row, None) for row in rows if row.code.line is None}
    causes |= {
        code: replace(x, state="rejected") for code, x in causes.items() if x.code.assigned and not x.decision
    }
    if cause:
        own = causes.get(cause.code)
        if own and own.decision:
            causes[cause.code] = with_reason(own, cause.reason)
        elif not any(row.state == "accepted" for row in causes.values()):
            causes[cause.code] = Row(cause_as_code(cause), "pending")
    return [*causes.values(), *(row for row in rows if row.code.line is not None)]


def _stands(row: Row | None) -> bool:
    return row is not None and row.state in {"accepted", "pending"}
