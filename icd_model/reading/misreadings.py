"""The readings of a statement that no coder would make, and that are therefore never scored."""

from functools import reduce
from operator import or_

from icd_model.reading.axes import Choice
from icd_model.reading.phrase import Phrase, bits_of

FAINT = 0.55
"""A match is faint if it has less than this share of its name, and of its clause."""


def is_stray(phrase: Phrase, words: int, coverage: float) -> bool:
    """Whether a match is one word of a longer name, in a clause that is mostly about something else."""
    if coverage >= FAINT or words.bit_count() > 1:
        return False
    return phrase.weight_of(words) < FAINT * phrase.weight_of(phrase.clauses_of(words))


def is_forced(phrase: Phrase, words: int, explained: int, choice: Choice, names: set[int]) -> bool:
    """Whether a code takes words that are not its own. `names` has the words of each complete match."""
    pieces = [x & words for x in phrase.items if x & words]
    own = pieces[0] if pieces[0] in names else words
    return _splits_a_name(phrase, own, explained, names) or _loses_a_word(phrase, pieces, choice, names)


def _splits_a_name(phrase: Phrase, words: int, explained: int, names: set[int]) -> bool:
    """`Chest pain and shortness of breath` is no pain on breathing."""
    own = sum(x for x in phrase.items if x & words)
    if not explained & ~own:
        return False
    others = [x for x in names if x.bit_count() > 1 and not x & own]
    whole = reduce(or_, (x for x in others if not x & ~explained), words)
    return any(x & explained & ~whole for x in others)


def _loses_a_word(phrase: Phrase, pieces: list[int], choice: Choice, names: set[int]) -> bool:
    """Whether the title lacks what a matched word says, or what the match has of one item of a list."""
    stems = choice.variant.stems
    by_word = (phrase.said[at] for at in bits_of(sum(pieces)) if choice.lost)
    is_list = len(pieces) > 1 and (choice.lost or names.issuperset(pieces))
    return any(x & choice.lost and x.isdisjoint(stems) for x in by_word) or any(
        stems.isdisjoint(phrase.said_by(x)) for x in pieces if is_list
    )
