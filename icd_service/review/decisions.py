"""Checks and records what a reviewer decided."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from msgspec import UNSET
from msgspec.structs import replace
from sqlmodel import Session

from icd_model.codes.spelling import System, normalise_code
from icd_model.documents import Document, Span
from icd_model.errors import UserError
from icd_model.rules.checks.checker import Checker
from icd_service.coders.artifacts import code_set_of
from icd_service.coders.reviewed import is_cause
from icd_service.errors import Conflict
from icd_service.review.outcome import added_code, decidable
from icd_service.review.sheet import Panel, load_sheet
from icd_service.review.triage import settle_reviewed
from infra.database import lock
from infra.tables.review import Decision, Review


@dataclass(frozen=True)
class Choice:
    """A reviewer's yes or no to a code, the model's or their own."""

    coder: str
    code: str
    accepted: bool
    line: int | None = None
    principal: bool = False
    replaces: str | None = None
    span: tuple[int, int] | None = None
    """The words that the reviewer selected for it."""


def finish_review(
    session: Session,
    job_id: int,
    document_id: int,
    who: str,
    revision: int,
    choices: Sequence[Choice],
    blind: bool = False,
) -> int:
    """Appends the next revision, if `revision` is still the latest, and gives its number.

    An audit may be finished `blind`: the model's codes that the reviewer did not enter are rejected.
    """
    lock(session, f"review {document_id}")
    sheet = load_sheet(session, job_id, document_id)
    if revision != sheet.revision:
        other = sheet.history[-1].who if sheet.history else "Someone"
        raise Conflict(
            f"{other} saved this document after you opened it, so your decisions are not saved. "
            "Reload the page to see theirs."
        )
    if {choice.coder for choice in choices} - {panel.policy.coder for panel in sheet.panels}:
        raise UserError(f"A decision names a coder that job {job_id} did not use.")
    for panel in sheet.panels:
        own = [choice for choice in choices if choice.coder == panel.policy.coder]
        if blind and sheet.starts_blind:
            own += _not_entered(panel, own)
        # A correction starts from the first review, so it is as fit to judge models as that one was.
        earlier = sheet.latest(panel.policy.coder_id)
        review = Review(
            document_id=document_id,
            coder_id=panel.policy.coder_id,
            revision=revision + 1,
            job_id=job_id,
            audit=earlier.audit if earlier else sheet.item.audit,
            decisions=_decide(sheet.document, panel, own),
            who=who,
        )
        session.add(review)
    session.flush()
    settle_reviewed(session, [document_id])
    return revision + 1


def _not_entered(panel: Panel, choices: Sequence[Choice]) -> list[Choice]:
    entered = {(normalise_code(x.code, panel.policy.system, "The review"), x.line) for x in choices}
    left = (
        code for code in decidable(panel.result) if code.assigned and (code.code, code.line) not in entered
    )
    return [Choice(panel.policy.coder, code.code, False, code.line) for code in left]


def _decide(document: Document, panel: Panel, choices: Sequence[Choice]) -> tuple[Decision, ...]:
    system = panel.policy.system
    ranked = {(code.code, code.line): code for code in decidable(panel.result)}
    known = ranked | {(row.code.code, row.code.line): row.code for row in panel.rows}
    saved = {(row.code.code, row.code.line): row.code for row in panel.rows if row.decision}
    decisions: dict[tuple[str, int | None], Decision] = {}
    for choice in choices:
        code = normalise_code(choice.code, system, "The review")
        key = code, choice.line
        if key in decisions:
            raise UserError(f"{code} is decided twice.")
        selected = _selection(document, choice)
        description = (
            known[key].description if key in known else code_set_of(panel.policy.prefix).describe(code)
        )
        if key not in known and not description:
            raise UserError(f"{code} is not in the edition {panel.result.edition}. Search for the code.")
        replaced = known.get((choice.replaces or "", choice.line))
        # The words behind a replaced code are those behind its correction, unless that was saved before.
        sources = (saved.get(key), replaced, known.get(key))
        inherited = [source.evidence for source in sources if source and source.evidence]
        decisions[key] = Decision(
            code=code,
            description=description,
            action="reject" if not choice.accepted else "accept" if key in ranked else "add",
            line=choice.line,
            principal=choice.accepted
            and (is_cause(document, choice.line) if document.lines else choice.principal),
            replaces=replaced.code if replaced else None,
            evidence=selected or next(iter(inherited), ()),
        )
    if missing := [code.code for key, code in ranked.items() if code.assigned and key not in decisions]:
        raise UserError(f"Accept or reject {', '.join(missing)} first.")
    if sum(decision.principal for decision in decisions.values()) > (0 if system is System.PCS else 1):
        raise UserError(
            "Only one code can be the principal diagnosis or underlying cause, and not a procedure."
        )
    accepted = {key: added_code(decision) for key, decision in decisions.items() if decision.accepted}
    if accepted and _needs_cause(document, panel) and not any(x.principal for x in decisions.values()):
        raise UserError("Choose the underlying cause first.")
    _checker_of(panel.policy.prefix).check(document, list(accepted.values()))
    return tuple(
        replace(decision, warnings=accepted[key].warnings) if key in accepted else decision
        for key, decision in decisions.items()
    )


def _needs_cause(document: Document, panel: Panel) -> bool:
    return bool(document.lines) and panel.result.underlying_cause is not UNSET


@lru_cache(maxsize=8)
def _checker_of(prefix: str) -> Checker:
    return Checker(code_set_of(prefix))


def _selection(document: Document, choice: Choice) -> tuple[Span, ...]:
    texts: dict[int | None, str] = {line.number: line.text for line in document.lines} or {
        None: document.text
    }
    if is_cause(document, choice.line):
        return ()
    if choice.line not in texts:
        raise UserError("A certificate's code needs one of its lines, and a report's code has none.")
    if choice.span is None:
        return ()
    start, end = choice.span
    if not 0 <= start < end <= len(texts[choice.line]):
        raise UserError("The selected words lie outside the text.")
    return (Span(start, end),)
