"""A document and its codes as a reviewer is shown them."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Literal

from msgspec import UNSET
from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.codes.spelling import System
from icd_model.records.documents import Document
from icd_model.records.passages import kind_of
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode, Result, keep_one_principal
from icd_service.accounts import access_log
from icd_service.coders.reviewed import in_line_order
from icd_service.errors import NotFound
from icd_service.review.acceptance import Policy, policies_of
from icd_service.review.outcome import added_code, changes_lines, decidable
from icd_service.review.procedures.axes import Axis, axes_of
from icd_service.review.proposals import Proposer, proposer_for
from infra.tables.accounts import Access
from infra.tables.datasets import StoredDocument
from infra.tables.jobs import Job, StoredResult
from infra.tables.review import Decision, Review, WorkItem

type State = Literal["accepted", "pending", "rejected", "aside", "suggested"]

_SUGGESTIONS = 12
_SUGGESTIONS_A_LINE = 3
_ALTERNATIVES = 5


@dataclass(frozen=True)
class Row:
    code: RankedCode
    state: State
    """`aside` is a code that the model would have assigned, but for its context or a rule."""
    preaccepted: bool = False
    decision: Decision | None = None
    ranked: bool = True
    """False for a code that a person added, which has no confidence."""
    keeps_words: bool = False
    """Whether its evidence stays its own when it replaces another code."""
    span: tuple[int, int] | None = None
    """The words selected for it in a draft."""

    @property
    def key(self) -> tuple[str, int | None]:
        return self.code.code, self.code.line


@dataclass(frozen=True)
class Panel:
    """One coder's part of the page."""

    policy: Policy
    result: Result
    rows: list[Row]
    proposer: Proposer | None = None

    @property
    def proposal(self) -> str:
        """The underlying cause that the page gives a reason for."""
        return next((x.code.code for x in self.rows if x.code.line is None and x.code.reason), "")

    @property
    def of_procedures(self) -> bool:
        return self.policy.system is System.PCS

    def alternatives(self, code: RankedCode) -> list[RankedCode]:
        """Those that the result still holds."""
        ranked = {x.code: x for x in self.result.codes} if code.alternatives else {}
        return [ranked[x] for x in code.alternatives if x in ranked][:_ALTERNATIVES]

    def axes(self, code: RankedCode) -> list[Axis]:
        return axes_of(self.policy.prefix, self.policy.language).of(code.code)


@dataclass(frozen=True)
class Sheet:
    item: WorkItem
    job_title: str
    document: Document
    panels: list[Panel]
    history: list[Review]
    """Every review of the document, in any job, oldest first."""

    @property
    def revision(self) -> int:
        return self.history[-1].revision if self.history else 0

    @property
    def reviews(self) -> list[Review]:
        """The history of this job's coders. Others may be beyond the reader's limits."""
        coders = {panel.policy.coder_id for panel in self.panels}
        return [review for review in self.history if review.coder_id in coders]

    @property
    def starts_blind(self) -> bool:
        return self.item.audit and not self.history

    def principal(self, procedure: bool = False) -> tuple[str, str] | None:
        """The coder and code of a report's principal diagnosis or procedure: a reviewer's, or the model's."""
        if self.document.lines:
            return None
        marked, proposed = [], []
        for panel in (x for x in self.panels if x.of_procedures == procedure):
            coder, review = panel.policy.coder, self.latest(panel.policy.coder_id)
            marked += [(coder, x.code) for x in (review.decisions if review else ()) if x.principal]
            proposed += [(coder, x.code) for x in panel.result.codes if x.principal and x.assigned]
        return next(iter(marked or proposed), None)

    def without_answers(self) -> "Sheet":
        """As someone sees it who codes it from the text alone."""
        panels = [
            Panel(x.policy, replace(x.result, codes=[], notes=(), underlying_cause=None, uncoded=()), [])
            for x in self.panels
        ]
        return Sheet(self.item, self.job_title, self.document, panels, self.history)

    def latest(self, coder_id: int) -> Review | None:
        return next((review for review in reversed(self.history) if review.coder_id == coder_id), None)


