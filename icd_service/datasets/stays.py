"""What a dataset keeps of the messages that made its stays, so that later ones can act on them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Self

from msgspec.json import encode
from sqlmodel import Session, col, select

from icd_model.formats.io.spill import Spill
from icd_model.formats.reports.hospital.entries import Entry
from icd_model.formats.reports.hospital.filing import keys_of
from icd_service.datasets.registry import lock_dataset
from infra.database import copy_rows, run_sql
from infra.tables.datasets import Dataset, StoredDocument, StoredStay

_AT_ONCE = 2000


class Ledger:
    """The history of one dataset, for one input."""

    def __init__(self, session: Session, dataset: str) -> None:
        self._session, self._dataset, self.is_fed = session, dataset, False
        self._stored, self._fed, self._entries = Spill(bool), Spill(bool), Spill(list[Entry])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        for spill in (self._stored, self._fed, self._entries):
            spill.__exit__()

    def entries(self, keys: Iterable[str]) -> Iterator[Entry]:
        self.is_fed = True
        # Two messages for one stay take turns from here, so that neither is lost.
        lock_dataset(self._session, self._dataset)
        stays = select(StoredStay.document_id, StoredDocument.name).join(StoredDocument).join(Dataset)
        for some in batched(keys, _AT_ONCE):
            sought = col(StoredStay.keys).bool_op("&&")(list(set(some)))
            query = stays.where(Dataset.name == self._dataset, sought).order_by(col(StoredStay.document_id))
            for row, name in self._session.exec(query).all():
                if self._stored.last(name) is None:
                    own = select(col(StoredStay.entries)).where(StoredStay.document_id == row)
                    self._stored.extend([(name, True)])
                    yield from self._session.exec(own).one()

    def keep(self, name: str, entries: Sequence[Entry]) -> None:
        self._entries.extend([(name, list(entries))])
        self._fed.extend([(name, any(x.body.text for x in entries))])

    def has_notes(self, name: str) -> bool | None:
        """Whether any of its messages has one. None for a document that no message of the input is about."""
        return self._fed.last(name) if self.is_fed else None

    def has(self, name: str) -> bool:
        return self.has_notes(name) is not None

    def save(self) -> None:
        """Once the merge has `placed` the documents."""
        if not len(self._entries):
            return
        rows = (
            (name, sorted({y for x in entries for y in keys_of(x)}), encode(entries), self.has_notes(name))
            for name, [entries] in self._entries.groups()
        )
        run_sql(
            self._session,
            "CREATE TEMPORARY TABLE fed (name text, keys varchar[], entries json, has_notes bool)",
        )
        copy_rows(self._session, "fed", ["text", "varchar[]", "bytea", "bool"], rows)
        run_sql(
            self._session,
            """
            INSERT INTO stay (document_id, keys, entries, has_notes, awaits_job)
            SELECT id, keys, entries, has_notes, same IS NOT TRUE
            FROM fed JOIN incoming USING (name) JOIN placed USING (position)
            ON CONFLICT (document_id)
            DO UPDATE SET keys = excluded.keys, entries = excluded.entries, has_notes = excluded.has_notes
            """,
        )
        run_sql(self._session, "DROP TABLE fed")
