"""Gives the words of statements their codes: the model's wordings, built on along their axes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import log1p
from typing import NamedTuple

import numpy as np

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.codes.ranges import covers
from icd_model.languages.vocabulary import name_counts
from icd_model.languages.wording import Marker
from icd_model.models.evidence.ranking.trees import Trees
from icd_model.models.protocol import PhraseMatches
from icd_model.numerics.arrays import Floats, Indexes, Matrix, Pointers, pointers
from icd_model.numerics.compiled import compiled
from icd_model.reading.axes import Axes, Choice, Variant
from icd_model.reading.naming import NOTHING, Stems
from icd_model.reading.phrase import Phrase
from icd_model.reading.weights import fitted_trees, log_odds
from icd_model.records.passages import Passage

type Matcher = Callable[[Sequence[Passage]], PhraseMatches]

_FAMILIES = {
    "obstetric": "O00-O9A", "newborn": "P00-P96", "congenital": "Q00-Q99", "injury": "S00-T34",
    "complication": "T80-T88", "external": "V00-Y99", "encounter": "Z00-Z99", "neoplasm": "C00-D49",
}  # fmt: skip
FAMILY_COLUMNS = ("symptom", "vague", *_FAMILIES)
_OWN_COLUMNS = """
explained match_weight match_share explained_share clause_share unexplained match_words statement_words
is_paraphrase is_own added said said_elsewhere unsaid lost lost_said title_stems title_unsaid title_said_share
added_outside_clause pregnancy newborn_marker trauma same_variant same_category
"""
_CODE_COLUMNS = ("variant_other", "variant_unspecified", "names", "category_names", *FAMILY_COLUMNS)
_RIVALRY = ("prior", "explained", "title_said_share", "coverage")
_BUILT_ON = 2.5
"""A match is built on only if its log odds are this near those of the best on any of its words."""


class Candidate(NamedTuple):
    phrase: int
    base: str
    """The code of the wording."""
    variant: Variant
    words: int
    """Those that the wording matched."""
    explained: int
    """Those, and the others that the variant's title has."""


class Candidates(NamedTuple):
    rows: list[Candidate]
    """By phrase."""
    features: Matrix
    columns: tuple[str, ...]


class Link(NamedTuple):
    """One finding of a phrase."""

    best: Candidate
    log_odds: float
    rivals: list[tuple[Candidate, float]]
    """The other readings of its words, best first."""
    shared: float
    """The share of its words that better links explain."""


