"""Fits the names of procedures to a site that often stops a code at its fourth character."""

from collections import Counter
from collections.abc import Iterable

from icd_model.labels import codes_of
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold_phrase
from icd_model.languages.language import load_language
from icd_model.languages.operations import operation_words_of
from icd_model.models.protocol import TrainingData
from icd_model.records.documents import Term

_STUB, _TABLE, _FEWEST = 4, 3, 3
_APPROACHES = ("open", "needle", "laparoscope", "thoracoscope", "arthroscope", "endoscope")
_UNPAIRED = ("02", "0D", "0F")


def as_the_site_codes(terms: Iterable[Term], data: TrainingData) -> list[Term]:
    """Such a site takes nothing for granted, so a name has only the side and the approach that it says.

    Where most labels of a table are stubs, a name that gives no approach has a stub too.
    """
    labels = [code for document in data.train for code in codes_of(document)]
    seen = Counter(x[:n] for x in labels for n in (1, _TABLE))
    stubs = Counter(x[:n] for x in labels for n in (1, _TABLE) if len(x) == _STUB)
    if not stubs:
        return list(terms)
    groups, found = operation_words_of(data.language).words, []
    approaches = {x for name in _APPROACHES for x in folded_phrases(groups.get(name, ""))}
    sides = [x.split() for x in load_language(data.language).sides]
    for term in terms:
        text, code, words = term.text, term.codes[0], set(fold_phrase(term.text).split())
        title = set(fold_phrase(data.code_set.describe(code)).split())
        is_right = sides and title.intersection(sides[0]) and not code.startswith(_UNPAIRED)
        if is_right and not any(map(words.intersection, sides)):
            text = f"{text} {sides[0][0]}"
        group = code[:_TABLE] if seen[code[:_TABLE]] >= _FEWEST else code[0]
        is_cut = 2 * stubs[group] > seen[group] and words.isdisjoint(approaches)
        found.append(Term(text, (code[:_STUB] if is_cut else code,)))
    return found
