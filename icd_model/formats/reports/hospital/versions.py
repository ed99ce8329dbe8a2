"""Which of a stay's notes stand, after their resends, addenda, replacements and cancellations.

>>> from icd_model.formats.reports.hospital.entries import Body
>>> first = Entry(action="add", note="1", body=Body("Gout."))
>>> second = Entry(action="replace", note="2", parent="1", body=Body("Septic arthritis."))
>>> [x.body.text for x in standing([second, first, first])]
['Septic arthritis.']
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from icd_model.formats.reports.hospital.entries import Entry

_RANKS = {"add": 0, "append": 1, "replace": 1, "cancel": 2}
"""The order of entries that have no times, or the same."""


def standing(entries: Sequence[Entry]) -> list[Entry]:
    """In order of date, and the same in whatever order they came. An addendum has the action `append`."""
    about_notes = [x for x in entries if x.action in _RANKS]
    series = {(x.sender, x.note): x.series for x in about_notes if x.series}
    versions = defaultdict(list)
    for entry in about_notes:
        versions[entry.sender, series.get((entry.sender, entry.note), entry.note)].append(entry)
    gone = {
        (x.sender, x.parent) for x in about_notes if x.action == "replace" and x.parent not in {"", *x.names}
    }
    live = []
    for own in versions.values():
        if not (left := _left(own)):
            gone.update((x.sender, name) for x in own for name in x.names)
        live += left
    live = [
        x
        for x in live
        if gone.isdisjoint((x.sender, name) for name in (*x.names, x.parent * (x.action == "append")))
    ]
    ordered = sorted(_with_addenda(live), key=lambda x: (x.date or datetime.min, x.action == "append"))
    # A note often comes twice, as a FHIR report and as a document.
    return list({x.body.text.strip(): x for x in reversed(ordered)}.values())[::-1]


def _left(versions: list[Entry]) -> list[Entry]:
    """Of one note. An order's number may cover several reports, which their titles tell apart."""
    is_timed = all(x.sent for x in versions)
    reports, addenda, seen = dict[str, Entry](), dict[str, Entry](), set[str]()
    newest = max(x.version for x in versions)

    def order(entry: Entry) -> tuple[int, datetime | None, int]:
        return entry.version or newest, entry.sent if is_timed else None, _RANKS[entry.action]

    versions = sorted(versions, key=order)
    # One that began as an addendum to another note stays one.
    parent = (
        versions[0].parent
        if versions[0].action == "append" and versions[0].parent != versions[0].note
        else ""
    )
    for entry in versions:
        if entry.action in {"add", "append"} and entry.body.text in seen:
            continue
        seen.add(entry.body.text)
        if entry.action in {"replace", "cancel"}:
            addenda.clear()
            if not reports.pop(entry.title, None):
                reports.clear()
        if entry.action == "append" and not parent:
            addenda[entry.body.text] = replace(entry, parent="")
        elif entry.action != "cancel":
            reports["" if parent else entry.title] = entry
    left = [*reports.values(), *addenda.values()]
    return [replace(x, action="append", parent=parent) for x in left] if parent else left


def _with_addenda(notes: list[Entry]) -> list[Entry]:
    """Some systems send an addendum alone, and others the whole note with it."""
    found = {at: x for at, x in enumerate(notes) if x.action != "append"}
    places = {(x.sender, name): at for at, x in found.items() for name in x.names}
    for at, addendum in enumerate(notes):
        if addendum.action != "append":
            continue
        place = places.get((addendum.sender, addendum.parent), places.get((addendum.sender, addendum.note)))
        if place is None:
            found[at] = addendum
        elif _holds(addendum, first := found[place]):
            found[place] = replace(first, body=addendum.body)
        elif not _holds(first, addendum):
            date = max(filter(None, (first.date, addendum.date)), default=None)
            found[at] = replace(addendum, kind=first.kind, date=date)
    return list(found.values())


def _holds(whole: Entry, part: Entry) -> bool:
    return f"\n{part.body.text}\n" in f"\n{whole.body.text}\n"
