"""A coder's own rules. Changes are only ever added, so a job can pin them by a number."""

from collections.abc import Sequence

from msgspec.structs import replace
from sqlmodel import Session, col, func, select

from icd_model.records.local_rules import LocalRule, check_rules
from icd_service.coders.vocabulary import vocabulary_of
from icd_service.errors import NotFound
from infra.database import lock
from infra.tables.coders import Coder, RuleChange


def latest_change(session: Session, coder_id: int) -> int:
    return session.exec(select(func.max(RuleChange.number)).where(RuleChange.coder_id == coder_id)).one() or 0


def changes_of(session: Session, coder_id: int) -> list[RuleChange]:
    """Oldest first."""
    return list(
        session.exec(
            select(RuleChange).where(RuleChange.coder_id == coder_id).order_by(col(RuleChange.number))
        )
    )


def rules_at(session: Session, coder_id: int, number: int | None = None) -> tuple[LocalRule, ...]:
    """Those that stood after a change, by default the latest."""
    last = {x.rule.subject: x for x in changes_of(session, coder_id) if number is None or x.number <= number}
    return tuple(x.rule for x in sorted(last.values(), key=lambda x: x.number) if not x.withdraws)


def add_rules(
    session: Session, coder: Coder, rules: Sequence[LocalRule], who: str, why: str
) -> list[LocalRule]:
    """Each takes the place of any rule for the same words or code. Gives those that changed anything."""
    lock(session, f"rules {coder.id}")
    current = rules_at(session, coder.id)
    known = {replace(rule, number=None) for rule in current}
    new = [rule for rule in {x.subject: x for x in rules}.values() if rule not in known]
    check_rules(new, vocabulary_of(coder).code_set, current)
    new = [replace(rule, number=n) for n, rule in enumerate(new, latest_change(session, coder.id) + 1)]
    session.add_all(
        RuleChange(coder_id=coder.id, number=x.number or 0, rule=x, who=who, why=why) for x in new
    )
    session.flush()
    return new


def withdraw_rule(session: Session, coder: Coder, number: int, who: str, why: str) -> LocalRule:
    lock(session, f"rules {coder.id}")
    rule = next((rule for rule in rules_at(session, coder.id) if rule.number == number), None)
    if rule is None:
        raise NotFound(
            f"{coder.name} has no standing rule {number}. `icdflow coder rule {coder.name}` lists them."
        )
    following = latest_change(session, coder.id) + 1
    session.add(RuleChange(coder_id=coder.id, number=following, rule=rule, withdraws=True, who=who, why=why))
    session.flush()
    return rule
