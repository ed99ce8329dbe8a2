"""Rows grouped by id on disk, so that they may come in any order and memory stays flat."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Self

import msgspec

from icd_model.errors import UserError


class Spill[Row]:
    """SQLite's nameless database is a private file, unlinked at once, that a crash cannot leave behind."""

    def __init__(self, row_type: type[Row]) -> None:
        self._decode = msgspec.msgpack.Decoder(row_type).decode
        # A web server may resume a reader on another thread.
        self._database = sqlite3.connect("", check_same_thread=False)
        self._database.executescript(
            "PRAGMA page_size = 65536; PRAGMA journal_mode = OFF; CREATE TABLE rows (id TEXT, row BLOB);"
            "CREATE INDEX by_id ON rows (id); CREATE TABLE ids (id TEXT UNIQUE);"
        )
        self._count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._database.close()

    def __len__(self) -> int:
        return self._count

    def extend(self, rows: Iterable[tuple[str, Row]]) -> None:
        encode = msgspec.msgpack.Encoder().encode
        encoded = ((key, encode(row)) for key, row in rows)
        try:
            self._count += self._database.executemany("INSERT INTO rows VALUES (?, ?)", encoded).rowcount
        except sqlite3.OperationalError as error:
            raise UserError(f"Cannot write temporary data: {error}. Free space, or set TMPDIR.") from None

    def get(self, key: str) -> list[Row]:
        found = self._database.execute("SELECT row FROM rows WHERE id = ? ORDER BY rowid", (key,))
        return [self._decode(row) for (row,) in found]

    def last(self, key: str) -> Row | None:
        found = self._database.execute("SELECT row FROM rows WHERE id = ? ORDER BY rowid DESC", (key,))
        return next((self._decode(row) for (row,) in found), None)

    def take(self, key: str) -> list[Row]:
        """Removes an id's rows, so that those left at the end are the ones that nothing claimed."""
        if not self._count:
            return []
        found = self._database.execute(
            "DELETE FROM rows WHERE id = ? RETURNING rowid, row", (key,)
        ).fetchall()
        self._count -= len(found)
        return [self._decode(row) for _, row in sorted(found)]

    def repeated(self) -> Iterator[list[Row]]:
        """The rows of each id that has several."""
        for (key,) in self._database.execute("SELECT id FROM rows GROUP BY id HAVING count(*) > 1"):
            yield self.get(key)

    def groups(self) -> Iterator[tuple[str, list[Row]]]:
        """Each id with its rows, in order of first appearance."""
        self._database.execute("INSERT OR IGNORE INTO ids SELECT id FROM rows ORDER BY rowid")
        rows = self._database.execute(
            "SELECT ids.id, row FROM ids CROSS JOIN rows ON rows.id = ids.id ORDER BY ids.rowid, rows.rowid"
        )
        for key, group in groupby(rows, itemgetter(0)):
            yield key, [self._decode(row) for _, row in group]
