"""A site's own rules, which overrule the model with no retraining."""

from collections.abc import Iterable, Sequence
from typing import Literal

import msgspec

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import System, normalise_code
from icd_model.errors import UserError
from icd_model.languages.folding import fold_phrase

type Action = Literal["term", "ignore", "never", "replace"]

_LONGEST = 200


class LocalRule(msgspec.Struct, frozen=True, omit_defaults=True):
    action: Action
    words: str = ""
    """For `term` and `ignore`."""
    old: str = ""
    """For `never`, which also bars the codes below it, and for `replace`."""
    code: str = ""
    """What `term` and `replace` give."""
    number: int | None = None
    """In its coder's record."""

    @property
    def subject(self) -> str:
        """Of two rules with one subject, the later stands."""
        return f"words {fold_phrase(self.words)}" if self.words else f"code {self.old}"

    @property
    def reason(self) -> str:
        return f"local rule{f' {self.number}' if self.number else ''}: {self}"

    def __str__(self) -> str:
        return {
            "term": f"“{self.words}” is {self.code}",
            "ignore": f"ignore “{self.words}”",
            "never": f"never give {self.old}",
            "replace": f"give {self.code} for {self.old}",
        }[self.action]


def rule_from(
    system: System, where: str, term: str = "", code: str = "", never: str = "", replace: str = ""
) -> LocalRule:
    """From its parts as a user gives them. A `code` of `ignore` ignores the term."""
    term, code, never, replace = (" ".join(part.split()) for part in (term, code, never, replace))
    if sum(map(bool, (term, never, replace))) != 1 or bool(code) == bool(never):
        raise UserError(
            f"{where}: a rule is a term with its code or with ignore, a code never to give, or a code to "
            "replace with another. Give just one of these."
        )
    if term and (not fold_phrase(term) or len(term) > _LONGEST or "\0" in term):
        raise UserError(f"{where}: a term needs a word, and has at most {_LONGEST} characters.")
    if term and code.lower() == "ignore":
        return LocalRule("ignore", term)
    old, new = (normalise_code(x, system, where) if x else "" for x in (never or replace, code))
    if old == new:
        raise UserError(f"{where}: a code cannot replace itself.")
    return LocalRule("term" if term else "never" if never else "replace", term, old, new)


def standing(rules: Iterable[LocalRule]) -> tuple[LocalRule, ...]:
    return tuple({rule.subject: rule for rule in rules}.values())


def check_rules(rules: Sequence[LocalRule], code_set: CodeSet, earlier: Sequence[LocalRule] = ()) -> None:
    """Refuses a rule that gives a code which the table lacks, or which another rule takes away again."""
    for rule in rules:
        if rule.code and not code_set.describe(rule.code):
            raise UserError(
                f"A rule gives {rule.code}, which the edition {code_set.edition} lacks. Correct it."
            )
    together = standing((*earlier, *rules))
    taking = {rule.old: rule for rule in together if rule.old}
    for code in (rule.code for rule in together if rule.code):
        for other in filter(None, (taking.get(code[:length]) for length in range(3, len(code) + 1))):
            if other.action == "never" or other.old == code:
                raise UserError(f"One rule gives {code}, and another says to {other}. Keep one of them.")
