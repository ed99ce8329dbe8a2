"""Merges the temporary table `incoming` into a dataset's documents."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

import msgspec
from msgspec.structs import replace
from sqlmodel import Session

from icd_model.errors import Option
from icd_model.records.documents import Document, Label
from icd_service.datasets.continuing import Messages, continued, has_other_guidelines
from icd_service.datasets.revisions import is_other_document, revised
from icd_service.datasets.stays import Ledger
from icd_service.errors import Conflict
from infra.database import copy_rows, run_sql
from infra.tables.datasets import Dataset

COLUMNS = "position int, name text, content json, digest uuid, likeness uuid, weight int, labels json"
TYPES = ["int4", "text", "bytea", "uuid", "uuid", "int4", "bytea"]

_LINE_WEIGHT = 300
"""What a report, or a certificate's line, costs to code and store beyond its characters."""
_LARGE = 1000
_AT_ONCE = 500
_SHOWN = 5
_decode_document = msgspec.json.Decoder(Document).decode
_decode_labels = msgspec.json.Decoder(tuple[Label, ...] | None).decode


class Row(NamedTuple):
    """In the order of COLUMNS."""

    position: int
    name: str
    content: bytes
    digest: UUID
    likeness: UUID
    weight: int
    labels: bytes | None


class Corrections(NamedTuple):
    """Which stored documents an input may give another text."""

    any: bool = False
    of_source: int | None = None
    ledger: Ledger | None = None
    """It knows the stays that the input's messages go on with."""


class Merged(NamedTuple):
    added: int
    changed: int
    relabelled: int
    withdrawn: int = 0


def row_of(position: int, document: Document) -> Row:
    content = msgspec.json.encode(replace(document, labels=None))
    labels = None if document.labels is None else msgspec.json.encode(document.labels)
    weight = len(document.text) + _LINE_WEIGHT * (len(document.lines) or 1)
    return Row(position, document.id, content, _digest(content), likeness(document), weight, labels)


def likeness(document: Document) -> UUID:
    """A report is known by its words. Many certificates share theirs, so they are known by id as well."""
    words = " ".join(filter(None, map(str.strip, document.text.split("\n"))))
    if "  " in words or not words.isprintable():  # Parting every word takes twice as long as this.
        words = " ".join(words.split())
    return _digest(f"{document.id}\n{words}".encode() if document.lines else words.encode())


def merge(session: Session, dataset: Dataset, count: int, name: str, corrections: Corrections) -> Merged:
    """Leaves each incoming document's row in the temporary table `placed`."""
    run_sql(session, "SET LOCAL default_statistics_target = 20")  # For the temporary tables alone.
    # Told how wide the contents are, Postgres streams them past a join, and does not hash them on disk.
    run_sql(session, "ANALYZE incoming (position, content)")
    if count > _LARGE:
        # Statistics know nothing of a dataset that has just grown, and a nested loop over it is quadratic.
        run_sql(session, "SET LOCAL enable_nestloop = off")
    known = run_sql(
        session,
        """
        CREATE TEMPORARY TABLE known AS SELECT i.position, d.id, d.current, true AS same,
            CASE WHEN d.current THEN d.place END AS place,
            d.digest <> i.digest OR (i.labels IS NOT NULL AND d.labels::text IS DISTINCT FROM i.labels::text)
                AS differs
        FROM incoming i JOIN document d ON d.name = i.name AND d.dataset_id = :dataset
            AND (d.current OR EXISTS (SELECT FROM stay WHERE document_id = d.id))
        """,
        dataset=dataset.id,
    ).rowcount
    run_sql(session, "ANALYZE known")
    changed, relabelled = _revise(session, dataset, name, corrections) if known else (0, 0)
    run_sql(
        session,
        """
        CREATE TEMPORARY TABLE placed AS
        SELECT position, CASE WHEN same THEN id ELSE nextval('document_id_seq') END AS id, place, same
        FROM incoming LEFT JOIN known USING (position) ORDER BY position
        """,
    )
    run_sql(session, "ANALYZE placed")
    run_sql(session, "RESET default_statistics_target")
    run_sql(
        session,
        """
        INSERT INTO document
            (id, dataset_id, name, place, current, content, digest, likeness, weight, labels, labelled_at)
        SELECT p.id, :dataset, name, coalesce(p.place, :end + position), true, content, digest, likeness,
            weight, labels, CASE WHEN labels IS NOT NULL THEN now() END
        FROM incoming JOIN placed p USING (position) WHERE p.same IS NOT TRUE
        """,
        dataset=dataset.id,
        end=_end_of(session, dataset),
    )
    if count > _LARGE:
        run_sql(session, "ANALYZE (SKIP_LOCKED) document (id, dataset_id, current)")
    merged = Merged(count - known, changed, relabelled)
    if corrections.ledger and (changed or corrections.ledger.is_fed):
        merged = _settle_stays(session, corrections.ledger, relabelled)
    run_sql(session, "DROP TABLE known")
    return merged