class Linker:
    def __init__(self, axes: Axes, match: Matcher) -> None:
        self.axes, self._match, self._of_code = axes, match, cache(self._describe_code)
        self.trees: Trees | None = None
        """In place of the package's own."""

    def link(self, phrases: Sequence[Phrase]) -> list[list[Link]]:
        """Each phrase's, best first."""
        found = self.candidates(phrases)
        return self.decode(
            phrases, found, log_odds(self.trees or fitted_trees("linking", found.columns), found.features)
        )

    def candidates(self, phrases: Sequence[Phrase]) -> Candidates:
        texts = [(n, at, *own) for n, x in enumerate(phrases) for at, own in enumerate(x.texts())]
        matches = self._match([Passage(n, text) for n, (_, _, text, _) in enumerate(texts)])
        by_phrase = defaultdict(list)
        for passage, (number, is_paraphrase, _, offsets) in enumerate(texts):
            for start, weight in () if is_paraphrase else matches.weights.get(passage, ()):
                if words := offsets.get(start):
                    phrases[number].weights[words.bit_length() - 1] += weight
        priors = matches.features[:, 0].tolist()
        for row, (passage, starts) in enumerate(zip(matches.passage, matches.words, strict=True)):
            number, is_paraphrase, _, offsets = texts[passage]
            if words := sum({offsets.get(start, 0) for start in starts}):
                by_phrase[number].append((row, matches.code[row], words, priors[row], is_paraphrase))
        built = [x for number, own in by_phrase.items() for x in self._built(number, phrases[number], own)]
        rows, columns = [x for x, _, _ in built], (*matches.columns, *_OWN_COLUMNS.split(), *_CODE_COLUMNS)
        own = np.array([x for _, _, x in built], np.float32).reshape(
            len(rows), len(columns) - len(matches.columns)
        )
        features = np.hstack((matches.features[[row for _, row, _ in built]], own))
        margins = _margins(
            pointers(np.array([x.phrase for x in rows], np.int64), len(phrases)),
            np.array([x.words for x in rows], np.int64),
            np.ascontiguousarray(features[:, [columns.index(name) for name in _RIVALRY]]),
        )
        return Candidates(
            rows, np.hstack((features, margins)), (*columns, *(f"{x}_margin" for x in _RIVALRY))
        )

    def decode(self, phrases: Sequence[Phrase], found: Candidates, odds: Floats) -> list[list[Link]]:
        """From the best down, a candidate is a new finding if it has a word that none before it explains."""
        is_exact = found.features[:, [found.columns.index(x) for x in ("is_dictionary", "exact", "is_own")]]
        odds = np.where(is_exact.all(axis=1), np.maximum(odds, 0) + 6, odds)
        links: list[list[Link]] = [[] for _ in phrases]
        taken, order = [0] * len(phrases), np.argsort(-odds, kind="stable")
        for row, own in zip(order.tolist(), odds[order].tolist(), strict=True):
            each = found.rows[row]
            phrase, earlier = phrases[each.phrase], links[each.phrase]
            shared = phrase.weight_of(each.words & taken[each.phrase]) / (phrase.weight_of(each.words) or 1)
            same = next((x for x in earlier if x.best.variant is each.variant), None)
            if each.words & ~taken[each.phrase] and not (same and same.best.words & each.words):
                earlier.append(Link(each, own, [], shared))
                taken[each.phrase] |= each.explained
            elif not same:
                host = max(earlier, key=lambda x: (x.best.explained & each.words).bit_count())
                if all(x.variant is not each.variant for x, _ in host.rivals):
                    host.rivals.append((each, own))
        return links

    def _built(
        self, number: int, phrase: Phrase, matches: list[tuple[int, str, int, float, int]]
    ) -> Iterator[tuple[Candidate, int, tuple[float, ...]]]:
        """Each candidate, with the row of its match and its own features."""
        found: dict[tuple[tuple[str, ...], int], tuple[Candidate, int, int, Choice]] = {}
        elsewhere: dict[int, Stems] = {}
        for row, code, words, prior, is_paraphrase in sorted(matches, key=lambda x: -x[3]):
            is_near = any(prior > x[3] - _BUILT_ON for x in _leaders(matches, words))
            if is_near and words not in elsewhere:
                elsewhere[words] = phrase.said_elsewhere(words)
            choices = self.axes.choices(
                code, phrase.all_said, elsewhere[words] if is_near else NOTHING, is_near
            )
            for choice in choices:
                explained = words | phrase.nearest(choice.variant.stems, words)
                candidate = Candidate(number, code, choice.variant, words, explained)
                found.setdefault((choice.variant.codes, words), (candidate, row, is_paraphrase, choice))
        variants, categories = Counter(codes for codes, _ in found), Counter(x[1][:3] for x in matches)
        total, marked = sum(phrase.weights) or 1, phrase.report.marked
        circumstances = [x in marked for x in (Marker.PREGNANCY, Marker.NEWBORN, Marker.TRAUMA)]
        for candidate, row, is_paraphrase, choice in found.values():
            stems, clause = choice.variant.stems, phrase.clauses_of(candidate.words)
            matched, weight = phrase.weight_of(candidate.words), phrase.weight_of(candidate.explained)
            unsaid = len(stems - phrase.all_said)
            yield candidate, row, (
                weight, matched, matched / total, weight / total,
                phrase.weight_of(candidate.explained & clause) / (phrase.weight_of(clause) or 1),
                total - weight, candidate.words.bit_count(), len(phrase.words), is_paraphrase, choice.is_own,
                len(choice.added), choice.said, choice.said_elsewhere, choice.unsaid, len(choice.lost),
                len(choice.lost & phrase.all_said), len(stems), unsaid, 1 - unsaid / (len(stems) or 1),
                (candidate.explained & ~clause).bit_count(), *circumstances, variants[choice.variant.codes],
                categories[candidate.base[:3]], *self._of_code(choice.variant.codes),
            )  # fmt: skip

    def _describe_code(self, codes: tuple[str, ...]) -> tuple[float, ...]:
        """A code that has many everyday names is a common one."""
        other, unspecified, code = self.axes.naming.plainness(codes[0])
        counts = name_counts()
        return (
            other,
            -unspecified,
            log1p(sum(counts[x[:7]] for x in codes)),
            log1p(counts[code[:3] + "*"]),
            *family_of(code),
        )


@cache
def family_of(code: str) -> tuple[bool, ...]:
    return is_symptom(code), code in guidelines().vague, *(covers(x, code) for x in _FAMILIES.values())


def _leaders(
    matches: list[tuple[int, str, int, float, int]], words: int
) -> Iterator[tuple[int, str, int, float, int]]:
    while words:
        bit, words = words & -words, words & words - 1
        yield max((x for x in matches if x[2] & bit), key=lambda x: x[3])


@compiled
def _margins(starts: Pointers, words: Indexes, values: Matrix) -> Matrix:
    """How far each candidate's values are above the best of those that share a word with it."""
    margins = np.full(values.shape, 9, np.float32)
    for phrase in range(len(starts) - 1):
        for row in range(starts[phrase], starts[phrase + 1]):
            for other in range(starts[phrase], starts[phrase + 1]):
                if other != row and words[row] & words[other]:
                    for column in range(values.shape[1]):
                        margins[row, column] = min(
                            margins[row, column], values[row, column] - values[other, column]
                        )
    return margins