def load_sheet(session: Session, job_id: int, document_id: int) -> Sheet:
    item = session.get(WorkItem, {"document_id": document_id, "job_id": job_id})
    if item is None:
        raise NotFound(f"Job {job_id} has no such coded document. It may have been forgotten.")
    stored = select(StoredResult).where(
        StoredResult.document_id == document_id, StoredResult.job_id == job_id
    )
    reviews = select(Review).where(Review.document_id == document_id).order_by(col(Review.revision))
    document = session.get_one(StoredDocument, document_id).content
    sheet = Sheet(item, session.get_one(Job, job_id).title, document, [], list(session.exec(reviews)))
    results = session.exec(stored).one().results
    keep_one_principal(results)
    for policy, result in zip(policies_of(session, job_id), results, strict=True):
        earlier = sheet.latest(policy.coder_id)
        panel = panel_for(policy, result, earlier.decisions if earlier else None, item.audit)
        sheet.panels.append(dataclasses.replace(panel, proposer=proposer_for(session, policy, result)))
    return sheet


def open_sheet(session: Session, job_id: int, document_id: int, who: str) -> tuple[Sheet, list[str]]:
    """The sheet, and who else may be working on it. The reading is logged."""
    sheet = load_sheet(session, job_id, document_id)
    others = select(Access.who).where(
        Access.document_id == document_id, access_log.opened_lately_by_others(who)
    )
    if sheet.history:
        others = others.where(Access.created_at > sheet.history[-1].created_at)
    access_log.record(session, who, "opened", job_id, [document_id])
    return sheet, sorted(set(session.exec(others)))


def panel_for(
    policy: Policy, result: Result, decisions: Sequence[Decision] | None = None, audit: bool = False
) -> Panel:
    """The rows in rank order, with only the best few suggestions. An audit pre-accepts nothing."""
    decided = {(decision.code, decision.line): decision for decision in decisions or ()}
    suggested: Counter[int | None] = Counter()
    rows, taken = [], {code.evidence for code in result.codes if code.assigned}
    for code in decidable(result):
        if decision := decided.pop((code.code, code.line), None):
            rows.append(_decided(code, decision, ranked=True))
        elif code.assigned and decisions is not None:
            # Another version gave it after the review, whose codes stand.
            rows.append(Row(code, "rejected", keeps_words=True))
        elif code.assigned:
            cause = result.underlying_cause if code.line is None else None
            sure = not audit and (
                policy.preaccepts_cause(cause, result.codes) if cause else policy.preaccepts(code)
            )
            rows.append(Row(code, "accepted" if sure else "pending", preaccepted=sure, keeps_words=True))
        elif code.score >= policy.report.of(kind_of(code.line)).assigned and (
            code.context in NOT_THE_PATIENTS or (code.reason and code.evidence not in taken)
        ):
            rows.append(Row(code, "aside"))
        elif suggested[code.line] < (_SUGGESTIONS if code.line is None else _SUGGESTIONS_A_LINE):
            suggested[code.line] += 1
            rows.append(Row(code, "suggested"))
    rows += [_decided(added_code(decision), decision, ranked=False) for decision in decided.values()]
    rows = [_with_finding(row, result) for row in rows]
    if decisions and result.underlying_cause is not UNSET and changes_lines(result, decisions):
        rows = [
            x if x.code.line is not None else with_reason(x, x.decision.reason if x.decision else None)
            for x in rows
        ]
    order: dict[object, float] = {
        (x.code, x.line): n for n, x in enumerate(in_line_order(decisions or ()), 1) if x.line
    }
    rows.sort(key=lambda x: (x.code.line or 0, x.state == "aside", order.get(x.key, x.code.position or inf)))
    return Panel(policy, result, rows)


def with_reason(row: Row, reason: str | None) -> Row:
    return dataclasses.replace(row, code=replace(row.code, reason=reason))


def _with_finding(row: Row, result: Result) -> Row:
    """A replacement is for the finding of the code that it replaced."""
    if row.code.finding or not (row.decision and row.decision.replaces):
        return row
    finding = next((x.finding for x in result.codes if x.code == row.decision.replaces), None)
    return dataclasses.replace(row, code=replace(row.code, finding=finding))


def _decided(code: RankedCode, decision: Decision, ranked: bool) -> Row:
    state: State = "accepted" if decision.accepted else "rejected"
    return Row(
        replace(code, evidence=decision.evidence, warnings=decision.warnings),
        state,
        decision=decision,
        ranked=ranked,
        keeps_words=True,
    )
