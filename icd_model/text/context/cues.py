"""The words that give a mention its context, read from one data file for each language."""

import re
import tomllib
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

import msgspec
import numpy as np

from icd_model.languages.folders import folded_phrases, language_file, read_settings
from icd_model.numerics.arrays import Indexes, Integers
from icd_model.records.results import Context

CONTEXTS: tuple[Context, ...] = ("affirmed", "negated", "uncertain", "family", "historical", "hypothetical")
"""Arrays hold a context as its place here."""
AFFIRMED, NEGATED, UNCERTAIN, FAMILY, HISTORICAL, HYPOTHETICAL = range(len(CONTEXTS))

_YEAR = re.compile(r"(19|20)\d\d")


class Reach(IntEnum):
    """How far a cue's meaning goes. The data files list the cues under these names."""

    ITSELF = auto()
    """A word that holds its own finding: "afebrile"."""
    WORD = auto()
    """The adjacent word, or a list that "or" closes: "not"."""
    OPENER = auto()
    """As PHRASE where it opens a clause, and as WORD after a noun, whose adjective it then negates."""
    PHRASE = auto()
    """Up to the comma, or a list that "or" closes: "without"."""
    LIST = auto()
    """Any list of short items: "denies"."""
    RESULT = auto()
    """The adjacent word, or back to the name of a panel of tests: "negative". Not for procedures."""
    ANSWER = auto()
    """The question of a form: "Fever: no"."""
    CLAUSE = auto()
    """As PHRASE, but past a leading verb or preposition, and on over "and": "seems to be due to"."""
    SERIES = auto()
    """The list, however long, that a later word or a colon opens: "the risks of surgery include"."""
    SENTENCE = auto()
    """The sentence, until it turns to the patient's present state: "history of", "if"."""
    RELATIVE = auto()
    """As SENTENCE, unless the relative only speaks or accompanies."""
    PARTNER = auto()
    """As RELATIVE, of someone whose diseases are no family history: "husband"."""
    HEADING = auto()
    """As RELATIVE, and the lines listed under it."""


class Side(IntEnum):
    """Where a cue stands in relation to the mention."""

    BEFORE = auto()
    AFTER = auto()
    EITHER = auto()
    BETWEEN = auto()


class Mark(IntEnum):
    """What ends or divides a scope."""

    NONE = 0
    COMMA = auto()
    AND = auto()
    OR = auto()
    """This and the two before separate the items of a list."""
    END = auto()
    NEWLINE = auto()
    COLON = auto()
    STOP = auto()
    """Ends a negation or a doubt: "with", "because of"."""
    SHIELD = auto()
    """A noun that takes a negation upon itself: "no improvement in the pain"."""
    VERB = auto()
    """As STOP, and ends what is said of a relative if it opens a clause."""
    TURN = auto()
    """Ends every scope: "but", "the patient"."""
    PANEL = auto()


class Role(IntEnum):
    """The bits of what a phrase can be."""

    CUE = 1
    MARK = 2
    ANSWER = 4
    LINK = 8
    """A word that cannot end a phrase, so that a line break after it is only wrapping."""
    SPEAKS = 16
    """What follows a relative who reports on the patient."""
    ACCOMPANIES = 32
    """What precedes a relative who is not the subject."""
    ARTICLE = 1024
    """Any other word that cannot end a line."""
    UNIT = 64
    """What makes the number before it a quantity: "mg"."""
    GRADE = 128
    """What makes the number after it part of a name: "stage"."""
    HEADING = 256
    QUALIFIER = 512
    """What a heading may have beside its name: "current", "on admission"."""
    FILLER = 2048
    """What a cue may have within it, or between it and an earlier mention: "was", "completely"."""
    CARRIER = 4096
    """A verb that carries a negation on to what follows: "show"."""
    LEAD = 8192
    """What opens a series: "including"."""
    PRESENT = 16384
    """What ends the past, and no other scope: "new"."""


class Section(IntEnum):
    """The data files list the headings under these names."""

    NARRATIVE = 0
    """The story of the illness, and any text under no known heading."""
    PRINCIPAL = auto()
    DIAGNOSES = auto()
    PROBLEMS = auto()
    """An assessment with a plan under each problem."""
    PROVISIONAL = auto()
    """The diagnoses before an operation, or on admission."""
    COMPLAINT = auto()
    COMPLICATIONS = auto()
    PROCEDURES = auto()
    """Their names."""
    OTHER = auto()
    """The anaesthetic, the diet, and whatever else names no diagnosis."""
    COURSE = auto()
    STEPS = auto()
    """The description of an operation."""
    FINDINGS = auto()
    PLAN = auto()
    PAST = auto()
    FAMILY = auto()
    SOCIAL = auto()
    ALLERGIES = auto()
    MEDICATIONS = auto()


DIAGNOSES = (Section.PRINCIPAL, Section.DIAGNOSES, Section.PROBLEMS)


class Phrases(NamedTuple):
    """A trie over words. Node 0 is its root, and word 0 any word that no phrase has."""

    opens: Integers
    """For each word, the roles of the phrases that start with it."""
    following: Indexes
    """(nodes, words): the next node, or 0. The rest have an item a node."""
    roles: Integers
    context: Integers
    """AFFIRMED for a phrase that only looks like a cue: "not only"."""
    reach: Integers
    side: Integers
    mark: Integers
    section: Integers
    minus: int = 0
    """The word that `(-)` stands for."""


