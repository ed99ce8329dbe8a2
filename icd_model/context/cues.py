"""The words that give a mention its context, read from one data file for each language."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import groupby
from typing import Literal, NamedTuple

from icd_model.context.plain import plain_words
from icd_model.results import Context

_FOLDER = files(__package__) / "languages"
_JOINERS = bytes.maketrans(b"/-", b"  ")
_CHOICE = re.compile(r"\{([^{}]*)\}")


class Reach(Enum):
    """How far a cue's meaning goes. The data files list the cues under these names."""

    ITSELF = auto()
    """A word that holds its own finding: "afebrile"."""
    WORD = auto()
    """The adjacent word, or a list that "or" closes: the Spanish "no", which also negates adjectives."""
    PHRASE = auto()
    """Up to the comma, or a list that "or" closes: "without"."""
    LIST = auto()
    """Any list of short items: "denies"."""
    RESULT = auto()
    """The adjacent word, or back to the name of a panel of tests: "negative". Not for procedures."""
    ANSWER = auto()
    """The question of a form: "Fever: no"."""
    RELATIVE = auto()
    """The sentence, until it turns to the patient, unless the relative only speaks or accompanies."""
    HEADING = auto()
    """As RELATIVE, and the lines listed under it."""


class Cue(NamedTuple):
    context: Context
    reach: Reach
    side: Literal["before", "after", "either", "between"]
    """Where the cue stands in relation to the mention."""


class Mark(Enum):
    """What ends or divides a scope."""

    END = auto()
    NEWLINE = auto()
    COLON = auto()
    COMMA = auto()
    AND = auto()
    OR = auto()
    STOP = auto()
    """Ends a negation or a doubt: "with", "because of"."""
    SHIELD = auto()
    """A noun that takes a negation upon itself: "no improvement in the pain"."""
    VERB = auto()
    """As STOP, and ends what is said of a relative if it opens a clause."""
    TURN = auto()
    """Ends every scope: "but", "the patient"."""
    PANEL = auto()


PUNCTUATION = {
    **dict.fromkeys(b".;?)-", Mark.END),
    **dict.fromkeys(b",(", Mark.COMMA),
    **{ord("\n"): Mark.NEWLINE, ord(":"): Mark.COLON, ord("/"): Mark.OR},
}
# A pattern that starts with a class of characters is searched for much faster than one that starts with \b.
_SEPARATOR = rb"[^a-z0-9]"
# Not the point of 36.5, nor a hyphen within a word.
_WAS_PUNCTUATION = rb"(?<=[^ -])(?!(?<=\d[.,/])\d)|(?<=[ \n]-)"


@dataclass(frozen=True)
class Cues:
    finder: re.Pattern[bytes]
    """Matches a separator and then the longest phrase of `meanings` or a word of `answers`."""
    meanings: dict[bytes, Cue | None]
    """None for a phrase that only looks like a cue: "not only"."""
    answers: frozenset[bytes]
    mark_finder: re.Pattern[bytes]
    """Matches punctuation, or any separator and then the longest phrase of `marks`."""
    marks: dict[bytes, Mark]
    links: frozenset[bytes]
    """Words that cannot end a phrase, so that a line break after one is only wrapping."""
    speaks: re.Pattern[bytes]
    """Matches just after a relative who reports on the patient."""
    accompanies: re.Pattern[bytes]
    """Matches up to a relative who is not the subject."""


def phrase_of(matched: bytes) -> bytes:
    """The key of `meanings` or `marks` for a match, whatever parts its words."""
    return b" ".join(matched.translate(_JOINERS).split())


def missing_cues_notice(language: str) -> str | None:
    if _file(language):
        return None
    return f"There are no context cues for the language {language!r}: every mention counts as affirmed."


@cache
def load_cues(language: str, procedures: bool = False) -> Cues | None:
    """None for a language that has no file."""
    if (file := _file(language)) is None:
        return None
    data = tomllib.loads(file.read_text(encoding="utf-8"))
    meanings: dict[bytes, Cue | None] = {}
    contexts: tuple[Context, ...] = ("negated", "uncertain", "family")
    for context in contexts:
        for side, reaches in data[context].items():
            for name, listed in reaches.items():
                cue = Cue(context, Reach[name.upper()], side)
                # A scan that is negative, or suggests something, has still been done.
                void = procedures and (
                    cue.reach is Reach.RESULT or (context, side) == ("uncertain", "before")
                )
                meanings |= dict.fromkeys(_phrases(listed), None if void else cue)
    words = {name: _phrases(listed) for name, listed in data["words"].items()}
    meanings |= dict.fromkeys(words["lookalike"])
    marks = {phrase: Mark[name.upper()] for name, each in data["marks"].items() for phrase in _phrases(each)}
    if procedures:
        marks |= dict.fromkeys(words["place"], Mark.STOP)
    # A hyphen joins a cue to the name: "non-Hodgkin".
    word_end = rb"(?![a-z0-9]|-[a-z])"
    return Cues(
        finder=re.compile(_SEPARATOR + _longest([*meanings, *words["answer"]]) + word_end),
        meanings=meanings,
        answers=frozenset(words["answer"]),
        mark_finder=re.compile(b"%b(?:%b%b|%b)" % (_SEPARATOR, _longest(marks), word_end, _WAS_PUNCTUATION)),
        marks=marks,
        links=frozenset(words["link"]),
        speaks=re.compile(rb",?(?: +[a-z]+){0,3}? +" + _longest(words["speaks"]) + word_end),
        accompanies=re.compile(rb"\b" + _longest(words["accompanies"]) + rb" +\Z"),
    )


def _file(language: str) -> Traversable | None:
    """The file for a tag such as `es` or `fr-CA`."""
    name = re.split("[-_]", language.lower())[0] + ".toml"
    return next((file for file in _FOLDER.iterdir() if file.name == name), None)


def _phrases(listed: str) -> list[bytes]:
    """A data file's list: phrases between commas or lines, in which `{a|b}` gives each choice."""
    entries = filter(None, map(str.strip, re.split("[,\n]", listed)))
    return [plain_words(phrase) for entry in entries for phrase in _choices(entry)]


def _choices(entry: str) -> Iterator[str]:
    if (choice := _CHOICE.search(entry)) is None:
        yield entry
        return
    for option in choice[1].split("|"):
        yield from _choices(entry[: choice.start()] + option + entry[choice.end() :])


def _longest(phrases: Iterable[bytes]) -> bytes:
    """A pattern in the shape of a trie, so that a scan's cost hardly grows with the number of phrases."""
    distinct = sorted(set(phrases))
    branches = [
        (rb"[ \n/-]{1,4}" if first == b" " else first) + _longest(phrase[1:] for phrase in group)
        for first, group in groupby(filter(None, distinct), key=lambda phrase: phrase[:1])
    ]
    if not branches:
        return b"" if distinct else rb"(?!)"
    if len(branches) == 1 and distinct[0]:
        return branches[0]
    return b"(?:" + b"|".join(branches) + (b")" if distinct[0] else b"|)")
