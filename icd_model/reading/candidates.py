"""The codes that a statement's words might have: the model's wordings, built on along their axes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from math import log1p
from typing import NamedTuple

import numpy as np

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.codes.ranges import covers
from icd_model.languages.vocabulary import commonness, name_counts
from icd_model.languages.wording import Marker
from icd_model.models.protocol import MatchesPhrases, PhraseMatches
from icd_model.models.usage import Usage
from icd_model.numerics.arrays import Matrix, pointers
from icd_model.reading import association
from icd_model.reading.axes import Axes, Choice, Variant
from icd_model.reading.misreadings import is_forced, is_stray
from icd_model.reading.naming import NOTHING, Stems
from icd_model.reading.phrase import MOST_WORDS, Phrase, bits_of
from icd_model.reading.rivalry import Field, margins
from icd_model.records.passages import Passage
from icd_model.text.analysis import Analysis

_FAMILIES = {
    "obstetric": "O00-O9A", "newborn": "P00-P96", "congenital": "Q00-Q99", "injury": "S00-T34",
    "complication": "T80-T88", "external": "V00-Y99", "encounter": "Z00-Z99", "neoplasm": "C00-D49",
}  # fmt: skip
FAMILY_COLUMNS = ("symptom", "vague", *_FAMILIES)
_OWN_COLUMNS = """
explained match_weight match_share explained_share clause_share unexplained match_words statement_words
is_paraphrase is_own added said said_elsewhere unsaid lost lost_said title_stems title_unsaid title_said_share
added_outside_clause pregnancy newborn_marker trauma same_variant same_category unsaid_weight lost_weight
denied_stems side_unused is_operation first_word ends_clause borrowed denied_words left_over
body_score body_category added_across_items match_across_items doubted_words never_said commoner_than_base
"""
_CODE_COLUMNS = """
variant_other variant_unspecified names category_names commonness category_commonness has_sides
"""
_RIVALRY = ("prior", "explained", "title_said_share", "commonness", "code_pull", "category_unusual_rest")
_CIRCUMSTANCES = (Marker.PREGNANCY, Marker.NEWBORN, Marker.TRAUMA)
_WHOLENESS = ("complete", "coverage")
_ORDINARY = 0.1
"""How much of its weight a word of everyday dictation keeps."""
_BUILT_ON, _OUTDONE = 2.5, 2.0
"""In log odds below the best on any of its words: up to where a match is built on, and a partial one kept."""


class Candidate(NamedTuple):
    phrase: int
    base: str
    """The code of the wording."""
    variant: Variant
    words: int
    """Those that the wording matched."""
    explained: int
    """Those, and the others that the variant's title has."""
    clause: int


class Candidates(NamedTuple):
    rows: list[Candidate]
    """By phrase."""
    features: Matrix
    columns: tuple[str, ...]
    field: Field


class _Match(NamedTuple):
    prior: float
    row: int
    code: str
    words: int
    is_paraphrase: int
    left_over: int
    """The words that it lacks of the abbreviations and paraphrases that it has a part of."""
    is_complete: bool
    coverage: float


class _Known(NamedTuple):
    """Of a variant."""

    features: tuple[float, ...]
    commonness: int
    bounds: tuple[int, ...]
    """As `associations` takes them."""