class _Headings(msgspec.Struct, forbid_unknown_fields=True):
    qualifier: str = ""
    sections: dict[str, str] = {}


class Cues(NamedTuple):
    words: dict[str, int]
    phrases: Phrases
    negators: frozenset[str]
    """The single words that negate another."""

    def number(self, forms: Sequence[str]) -> Indexes:
        """Each folded word's number in the trie.

        In a phrase, 0000 stands for any year and 0 for any other number.
        """
        find = self.words.get
        year, number = find("0000", 0), find("0", 0)
        found = [(year if _YEAR.fullmatch(x) else number) if x.isdecimal() else find(x, 0) for x in forms]
        return np.array(found, np.int32)


def missing_cues_notice(language: str) -> str | None:
    if language_file(language, "context.toml"):
        return None
    return f"There are no context cues for the language {language!r}: every mention counts as affirmed."


@cache
def load_cues(language: str, procedures: bool = False) -> Cues | None:
    """None for a language that has no file."""
    if (file := language_file(language, "context.toml")) is None:
        return None
    data = tomllib.loads(file.read_text(encoding="utf-8"))
    titles = read_settings(language, "headings.toml", _Headings)
    words = {name: folded_phrases(listed) for name, listed in data["words"].items()}
    fillers = set(words.get("filler", ()))
    meanings: dict[str, tuple[int, int, int]] = {}
    for context, context_name in enumerate(CONTEXTS):
        for side_name, reaches in data.get(context_name, {}).items():
            for reach_name, listed in reaches.items():
                reach, side = Reach[reach_name.upper()], Side[side_name.upper()]
                # A scan that is negative, or suggests something, has still been done.
                void = procedures and (reach is Reach.RESULT or (context, side) == (UNCERTAIN, Side.BEFORE))
                # "Status post" leads any list of operations, but no later diagnosis.
                reach = Reach.LIST if procedures and (context, reach) == (HISTORICAL, Reach.CLAUSE) else reach
                meanings |= dict.fromkeys(
                    _without(fillers, folded_phrases(listed)), (AFFIRMED if void else context, reach, side)
                )
    meanings |= dict.fromkeys(_without(fillers, words.pop("lookalike")), (AFFIRMED, 0, 0))
    marks = {
        phrase: Mark[name.upper()] for name, each in data["marks"].items() for phrase in folded_phrases(each)
    }
    minus = words.pop("minus", [""])[0]
    places = words.pop("place")
    marks |= dict.fromkeys(places if procedures else (), Mark.STOP)
    roles = {Role[name.upper()]: listed for name, listed in words.items()}
    roles[Role.QUALIFIER] = folded_phrases(titles.qualifier)
    roles[Role.LINK] += [phrase for phrase, mark in marks.items() if mark in {Mark.AND, Mark.OR}]
    headings = {
        x: Section[name.upper()] for name, each in titles.sections.items() for x in folded_phrases(each)
    }
    roles |= {Role.CUE: list(meanings), Role.MARK: list(marks), Role.HEADING: list(headings)}
    cues = _build(meanings, marks, headings, roles)
    return cues._replace(phrases=cues.phrases._replace(minus=cues.words.get(minus, 0)))


def _without(fillers: set[str], phrases: list[str]) -> list[str]:
    """Each phrase less the fillers between its first and last words, which matching passes over."""
    return [
        " ".join(x for at, x in enumerate(words) if x not in fillers or at in (0, len(words) - 1))
        for words in map(str.split, phrases)
    ]


def _build(
    meanings: dict[str, tuple[int, int, int]],
    marks: dict[str, Mark],
    headings: dict[str, Section],
    roles: dict[Role, list[str]],
) -> Cues:
    words: dict[str, int] = {}
    edges: dict[tuple[int, int], int] = {}
    nodes: dict[str, int] = {}
    for phrase in dict.fromkeys(phrase for listed in roles.values() for phrase in listed):
        node = 0
        for word in phrase.split():
            node = edges.setdefault((node, words.setdefault(word, len(words) + 1)), len(edges) + 1)
        nodes[phrase] = node
    following = np.zeros((len(edges) + 1, len(words) + 1), np.int16)
    following[tuple(np.array(list(edges)).T)] = list(edges.values())
    bits, context, reach, side, mark, section = np.zeros((6, len(following)), np.int64)
    opens = np.zeros(len(words) + 1, np.int16)
    for role, listed in roles.items():
        opens[[words[phrase.partition(" ")[0]] for phrase in listed]] |= role.value
        bits[[nodes[phrase] for phrase in listed]] |= role.value
    cues = [nodes[phrase] for phrase in meanings]
    context[cues], reach[cues], side[cues] = np.array(list(meanings.values())).T
    mark[[nodes[phrase] for phrase in marks]] = list(marks.values())
    section[[nodes[phrase] for phrase in headings]] = list(headings.values())
    negators = frozenset(
        phrase
        for phrase, (meaning, extent, _) in meanings.items()
        if meaning == NEGATED and extent != Reach.ITSELF and " " not in phrase
    )
    return Cues(words, Phrases(opens, following, bits, context, reach, side, mark, section), negators)
