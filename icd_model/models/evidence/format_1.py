"""Reads model format 1, which knew its columns only by their places. These lists must never change."""

from collections.abc import Buffer
from typing import Any

import msgspec
import numpy as np

_FEATURES = """
is_term is_dictionary is_synonym is_alternative is_borrowed is_acronym is_proposal uses share coverage
near_coverage literal_coverage complete exact matched_weight missing_weight heaviest_missing missing_stems
head_matched optional_matched weakest_link substituted misspelt description_in_sentence
description_in_passage tokens gap tight in_order crosses_sentence crosses_clause split_by_negator negated
opens_clause closes_clause share_of_clause share_of_passage position passage_length rarest_word
commonest_word most_coded_word least_coded_word coded_before coded_after coded_around coded_in_passage
clauses_around seen frequency category_frequency share_of_category leaf length descendants lacks_seventh
seven_characters unspecified other
"""
_OPINIONS = """
classifier.code classifier.share_of_best classifier.category classifier.block
neighbours.code neighbours.category neighbours.nearest_with_code neighbours.nearest
"""
_KEYS = """
words_and_category rarest_word_and_category rarest_word_and_code clause_and_code forms_and_code
negation_and_code any_code_before any_code_after entry code words_and_code word_before word_after
missing_stem weakest_link block shape depth sex age line line_before line_after
"""
_COMPETITION = """
own same_words longer shorter overlapping sibling_here longer_sibling least_claimed_word margin
sibling_margin claims sibling_anywhere ancestor descendant best_of_passage passage_mass own_term
own_description own_mentions own_matches own_unbeaten category_mass block_mass
"""
_RENAMED = {
    "knowledge": "tables",
    "tables.history": "tables.targets.slots",
    "tables.entries.filed": "tables.entries.lists",
    "tables.entries.filings": "tables.entries.postings",
    "tables.entries.claims": "tables.entries.payloads",
}
_ACRONYM = 4
"""The source of entries made of a term's initials, which are no longer matched."""


def upgrade(content: Buffer, stored: dict[str, Any]) -> tuple[Buffer, dict[str, Any]]:
    """The two files as format 2 has them."""
    words, arrays = msgspec.json.decode(content), {_renamed(name): array for name, array in stored.items()}
    del words["vocabulary"]["language"]["negators"]
    words["keys"] = {key: salt for salt, key in enumerate(_KEYS.split())}
    matches = [f"match.{name}" for name in _FEATURES.split()] + _OPINIONS.split()
    matches += [f"target.{key}.{part}" for key in _KEYS.split() for part in ("log_odds", "log_count")]
    codes = [*matches, *(f"competition.{name}" for name in _COMPETITION.split()), "match_logit"]
    words["columns"] = {kind: {"matches": matches, "codes": codes} for kind in words.pop("thresholds")}

    source = arrays["tables.entries.source"]
    arrays["tables.entries.is_term"] = source > _ACRONYM
    kept = source[arrays["tables.entries.postings"][:, 0]] != _ACRONYM
    places = np.concatenate(([0], np.cumsum(kept)))
    for name in ("tables.entries.postings", "tables.entries.payloads"):
        arrays[name] = arrays[name][kept]
    for name in ("tables.entries.lists", "tables.entries.tiers"):
        arrays[name] = places[arrays[name]]
    for network in (f"{kind}.{name}" for kind, own in words["columns"].items() for name in own):
        used = arrays[f"{network}.ramps.column"] != matches.index("match.is_acronym")
        for part in ("ramps.column", "ramps.start", "ramps.slope", "first"):
            arrays[f"{network}.{part}"] = arrays[f"{network}.{part}"][used]
    return msgspec.json.encode(words), arrays


def _renamed(name: str) -> str:
    for old, new in _RENAMED.items():
        if f"{name}.".startswith(f"{old}."):
            name = new + name.removeprefix(old)
    return name
