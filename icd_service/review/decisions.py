"""Checks and records what a reviewer decided."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from msgspec import UNSET
from msgspec.structs import replace
from sqlmodel import Session, col, delete

from icd_model.codes.hierarchy import Hierarchy
from icd_model.codes.spelling import normalise_code
from icd_model.errors import UserError
from icd_model.records.documents import Document, Span
from icd_model.records.results import CodeWarning
from icd_model.rules.checks.checker import Checker
from icd_service.coders.artifacts import code_set_of
from icd_service.coders.reviewed import in_line_order, is_cause
from icd_service.errors import Conflict
from icd_service.review.outcome import added_code, changes_lines, decidable
from icd_service.review.sheet import Panel, Sheet, load_sheet
from icd_service.review.triage import settle_reviewed
from infra.database import lock
from infra.tables.review import Choice, Decision, Draft, Review

_REJECTED_CAUSE = CodeWarning("rejected-cause", "This code was rejected on its line.")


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

    An audit may be finished `blind`: the model's codes that the reviewer did not enter are rejected, and its
    principal codes are not taken over.
    A repeat of the latest revision, as after a lost reply, gives its number again.
    """
    lock(session, f"review {document_id}")
    sheet = load_sheet(session, job_id, document_id)
    own_draft = col(Draft.document_id) == document_id, col(Draft.job_id) == job_id, col(Draft.who) == who
    session.exec(delete(Draft).where(*own_draft))
    if revision != sheet.revision:
        if is_saved(sheet, who, choices):
            return sheet.revision
        other = sheet.history[-1].who if sheet.history else "Someone"
        raise Conflict(f"{other} saved this document after you opened it. Compare the two versions first.")
    blind = blind and sheet.starts_blind
    if blind:
        choices = [*choices, *(left for panel in sheet.panels for left in _not_entered(panel, choices))]
    made = decisions_of(sheet, choices, blind)
    for panel in sheet.panels:
        _check_complete(sheet.document, panel, made[panel.policy.coder])
    if not sheet.document.lines:
        _check_principals(sheet, made)
    for panel in sheet.panels:
        # A correction starts from the first review, so it is as fit to judge models as that one was.
        earlier = sheet.latest(panel.policy.coder_id)
        review = Review(
            document_id=document_id,
            coder_id=panel.policy.coder_id,
            revision=revision + 1,
            job_id=job_id,
            audit=earlier.audit if earlier else sheet.item.audit,
            decisions=_with_reason(sheet.document, panel, made[panel.policy.coder]),
            who=who,
        )
        session.add(review)
    session.flush()
    settle_reviewed(session, [document_id])
    return revision + 1


def decisions_of(
    sheet: Sheet, choices: Sequence[Choice], blind: bool = False
) -> dict[str, tuple[Decision, ...]]:
    """By coder, with their evidence and warnings. The choices need not be complete.

    If they mark no principal diagnosis or procedure, the sheet's stays, or passes to its replacement.
    """
    if {choice.coder for choice in choices} - {panel.policy.coder for panel in sheet.panels}:
        raise UserError(f"A decision names a coder that job {sheet.item.job_id} did not use.")
    made = {x.policy.coder: _decide(sheet.document, x, _own(x, choices)) for x in sheet.panels}
    for procedure in () if blind else (False, True):
        is_marked = any(x.principal for x in _family(sheet, made, procedure))
        if not is_marked and (principal := sheet.principal(procedure)):
            coder, code = principal
            made[coder] = _keeping_principal(made[coder], code)
    return made


def is_saved(sheet: Sheet, who: str, choices: Sequence[Choice]) -> bool:
    """Whether the latest reviews are this person's, and accept just what these choices do."""

    def accepted(decisions: Sequence[Decision]) -> set[object]:
        return {(x.code, x.line, x.principal, x.evidence) for x in decisions if x.accepted}

    made = decisions_of(sheet, choices)
    latest = ((sheet.latest(x.policy.coder_id), made[x.policy.coder]) for x in sheet.panels)
    return all(
        saved and saved.who == who and accepted(saved.decisions) == accepted(own) for saved, own in latest
    )


