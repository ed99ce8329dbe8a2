"""A site's own rules, which edit the findings after the guidelines and before the checks."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.reading.context import Contexts
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.records.local_rules import LocalRule, standing
from icd_model.rules.edits import Drop, Edit, Findings, Insert, Narrow, Replace
from icd_model.text.analysis import Analysis
from icd_model.text.phrases import Found, PhraseFinder, longest
from icd_model.text.tokeniser import folded_words

type Wordings = Sequence[Found[LocalRule]]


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
        worded = [rule for rule in reversed(rules) if rule.words]
        phrases = map(" ".join, folded_words([x.words for x in worded]))
        self._finder = PhraseFinder(zip(phrases, worded, strict=True), crosses_sentences=True)
        self._replacing = {
            rule.old: rule for rule in rules if rule.action == "replace" and rule.code != rule.old
        }
        self._never = {
            old: x for x in rules if x.action == "never" for old in (x.old, carried.get(x.old, x.old))
        }

    def wordings(self, analysis: Analysis) -> Mapping[int, Wordings]:
        """By passage, the longest at each place. Only one that has a full stop itself may cross one."""
        return {
            number: longest(
                x
                for x in found
                if "." in x.meaning.words
                or ". " not in analysis.passages[number].text[x.span.start : x.span.end]
            )
            for number, found in self._finder.find(analysis).items()
        }

    def edits(self, findings: Findings, wordings: Wordings, contexts: Contexts | None) -> Iterator[Edit]:
        terms, earlier = _terms(wordings, self._code_set), findings.assigned()
        yield from map(Insert, contexts.apply(terms) if contexts else terms)
        terms = [term for term in terms if term.assigned]
        for finding in earlier if wordings else ():
            yield from _withdrawn(finding, wordings, terms)
            if finding.assigned and (
                term := next((x for x in terms if _is_vaguer(finding.code, x.code)), None)
            ):
                yield Drop(finding, term.reason or "", term)
        for finding in earlier:
            if finding.assigned and (rule := self._replacing.get(finding.code)):
                yield Replace(finding, rule.code, rule.reason, rule.reason)
        for finding in findings.assigned() if self._never else ():
            if rule := self._barring(finding.code):
                yield Drop(finding, rule.reason)

    def allowed(self, code: str) -> str | None:
        """What may be given in a code's place, which is mostly itself."""
        code = self._replacing[code].code if code in self._replacing else code
        return None if self._barring(code) else code

    def _barring(self, code: str) -> LocalRule | None:
        return next((self._never[code[:n]] for n in range(3, len(code) + 1) if code[:n] in self._never), None)


def _terms(wordings: Wordings, code_set: CodeSet) -> list[Finding]:
    terms: dict[str, Finding] = {}
    for rule, span, *_ in wordings:
        if rule.code:
            new = Finding(rule.code, code_set.describe(rule.code), 1.0, (), reason=rule.reason)
            terms.setdefault(rule.code, new).evidence += (span,)
    return list(terms.values())


def _withdrawn(finding: Finding, wordings: Wordings, terms: Sequence[Finding]) -> Iterator[Edit]:
    """A term takes over every mention that touches it. Ignoring takes only those that lie within."""
    takers = [next((x.meaning for x in wordings if _takes(x, span)), None) for span in finding.evidence]
    if rule := next(filter(None, takers), None):
        kept = tuple(span for span, taker in zip(finding.evidence, takers, strict=True) if not taker)
        heir = next((term for term in terms if term.code == rule.code), None)
        yield Narrow(finding, kept) if kept else Drop(finding, rule.reason, heir)


def _takes(wording: Found[LocalRule], mention: Span) -> bool:
    span = wording.span
    is_within = span.start <= mention.start and mention.end <= span.end
    return is_within or bool(wording.meaning.code and span.start < mention.end and mention.start < span.end)


def _is_vaguer(code: str, other: str) -> bool:
    return code != other and (other.startswith(code) or (code[:3] == other[:3] and code[3:] == ".9"))
