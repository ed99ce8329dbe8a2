"""A coder's documents, each with the part that it plays: to train, to tune or to judge."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import batched
from uuid import UUID

import msgspec
from msgspec.structs import replace
from sqlmodel import Session, col, select

from icd_model.labels import serves
from icd_model.records.documents import Document
from icd_model.records.readers import NO_READER
from icd_service.coders.corrections import Relabeller, corrections_in
from icd_service.coders.reviewed import latest_reviews, reviewed_documents
from infra.database import copy_rows, run_sql
from infra.tables.coders import Coder, ModelVersion, Part, Split, VersionDocument
from infra.tables.datasets import StoredDocument

HELD_OUT_ONE_IN = 5
"""For a coder with no dev dataset."""

_TUNED_ON_DEV = {"attention", "seq2seq", "or", "and"}
_UNDATED = datetime.min.replace(tzinfo=UTC)
"""For a certificate whose only label is its underlying cause."""
_MARKS = (StoredDocument.dataset_id, StoredDocument.name, StoredDocument.likeness)

type Mark = UUID | tuple[int, str]
"""A document is recognised by its words, and by its id in its dataset when those change."""


class Member(msgspec.Struct, frozen=True):
    row: int
    document: Document
    marks: tuple[Mark, Mark]
    part: Part
    labelled_at: datetime | None = None
    """None for a review."""


class Corpus(msgspec.Struct, frozen=True):
    """Not a dataclass, which Prefect would walk through document by document."""

    members: list[Member]
    """The labelled documents."""
    unlabelled: list[Member]
    newly_split: dict[int, Part]

    def documents(self, part: Part) -> list[Document]:
        return [member.document for member in self.members if member.part is part]

    def by_row(self) -> dict[int, Document]:
        return {member.row: member.document for member in (*self.members, *self.unlabelled)}

    def makers(self) -> list[Member]:
        """All that a model made now would owe something to."""
        return [*(member for member in self.members if member.part is not Part.JUDGE), *self.unlabelled]

    def judges(self, excluded: Iterable[Mark]) -> list[Member]:
        barred = set(excluded)
        return [x for x in self.members if x.part is Part.JUDGE and barred.isdisjoint(x.marks)]


def gather(session: Session, coder: Coder) -> Corpus:
    splitter = _Splitter(session, coder)
    # The audits judge, and so must not shape what is learned.
    relabeller = Relabeller(corrections_in(latest_reviews(session, coder.id, audit=False)), coder.system)
    members: dict[int, Member] = {}
    unlabelled = [_member(row, Part.TRAIN) for row in _current(session, coder.unlabelled_dataset_id)]
    for dataset in (coder.train_dataset_id, coder.dev_dataset_id):
        for row in _current(session, dataset):
            if (member := _member(row, splitter.proposal(row))).document.is_coded:
                document = (
                    relabeller.corrected(member.document, row.labelled_at)
                    if row.labelled_at
                    else member.document
                )
                members[row.id] = splitter.settle(replace(member, document=document))
            elif dataset == coder.train_dataset_id:
                unlabelled.append(_member(row, Part.TRAIN))
    for audit in (False, True):
        for member in map(splitter.settle, _reviewed(session, coder, audit)):
            # An ordinary review starts from the live model's answers, and so may never judge.
            if audit or member.part is Part.TRAIN:
                members[member.row] = member
    labelled = _latest_of_each(members.values())
    known = {mark for member in labelled for mark in member.marks}
    unlabelled = [
        replace(x, document=replace(x.document, labels=None, primary_cause=None))
        for x in unlabelled
        if known.isdisjoint(x.marks)
    ]
    return Corpus(labelled, unlabelled, splitter.new)


def record_splits(session: Session, coder: Coder, corpus: Corpus) -> None:
    rows = ((coder.id, row, part.value) for row, part in corpus.newly_split.items())
    copy_rows(session, "split (coder_id, document_id, part)", ["int8", "int8", "varchar"], rows)


def fingerprint(coder: Coder, corpus: Corpus) -> str:
    """Changes when, and only when, the model would be made from something else."""
    digest = hashlib.sha256(msgspec.json.encode([coder.options, coder.vocabulary]))
    # Those that judge also set a reader's thresholds.
    judges = corpus.judges(()) if coder.options.reader != NO_READER else []
    for member in (*corpus.makers(), *judges):
        document = member.document
        labels = document.labels and tuple(x for x in document.labels if serves(x, coder.system))
        digest.update(msgspec.json.encode([member.part, replace(document, labels=labels)]))
    return digest.hexdigest()


def marks_of_makers(session: Session, version: ModelVersion) -> set[Mark]:
    rows = session.exec(select(*_MARKS).join(VersionDocument).where(VersionDocument.version_id == version.id))
    return {mark for dataset, name, likeness in rows for mark in (likeness, (dataset, name))}


class _Splitter:
    """Gives a document the part that it, a copy or an earlier revision already has."""

    def __init__(self, session: Session, coder: Coder) -> None:
        self._coder = coder
        self._by_row: dict[int, Part] = {}
        self._by_mark: dict[Mark, Part] = {}
        self.new: dict[int, Part] = {}
        query = select(Split, *_MARKS).join(StoredDocument).where(Split.coder_id == coder.id)
        is_tuned = False
        for split, dataset, name, likeness in session.exec(query.order_by(col(Split.document_id).desc())):
            self._by_row[split.document_id] = self._by_mark[likeness] = self._by_mark[dataset, name] = (
                split.part
            )
            is_tuned |= split.part is Part.TUNE and dataset == coder.dev_dataset_id
        # Dev documents that arrive after a version has been tuned are left to judge, or none ever could.
        trained = run_sql(session, "SELECT 1 FROM model_version WHERE coder_id = :id", id=coder.id).first()
        tunes = not (trained and is_tuned) and not _TUNED_ON_DEV.isdisjoint(
            {coder.options.model, coder.options.filter}
        )
        self._dev_part = Part.TUNE if tunes else Part.JUDGE

    def proposal(self, row: StoredDocument) -> Part:
        if row.dataset_id == self._coder.dev_dataset_id:
            return self._dev_part
        held_out = self._coder.dev_dataset_id is None and row.likeness.int % HELD_OUT_ONE_IN == 0
        return Part.JUDGE if held_out else Part.TRAIN

    def settle(self, member: Member) -> Member:
        if member.row not in self._by_row:
            earlier = (self._by_mark[mark] for mark in member.marks if mark in self._by_mark)
            part = self.new[member.row] = self._by_row[member.row] = next(earlier, member.part)
            for mark in member.marks:
                self._by_mark.setdefault(mark, part)
        return replace(member, part=self._by_row[member.row])


def _current(session: Session, dataset_id: int | None) -> Sequence[StoredDocument]:
    query = select(StoredDocument).where(StoredDocument.dataset_id == dataset_id, StoredDocument.current)
    return session.exec(query.order_by(col(StoredDocument.place))).all() if dataset_id else ()


def _member(row: StoredDocument, part: Part) -> Member:
    marks = row.likeness, (row.dataset_id, row.name)
    return Member(row.id, replace(row.content, labels=row.labels), marks, part, row.labelled_at or _UNDATED)


def _reviewed(session: Session, coder: Coder, audit: bool) -> Iterator[Member]:
    for page in batched(list(reviewed_documents(session, coder.id, audit)), 1000):
        query = select(StoredDocument.id, *_MARKS).where(col(StoredDocument.id).in_([row for row, _ in page]))
        marks = {row: (likeness, (dataset, name)) for row, dataset, name, likeness in session.exec(query)}
        yield from (
            Member(row, document, marks[row], Part.JUDGE if audit else Part.TRAIN) for row, document in page
        )


def _latest_of_each(members: Iterable[Member]) -> list[Member]:
    """A review replaces the labels of the document's copies and other revisions."""
    members = list(members)
    reviewed = {mark: x.row for x in members if x.labelled_at is None for mark in x.marks}
    return [x for x in members if all(reviewed.get(mark, x.row) == x.row for mark in x.marks)]