class CandidateFinder:
    def __init__(
        self, axes: Axes, model: MatchesPhrases, analyse: Callable[[Sequence[Passage]], Analysis]
    ) -> None:
        self.axes, self._model, self._analyse = axes, model, analyse
        self._known, self._weight = cache(self._find_known), cache(lambda x: model.usage.weight_of(x))

    @property
    def usage(self) -> Usage:
        return self._model.usage

    def find(self, phrases: Sequence[Phrase]) -> Candidates:
        matches, by_phrase = self._matches(phrases)
        built = [x for number, own in by_phrase.items() for x in self._built(number, phrases[number], own)]
        rows, own_columns = (
            [x for x, _, _ in built],
            [*(_OWN_COLUMNS + _CODE_COLUMNS).split(), *FAMILY_COLUMNS],
        )
        numbers = np.array(
            [(x.phrase, x.words, x.clause, *self._known(x.variant.codes).bounds, x.explained) for x in rows],
            np.int64,
        ).reshape(len(rows), 10)
        features = np.hstack((
            matches.features[[row for _, row, _ in built]],
            np.array([x for _, _, x in built], np.float32).reshape(len(rows), len(own_columns)),
            association.associations(self.usage, phrases, numbers),
        ))  # fmt: skip
        weights = np.zeros((len(phrases), MOST_WORDS), np.float32)
        for own, phrase in zip(weights, phrases, strict=True):
            own[: len(phrase.weights)] = phrase.weights
        owner, words, clause, variant, *_, category, _, explained = np.ascontiguousarray(numbers.T)
        field = Field(pointers(owner, len(phrases)), words, explained, clause, variant, category, weights)
        columns = (*matches.columns, *own_columns, *association.COLUMNS)
        leads = margins(field, np.ascontiguousarray(features[:, [columns.index(x) for x in _RIVALRY]]))
        return Candidates(
            rows, np.hstack((features, leads)), (*columns, *(f"{x}_margin" for x in _RIVALRY)), field
        )

    def _matches(self, phrases: Sequence[Phrase]) -> tuple[PhraseMatches, dict[int, list[_Match]]]:
        """Also gives the phrases the weights of their words."""
        texts = [(n, at, *own) for n, x in enumerate(phrases) for at, own in enumerate(x.texts())]
        matches = self._model.match_phrases(self._analyse([Passage(n, x[2]) for n, x in enumerate(texts)]))
        for passage, (number, is_paraphrase, _, offsets) in enumerate(texts):
            for start, weight in () if is_paraphrase else matches.weights.get(passage, ()):
                if words := offsets.get(start, 0) & ~phrases[number].side_words:
                    share = _ORDINARY if words & phrases[number].ordinary_words else 1
                    phrases[number].weights[words.bit_length() - 1] += weight * share

        @cache
        def spelling(passage: int, words: int) -> int:
            return sum(texts[passage][3].get(x, 0) & words > 0 for x, _ in matches.weights[passage])

        found, priors = defaultdict(list), matches.features[:, 0].tolist()
        is_complete, coverage = matches.features[:, [*map(matches.columns.index, _WHOLENESS)]].T.tolist()
        for row, (passage, starts) in enumerate(zip(matches.passage, matches.words, strict=True)):
            number, is_paraphrase, _, offsets = texts[passage]
            phrase = phrases[number]
            words = sum({offsets.get(start, 0) for start in starts}) & ~phrase.side_words
            is_named = words & ~phrase.ordinary_words or (is_complete[row] and words.bit_count() > 1)
            if is_named and words & ~phrase.normal_words and not phrase.takes_a_denial(words):
                spelt = spelling(passage, words)
                found[number].append(_Match(
                    priors[row], row, matches.code[row], words, is_paraphrase, spelt - len(starts),
                    bool(is_complete[row]), is_complete[row] or coverage[row],
                ))  # fmt: skip
        return matches, found

    def _built(
        self, number: int, phrase: Phrase, matches: list[_Match]
    ) -> Iterator[tuple[Candidate, int, tuple[float, ...]]]:
        """Each candidate, with the row of its match and its own features."""
        found: dict[tuple[tuple[str, ...], int], tuple[Candidate, _Match, Choice]] = {}
        elsewhere, leading = cache(phrase.said_elsewhere), dict[int, float]()
        named = cache(phrase.named_elsewhere)
        names = {x.words for x in matches if x.is_complete}
        kept = (x for x in matches if not is_stray(phrase, x.words, x.coverage))
        for match in sorted(kept, key=lambda x: -x.prior):
            best = min([leading.setdefault(at, match.prior) for at in bits_of(match.words)])
            is_near, words = match.prior > best - _BUILT_ON, match.words
            if not match.is_complete and match.prior < best - _OUTDONE:
                continue
            beyond = elsewhere(words) if is_near else NOTHING
            for choice in self.axes.choices(
                match.code, phrase.all_said, beyond, is_near, named(match.code[:3])
            ):
                if (key := (choice.variant.codes, words)) not in found:
                    explained = words | phrase.nearest(choice.variant.stems, words)
                    own = Candidate(
                        number, match.code, choice.variant, words, explained, phrase.clauses_of(words)
                    )
                    if not is_forced(phrase, words, explained, choice, names):
                        found[key] = own, match, choice
        variants, categories = Counter(codes for codes, _ in found), Counter(x.code[:3] for x in matches)
        total, report, said = sum(phrase.weights) or 1, phrase.report, phrase.all_said
        circumstances, weight_of = [x in report.marked for x in _CIRCUMSTANCES], cache(phrase.weight_of)
        said_by = cache(phrase.said_by)
        for own, match, choice in found.values():
            stems, known = choice.variant.stems, self._known(choice.variant.codes)
            body = named(choice.variant.codes[0][:3])
            matched, weight, unsaid = weight_of(own.words), weight_of(own.explained), stems - said
            yield own, match.row, (
                weight, matched, matched / total, weight / total,
                weight_of(own.explained & own.clause) / (weight_of(own.clause) or 1), total - weight,
                own.words.bit_count(), len(phrase.words), match.is_paraphrase, choice.is_own,
                len(choice.added), choice.said, choice.said_elsewhere, choice.unsaid, len(choice.lost),
                len(choice.lost & said), len(stems), len(unsaid), 1 - len(unsaid) / (len(stems) or 1),
                (own.explained & ~own.clause).bit_count(), *circumstances, variants[choice.variant.codes],
                categories[own.base[:3]], self._heaviest(choice.added & unsaid) * bool(choice.unsaid),
                self._heaviest(choice.lost), len(stems & phrase.all_denied),
                bool(phrase.side_words & own.clause) and not choice.variant.has_sides,
                phrase.is_of_an_operation, bits_of(own.explained)[0],
                own.clause.bit_length() - own.explained.bit_length(),
                len(choice.added & said - said_by(own.explained)),
                (own.words & phrase.denied_words).bit_count() / own.words.bit_count(), match.left_over,
                max((x for code, x in body.items() if code.startswith(choice.variant.codes)), default=0),
                max(body.values(), default=0),
                (own.explained & ~sum(x for x in phrase.items if x & own.words)).bit_count(),
                sum(x & own.words > 0 for x in phrase.items),
                (own.explained & phrase.doubted_words).bit_count() / own.explained.bit_count(),
                self._heaviest(unsaid - report.said),
                (known.commonness - commonness().get(own.base[:7], 0)) * (not choice.is_own),
                *known.features,
            )  # fmt: skip

    def _heaviest(self, stems: Stems) -> float:
        return max(map(self._weight, stems), default=0.0)

    def _find_known(self, codes: tuple[str, ...]) -> _Known:
        """A code that has many everyday names is a common one."""
        naming, counts, common = self.axes.naming, name_counts(), commonness()
        other, unspecified, code = naming.plainness(codes[0])
        grade = max(common.get(x[:7], 0) for x in codes)
        features = (
            other, -unspecified, log1p(sum(counts[x[:7]] for x in codes)), log1p(counts[f"{code[:3]}*"]),
            grade, common.get(f"{code[:3]}*", 0),
            any(map(naming.side_of, codes)), *family_of(code),
        )  # fmt: skip
        levels = ((min(codes), max(codes)), (code[:5], code[:5]), (code[:3], code[:3]))
        return _Known(features, grade, tuple(x for own in levels for x in self.usage.numbers_between(*own)))


@cache
def family_of(code: str) -> tuple[bool, ...]:
    return is_symptom(code), code in guidelines().vague, *(covers(x, code) for x in _FAMILIES.values())