def _settle_stays(session: Session, ledger: Ledger, relabelled: int) -> Merged:
    """Its messages follow a stay to its new revision, which is current only if it has a note."""
    run_sql(
        session,
        """
        UPDATE stay SET document_id = p.id, awaits_job = true FROM known k JOIN placed p USING (position)
        WHERE stay.document_id = k.id AND NOT k.same
        """,
    )
    ledger.save()
    run_sql(
        session,
        """
        UPDATE document d SET current = false FROM placed p JOIN stay ON stay.document_id = p.id
        WHERE d.id = p.id AND d.current AND d.likeness = :no_text
        """,
        no_text=likeness(Document("", "")),
    )
    added, changed, withdrawn = run_sql(
        session,
        """
        SELECT count(*) FILTER (WHERE d.current AND k.current IS NOT TRUE),
            count(*) FILTER (WHERE d.current AND k.current),
            count(*) FILTER (WHERE NOT d.current AND k.current)
        FROM placed p JOIN document d USING (id) LEFT JOIN known k USING (position) WHERE p.same IS NOT TRUE
        """,
    ).one()
    return Merged(added, changed, relabelled, withdrawn)


def _revise(session: Session, dataset: Dataset, name: str, corrections: Corrections) -> tuple[int, int]:
    """A document with the same text is updated in its row, so that it keeps its reviews."""
    run_sql(session, f"CREATE TEMPORARY TABLE revised ({COLUMNS}, same bool)")
    changed, relabelled, refused = 0, 0, list[int]()
    for page in _differing(session, corrections.of_source):
        rows = []
        for position, stored, given, is_own, had_notes in page:
            has_notes = corrections.ledger.has_notes(given.id) if corrections.ledger else None
            later = continued(stored, given, Messages(had_notes, has_notes), corrections.any or is_own)
            other = is_other_document(stored, given := later or given)
            other |= later is not None and has_notes is not None and has_other_guidelines(stored, given)
            new = revised(stored, given, corrections.any)
            if other and not (corrections.any or is_own or later):
                refused.append(position + 1)
            elif new != stored:
                changed, relabelled = (
                    changed + other,
                    relabelled + (not other and new.labels != stored.labels),
                )
                rows.append((*row_of(position, new), not other))
        copy_rows(session, "revised", [*TYPES, "bool"], rows)
    if refused:
        first = ", ".join(map(str, refused[:_SHOWN])) + ", ..." * (len(refused) > _SHOWN)
        raise Conflict(
            f"{name}: the dataset {dataset.name} holds other documents under {len(refused):,} of its ids "
            f"(those of its documents {first}). If these are corrections, ingest it with ",
            Option("update"),
            ". If they are other patients, give them other ids or another dataset.",
        )
    for statement in (
        "ANALYZE revised (position, same)",
        """
        UPDATE document d SET content = r.content, digest = r.digest, labels = r.labels,
            labelled_at =
                CASE WHEN d.labels::text IS DISTINCT FROM r.labels::text THEN now() ELSE labelled_at END
        FROM revised r JOIN known k USING (position) WHERE d.id = k.id AND r.same
        """,
        "UPDATE known k SET same = false FROM revised r WHERE r.position = k.position AND NOT r.same",
        "UPDATE document d SET current = false FROM known k WHERE d.id = k.id AND NOT k.same",
        """
        UPDATE incoming i
        SET content = r.content, digest = r.digest, likeness = r.likeness, weight = r.weight,
            labels = r.labels
        FROM revised r WHERE r.position = i.position AND NOT r.same
        """,
        "DROP TABLE revised",
    ):
        run_sql(session, statement)
    return changed, relabelled


def _differing(
    session: Session, source: int | None
) -> Iterator[list[tuple[int, Document, Document, bool, bool]]]:
    """Pages of each position, its stored and its given document, and two flags.

    They say whether `source` had the document, and whether messages gave it a note.
    """
    run_sql(
        session,
        """
        DECLARE differing CURSOR FOR
        SELECT k.position, d.content::text, d.labels::text, i.content::text, i.labels::text,
            d.id IN (SELECT document_id FROM source_document WHERE source_id = CAST(:source AS bigint)),
            EXISTS (SELECT FROM stay WHERE document_id = d.id AND has_notes)
        FROM known k JOIN incoming i USING (position) JOIN document d ON d.id = k.id
        WHERE k.differs ORDER BY k.position
        """,
        source=source,
    )
    while page := run_sql(session, f"FETCH {_AT_ONCE} FROM differing").all():
        yield [(row[0], _document(*row[1:3]), _document(*row[3:5]), row[5], row[6]) for row in page]
    run_sql(session, "CLOSE differing")


def _document(content: str, labels: str | None) -> Document:
    return replace(_decode_document(content), labels=_decode_labels(labels or "null"))


def _digest(content: bytes) -> UUID:
    return UUID(bytes=hashlib.sha256(content).digest()[:16])


def _end_of(session: Session, dataset: Dataset) -> int:
    """A place after every document's, those that are being replaced included."""
    end: int = run_sql(
        session,
        """
        SELECT 1 + greatest(-1, (SELECT max(place) FROM known),
            (SELECT max(place) FROM document WHERE dataset_id = :dataset AND current))
        """,
        dataset=dataset.id,
    ).scalar_one()
    return end
