"""The substances behind a certificate's code, read as the coding reads them."""

from collections.abc import Iterable
from functools import cache, partial
from itertools import islice

from icd_model.formats.deaths import Death, Poison
from icd_model.languages.folders import known_languages
from icd_model.rules.external.substances import harm_of
from icd_model.rules.external.terms import Kind, Vocabulary
from icd_model.tabulation.substances import Naming

_SAMPLE = 200


def naming_for(deaths: Iterable[Death], language: str | None) -> Naming:
    """With no language, it is the one whose standard names most often stand in the words just as they are."""
    sample = list(islice((x for death in deaths for x in death.poisons if x.words), _SAMPLE))
    return partial(_named, language or max(known_languages(), key=partial(_fit, sample)))


def _fit(sample: Iterable[Poison], language: str) -> tuple[int, bool]:
    return sum(name in x.words.lower() for x in sample for name in _named(language, *x)), language == "en"


def _named(language: str, code: str, words: str) -> list[str]:
    harms = (harm_of(term) for term in _vocabulary(language).read(words) if term.has(Kind.SUBSTANCE))
    return [harm.name for harm in harms if harm.code == code and harm.name]


@cache
def _vocabulary(language: str) -> Vocabulary:
    return Vocabulary(language, ())