def _with_reason(document: Document, panel: Panel, decisions: tuple[Decision, ...]) -> tuple[Decision, ...]:
    """A cause that was proposed for the reviewer's codes of the lines keeps the reason for that."""
    if not panel.proposer or not changes_lines(panel.result, decisions):
        return decisions
    cause = panel.proposer.cause(document, panel.result, decisions)
    return tuple(
        replace(x, reason=cause.reason) if cause and x.principal and x.code == cause.code else x
        for x in decisions
    )


def _family(sheet: Sheet, made: Mapping[str, Sequence[Decision]], procedure: bool) -> list[Decision]:
    """The decisions about procedures, or else about diagnoses, from all coders."""
    return [x for own in sheet.panels if own.of_procedures == procedure for x in made[own.policy.coder]]


def _check_principals(sheet: Sheet, made: Mapping[str, Sequence[Decision]]) -> None:
    for procedure, name in ((False, "diagnosis"), (True, "procedure")):
        decisions = _family(sheet, made, procedure)
        marked = sum(x.principal for x in decisions)
        if marked > 1:
            raise UserError(f"Only one code can be the principal {name}, whichever coder it is from.")
        if not marked and sheet.principal(procedure) and any(x.accepted for x in decisions):
            raise UserError(f"Choose the principal {name} first.")


def _keeping_principal(decisions: Sequence[Decision], code: str) -> tuple[Decision, ...]:
    accepted = [x for x in decisions if x.accepted]
    heirs = [x for x in accepted if x.code == code] or [x for x in accepted if x.replaces == code]
    return tuple(replace(x, principal=True) if x in heirs[:1] else x for x in decisions)


def _own(panel: Panel, choices: Sequence[Choice]) -> list[Choice]:
    return [choice for choice in choices if choice.coder == panel.policy.coder]


def _not_entered(panel: Panel, choices: Sequence[Choice]) -> list[Choice]:
    entered = {
        (normalise_code(x.code, panel.policy.system, "The review"), x.line) for x in _own(panel, choices)
    }
    left = (
        code for code in decidable(panel.result) if code.assigned and (code.code, code.line) not in entered
    )
    return [Choice(panel.policy.coder, code.code, False, code.line) for code in left]


def _decide(document: Document, panel: Panel, choices: Sequence[Choice]) -> tuple[Decision, ...]:
    system = panel.policy.system
    ranked = {(code.code, code.line): code for code in decidable(panel.result)}
    known = ranked | {row.key: row.code for row in panel.rows}
    worded = {row.key: row.code for row in panel.rows if row.keeps_words}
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
        # The words behind a replaced code are those behind its correction, unless that has its own.
        sources = (worded.get(key), replaced, known.get(key))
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
    accepted = {key: added_code(decision) for key, decision in decisions.items() if decision.accepted}
    _checker_of(panel.policy.prefix).check(document, list(accepted.values()))
    for code in {x.code for x in decisions.values() if x.line is not None and (x.code, None) in accepted}:
        if not any(own == code and line is not None for own, line in accepted):
            accepted[code, None].warnings += (_REJECTED_CAUSE,)
    checked = (
        replace(x, warnings=accepted[key].warnings) if x.accepted else x for key, x in decisions.items()
    )
    return tuple(in_line_order(checked))


def _check_complete(document: Document, panel: Panel, decisions: Sequence[Decision]) -> None:
    decided = {(decision.code, decision.line) for decision in decisions}
    if missing := [x.code for x in decidable(panel.result) if x.assigned and (x.code, x.line) not in decided]:
        raise UserError(f"Accept or reject {', '.join(missing)} first.")
    principals = sum(decision.principal for decision in decisions)
    if document.lines and principals > (0 if panel.of_procedures else 1):
        raise UserError("Only one code can be the underlying cause, and not a procedure.")
    needs_cause = bool(document.lines) and panel.result.underlying_cause is not UNSET
    if needs_cause and not principals and any(decision.accepted for decision in decisions):
        raise UserError("Choose the underlying cause first.")


@lru_cache(maxsize=8)
def _checker_of(prefix: str) -> Checker:
    return Checker(Hierarchy(code_set_of(prefix)))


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
