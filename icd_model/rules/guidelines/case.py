"""One report while the rules work on it."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property
from itertools import product

from icd_model.codes.hierarchy import Hierarchy
from icd_model.documents import Span
from icd_model.results import RankedCode, Setting
from icd_model.rules.checks.ranges import ranges_of
from icd_model.rules.context import Contexts, Mention
from icd_model.rules.guidelines.tables import phrases
from icd_model.text.analysis import Analysis
from icd_model.text.context.cues import FAMILY, HYPOTHETICAL, NEGATED
from icd_model.text.problems import DIAGNOSES, Outline, outline_of
from icd_model.text.tokeniser import SENTENCE, WORD

BEST_MENTIONS = 20
_NEAR_CHARACTERS, _FAR_CHARACTERS = 60, 150
_DENYING = 1 << NEGATED | 1 << FAMILY | 1 << HYPOTHETICAL


class Case:
    def __init__(
        self, analysis: Analysis, number: int, codes: list[RankedCode], hierarchy: Hierarchy, setting: Setting
    ) -> None:
        """`codes` are the model's. Their contexts are applied here."""
        self._analysis, self._number = analysis, number
        self.passage, self.hierarchy, self.setting = analysis.passages[number], hierarchy, setting
        self.sections = analysis.sections_of(number)
        self.contexts = Contexts(self.passage.text, analysis.scopes_of(number), self.sections)
        self.lists_diagnoses = any(part.section in DIAGNOSES for part in self.sections)
        self.found = [code for code in codes if code.assigned]
        """What the model found, in any context."""
        self.codes = self.contexts.apply(codes)
        self._assigned: list[RankedCode] | None = None
        self._heads: set[str] = set()
        self.most = 1.0
        """The most that a code which the present rule adds may score."""
        self.passed_over: list[RankedCode] = []
        """The patient's, but named only where the report gives no diagnoses."""

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self._analysis, self._number)

    @cached_property
    def words(self) -> tuple[list[str], list[int], list[int], list[int]]:
        """Each word folded, its start, its end, and the `pause` before it."""
        tokens = self._analysis.tokens
        own = slice(*tokens.starts[self._number : self._number + 2])
        spoken = tokens.symbol[own] >= WORD
        form, start, end, pause = (
            x[own][spoken].tolist() for x in (tokens.form, tokens.start, tokens.end, tokens.pause)
        )
        return [tokens.forms[x] for x in form], start, end, pause

    @cached_property
    def places(self) -> Mapping[str, list[int]]:
        """Where each folded word stands among `words`."""
        found = defaultdict(list)
        for at, word in enumerate(self.words[0]):
            found[word].append(at)
        return found

    @cached_property
    def _denied(self) -> set[int]:
        """Where each word starts that is negated, a relative's or hypothetical."""
        tokens = self._analysis.tokens
        own = slice(*tokens.starts[self._number : self._number + 2])
        return set(tokens.start[own][self._analysis.scopes.tokens.contexts[own] & _DENYING > 0].tolist())

    def words_beginning(self, listed: str) -> list[tuple[int, int, str]]:
        """Each with its start and end. `listed` is as in `Words`."""
        return self._analysis.words_beginning(self._number, _beginnings(listed)) if listed else []

    def around(self, span: Span, pause: int, reach: int, own: RankedCode | None = None) -> list[str]:
        """The words of a span and those beside it, up to a pause that strong, less the denied ones.

        With `own`, they also stop short of a finding of any other category, and of the word that leads it.
        """
        words, starts, _, pauses = self.words
        first, last = bisect_left(starts, span.start), bisect_left(starts, span.end)
        floor, ceiling = max(first - reach, 0), min(last + reach, len(words))
        for start, end, category in self._findings_near(span) if own else ():
            if own and category != own.code[:3]:
                if start >= span.end:
                    ceiling = min(ceiling, bisect_left(starts, start) - 1)
                elif end <= span.start:
                    floor = max(floor, bisect_left(starts, end))
        while floor < first < len(words) and pauses[first] < pause:
            first -= 1
        while last < ceiling and pauses[last] < pause:
            last += 1
        return [words[at] for at in range(first, last) if starts[at] not in self._denied]

    @cached_property
    def _findings(self) -> list[tuple[int, int, str]]:
        return sorted((x.start, x.end, code.code[:3]) for code in self.assigned() for x in code.evidence)

    def _findings_near(self, span: Span) -> list[tuple[int, int, str]]:
        bounds = (span.start - _FAR_CHARACTERS,), (span.end + _FAR_CHARACTERS,)
        return self._findings[slice(*(bisect_left(self._findings, bound) for bound in bounds))]

    def called_for(self, code: str) -> str:
        """The ranges in a code's notes "code first" and "use additional code"."""
        notes = self.hierarchy.code_set.use_additional, self.hierarchy.code_set.code_first
        return " ".join(ranges for own in notes for n in range(3, 9) for ranges in own.get(code[:n], ()))

    def is_beside(self, code: RankedCode, listed: Iterable[str], reach: int) -> bool:
        """Whether one of some phrases is near a mention, in its sentence."""
        near = (" ".join(self.around(x.span, SENTENCE, reach)) for x in self.mentions(code))
        text = f" {' | '.join(near)} "
        return any(f" {phrase} " in text for phrase in listed)

    def assigned(self, ranges: str = "") -> list[RankedCode]:
        if self._assigned is None:
            self._assigned = [x for x in self.codes if x.assigned]
            self._heads = {x.code[:2] for x in self._assigned}
        if not ranges:
            return self._assigned.copy()
        if self._heads.isdisjoint((wanted := ranges_of(ranges)).heads):
            return []
        return [x for x in self._assigned if x.code[:2] in wanted.heads and x.code in wanted]

    def mentions(
        self, code: RankedCode, contexts: Iterable[str] = ("affirmed", "uncertain", "historical")
    ) -> list[Mention]:
        return [mention for mention in self.contexts.mentions(code) if mention.context in contexts]

    def drop(self, code: RankedCode, reason: str) -> None:
        code.assigned, code.reason, self._assigned = False, reason, None

    def give(self, wanted: str, source: RankedCode, reason: str) -> RankedCode | None:
        """Assigns a code on another's evidence, or what stands for it in the table. None if nothing does."""
        if (listed := self.hierarchy.listed(wanted)) is None:
            return None
        if (code := next((x for x in self.codes if x.code == listed), None)) is None:
            code = RankedCode(listed, self.hierarchy.code_set.describe(listed), 0.0, False)
            self.codes.insert(next((at for at, x in enumerate(self.codes) if x is source), 0), code)
        if not code.assigned:
            code.assigned, code.reason, code.score = True, reason, min(source.score, self.most)
            code.evidence, code.context, code.cue = source.evidence, source.context, source.cue
            self._assigned = None
        return code

    def exchange(
        self, old: RankedCode, wanted: str, reason: str, fate: str = "replaced by"
    ) -> RankedCode | None:
        if (new := self.give(wanted, old, reason)) and new is not old:
            self.drop(old, f"{fate} {new.code}")
        return new


@cache
def _beginnings(listed: str) -> str:
    return " ".join(phrases(listed))


def share_words(first: RankedCode, second: RankedCode) -> bool:
    best = product(first.evidence[:BEST_MENTIONS], second.evidence[:BEST_MENTIONS])
    return any(x.start < y.end and y.start < x.end for x, y in best)


def are_near(first: Span, second: Span) -> bool:
    return max(first.start - second.end, second.start - first.end) < _NEAR_CHARACTERS
