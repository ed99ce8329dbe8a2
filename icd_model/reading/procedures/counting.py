"""The axes that numbers choose: spinal levels, coronary arteries, stents, teeth and hours of ventilation."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from icd_model.reading.procedures.draft import Draft
from icd_model.reading.procedures.knowledge import fits
from icd_model.reading.procedures.note import Note
from icd_model.reading.procedures.tables import APPROACH, DEVICE, PART, Tables, part_of, with_part

_SPINE = [f"{x}{n}" for x, count in (("c", 7), ("t", 12), ("l", 5), ("s", 4)) for n in range(1, count + 1)]
_LEVEL = re.compile(r"[ctdls]\d\d?")
_NUMBERS = ("one", "two", "three", "four", "five")
_UPPER_TEETH, _LOWER_TEETH = range(1, 17), range(17, 33)


class _Segment(NamedTuple):
    """The body parts of a region of the spine, or of the joint between two regions."""

    disc: str
    joint: str
    joints: str
    vertebra: str = ""
    nerve: str = ""
    cord: str = ""


_SEGMENTS = {
    "cc": _Segment("R3", "R1", "R2", "P3", "11", "0W"),
    "ct": _Segment("R5", "R4", "R4"),
    "tt": _Segment("R9", "R6", "R7", "P4", "18", "0X"),
    "tl": _Segment("RB", "RA", "RA"),
    "ll": _Segment("S2", "S0", "S1", "Q0", "1B", "0Y"),
    "ls": _Segment("S4", "S3", "S3"),
    "ss": _Segment("", "", "", "Q1", "1R"),
}


def counted(note: Note, draft: Draft, tables: Tables) -> list[Draft]:
    drafts = [draft]
    for codes, count in _COUNTS:
        if fits(codes, drafts[0].code) and (
            found := list(filter(None, map(tables.like, count(note, drafts[0]))))
        ):
            drafts = [draft.with_code(x, draft.stated) for x in dict.fromkeys(found)]
    return drafts


def _levels(note: Note, places: range) -> list[range]:
    """Each run of vertebrae, such as `L4-5` or `C3 through C6`, as places in the spine."""
    runs: list[range] = []
    last = -9
    for at in places:
        word, is_next = (
            note.words[at],
            at == last + 1 and "," not in note.text[note.ends[last] : note.starts[at]],
        )
        if word.isdigit() and is_next:
            word = _SPINE[runs[-1][-1]][0] + word
        if _LEVEL.fullmatch(word) and (word := word.replace("d", "t")) in _SPINE:
            level = _SPINE.index(word)
            goes_on = is_next or (at == last + 2 and note.find("level_range", range(at - 1, at)))
            if goes_on and level > runs[-1].start:
                runs[-1] = range(runs[-1].start, level + 1)
            else:
                runs.append(range(level, level + 1))
            last = at
    return runs


def _spine(note: Note, draft: Draft) -> Iterator[str]:
    """A code for each region of the spine, and for a fusion by the number of its joints (B3.10a)."""
    scopes = ([draft.clause], [draft.statement], note.titles, note.diagnoses)
    runs = next(filter(None, ([x for own in scope for x in _levels(note, own)] for scope in scopes)), [])
    own = next(
        (x._fields[x.index(part)] for x in _SEGMENTS.values() if (part := part_of(draft.code)) in x), ""
    )
    if own in {"disc", "joint", "joints"}:
        upper = sorted({level for run in runs for level in run[:-1]})
        regions = Counter(_SPINE[x][0] + _SPINE[x + 1][0] for x in upper)
    else:
        # The nerve that leaves between two vertebrae is counted with the upper one.
        regions = Counter(_SPINE[level][0] * 2 for run in runs for level in run[:-1] or run)
    for region, count in regions.items():
        name = own if "joint" not in own else "joints" if count > 1 and draft.code[2] == "G" else "joint"
        if part := getattr(_SEGMENTS[region], name, ""):
            yield with_part(draft.code, part)


def _number(note: Note, scope: Iterable[range], groups: Iterable[str]) -> int:
    """The greatest number, up to four, that stands by a word of the groups."""
    found = [0]
    for word in (x for places in scope for group in groups for x in note.find(group, places)):
        near = range(max(word.start - 1, 0), min(word.stop + 2, len(note.words)))
        found += [min(n, 4) for n, name in enumerate(_NUMBERS, 1) if note.find(name, near)]
        before = [at for at in near if at < word.start or note.words[at - 1] == "x"]
        found += [
            min(int(x), 4)
            for at in before
            if (x := note.words[at]) in ["1", "2", "3", "4", "5", "6"] and _is_whole(note, at)
        ]
    return max(found)


def _is_whole(note: Note, at: int) -> bool:
    return not re.search(r"\d[.,/]$|#$", note.text[max(note.starts[at] - 2, 0) : note.starts[at]])


def _coronaries(note: Note, places: range) -> set[str]:
    return {note.written(x).lower() for x in note.find("coronary", places)}


def _bypasses(note: Note, draft: Draft) -> Iterator[str]:
    """Each kind of graft has its own code, for the number of arteries that it feeds (B3.6b, B3.6c)."""
    scope = [draft.statement, *note.titles]
    total, mammary = _number(note, scope, ["vessel"]), note.says("mammary", [*scope, *note.steps])
    veins = total - mammary if total else int(note.says("vein_graft", [*scope, *note.steps]))
    if not total and (fed := _coronaries(note, draft.statement)):
        veins = min(len(fed) - mammary, 4)
    yield from ["02100Z9"] * mammary + [f"021{veins - 1}09W"] * (veins > 0)


def _stents(note: Note, draft: Draft) -> Iterator[str]:
    """The device says how many there are (B4.4)."""
    devices = next(x for x in ("4567", "DEFG") if draft.code[DEVICE] in x)
    if count := _number(note, [draft.statement, *note.titles], ["stent", "drug_eluting"]):
        yield draft.code[:DEVICE] + devices[count - 1] + draft.code[DEVICE + 1 :]


def _arteries(note: Note, draft: Draft) -> Iterator[str]:
    """The body part says how many were treated (B4.4)."""
    named = _coronaries(note, range(draft.words.stop, draft.statement.stop))
    if (
        (draft.is_listed or draft.code[DEVICE] in "567EFG")
        and len(named) > 1
        and "(" not in note.written(draft.statement)
    ):
        yield with_part(draft.code, f"2{min(len(named), 4) - 1}")


def _teeth(note: Note, draft: Draft) -> Iterator[str]:
    numbers = {int(x) for at in draft.statement if len(x := note.words[at]) < 3 and x.isdecimal()}
    for part, teeth in (("W", _UPPER_TEETH), ("X", _LOWER_TEETH)):
        if count := len(numbers.intersection(teeth)):
            yield f"{draft.code[:PART]}{part}{draft.code[APPROACH:-1]}{'0' if count == 1 else '1'}"


def _count_at(note: Note, at: int) -> int:
    if len(word := note.words[at]) < 4 and word.isdecimal():
        return int(word)
    return next((n for n, name in enumerate(_NUMBERS, 1) if note.has_at(name, at)), 0)


def _ventilation(note: Note, draft: Draft) -> Iterator[str]:
    times = [
        (abs(x.start - draft.words.start), count * hours)
        for unit, hours in (("hours", 1), ("days", 24))
        for x in note.find(unit, draft.statement)
        if (count := _count_at(note, x.start - 1))
    ]
    if times:
        hours = min(times)[1]
        yield (
            draft.code[:APPROACH] + ("3" if hours < 24 else "4" if hours <= 96 else "5") + draft.code[DEVICE:]
        )


_COUNTS: list[tuple[str, Callable[[Note, Draft], Iterator[str]]]] = [
    ("0R.[1-9AB] 0S.[0-4] 0P.[34] 0Q.0 01.[18B] 00.[WXY]", _spine),
    ("021[0-3]", _bypasses),
    ("027[0-3].[4-7D-G]", _stents),
    ("0270", _arteries),
    ("0C.[WX]", _teeth),
    ("5A[01]9", _ventilation),
]
