"""Applies a site's own rules, after the guidelines and before the checks."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.documents import Span
from icd_model.local_rules import LocalRule, standing
from icd_model.results import RankedCode
from icd_model.rules.context import Contexts
from icd_model.text.analysis import Analysis
from icd_model.text.tokeniser import folded_words

type _Found = list[tuple[LocalRule, Span]]


class LocalRules:
    def __init__(self, rules: Iterable[LocalRule], code_set: CodeSet) -> None:
        self._code_set = code_set
        # A rule that was written for an earlier edition follows its codes into this one.
        carried = code_set.conversions
        rules = [
            replace(
                x,
                code=carried.get(x.code, x.code),
                old=x.old if x.action == "never" else carried.get(x.old, x.old),
            )
            for x in standing(rules)
        ]
        worded = [rule for rule in rules if rule.words]
        self._by_words = dict(zip(map(tuple, folded_words([x.words for x in worded])), worded, strict=True))
        self._starts = {words[0] for words in self._by_words if words}
        self._lengths = sorted({len(words) for words in self._by_words if words}, reverse=True)
        self._replacing = {
            rule.old: rule for rule in rules if rule.action == "replace" and rule.code != rule.old
        }
        self._never = {
            old: x for x in rules if x.action == "never" for old in (x.old, carried.get(x.old, x.old))
        }

    def apply(
        self, analysis: Analysis, number: int, codes: list[RankedCode], in_context: bool
    ) -> list[RankedCode]:
        """A passage's codes, with those that the rules give first."""
        found = list(self._found(analysis, number)) if self._by_words else []
        added = self._terms(found)
        for code in codes if found else ():
            _withdraw(code, found)
        if in_context and added:
            passage = analysis.passages[number]
            Contexts(passage.text, analysis.scopes_of(number), analysis.sections_of(number)).apply(added)
        for new in (new for new in added if new.assigned):
            for code in codes:
                if code.assigned and _is_vaguer(code.code, new.code):
                    code.assigned, code.reason = False, new.reason
        for code in codes:
            if code.assigned and (rule := self._replacing.get(code.code)):
                added.append(
                    replace(
                        code,
                        code=rule.code,
                        description=self._code_set.describe(rule.code),
                        term=None,
                        reason=rule.reason,
                    )
                )
                code.assigned, code.reason = False, rule.reason
        for code in codes if self._never else ():
            if code.assigned and (rule := self._barring(code.code)):
                code.assigned, code.reason = False, rule.reason
        return _joined(added, codes)

    def ignored(self, analysis: Analysis, number: int) -> list[Span]:
        return [span for rule, span in self._found(analysis, number) if rule.action == "ignore"]

    def allowed(self, code: str) -> str | None:
        """What may be given in a code's place, which is mostly itself."""
        return (
            None if self._barring(code) else self._replacing[code].code if code in self._replacing else code
        )

    def _barring(self, code: str) -> LocalRule | None:
        return next((self._never[code[:n]] for n in range(3, len(code) + 1) if code[:n] in self._never), None)

    def _found(self, analysis: Analysis, number: int) -> Iterator[tuple[LocalRule, Span]]:
        """The longest wording at each place, within a sentence."""
        words, at = analysis.tokens.words(number), 0
        if self._starts.isdisjoint(words):
            return
        spans, text = analysis.tokens.spans(number), analysis.passages[number].text
        while at < len(words):
            for length in self._lengths if words[at] in self._starts else ():
                if at + length <= len(words) and (rule := self._by_words.get(tuple(words[at : at + length]))):
                    span = Span(spans[at].start, spans[at + length - 1].end)
                    if "." in rule.words or ". " not in text[span.start : span.end]:
                        yield rule, span
                        at += length - 1
                        break
            at += 1

    def _terms(self, found: _Found) -> list[RankedCode]:
        spans: dict[str, list[Span]] = {}
        first: dict[str, LocalRule] = {}
        for rule, span in found:
            if rule.code:
                first.setdefault(rule.code, rule)
                spans.setdefault(rule.code, []).append(span)
        describe = self._code_set.describe
        return [
            RankedCode(code, describe(code), 1.0, True, evidence=tuple(spans[code]), reason=rule.reason)
            for code, rule in first.items()
        ]


def _withdraw(code: RankedCode, found: _Found) -> None:
    """A term takes over every mention that touches it. Ignoring takes only those that lie within."""
    kept, cause = [], None
    for mention in code.evidence:
        for rule, span in found:
            is_within = span.start <= mention.start and mention.end <= span.end
            if is_within or (rule.code and span.start < mention.end and mention.start < span.end):
                cause = rule
                break
        else:
            kept.append(mention)
    if cause and kept:
        code.evidence = tuple(kept)
    elif cause and code.assigned:
        code.assigned, code.reason = False, cause.reason


def _is_vaguer(code: str, other: str) -> bool:
    return code != other and (other.startswith(code) or (code[:3] == other[:3] and code[3:] == ".9"))


def _joined(added: Sequence[RankedCode], codes: Sequence[RankedCode]) -> list[RankedCode]:
    """Each code once. A principal diagnosis that a rule took away passes to the code for its words."""
    merged: dict[str, RankedCode] = {}
    for code in sorted((*added, *codes), key=lambda code: not code.assigned) if added else codes:
        merged.setdefault(code.code, code)
    for code in codes:
        if code.principal and not code.assigned:
            code.principal = False
            heirs = [
                x
                for x in merged.values()
                if x.assigned and x.overlaps(code) and any(x.code == y.code for y in added)
            ]
            for heir in heirs[:1]:
                heir.principal = True
    return list(merged.values())
