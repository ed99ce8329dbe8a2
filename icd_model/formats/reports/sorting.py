"""Which of an input's tables are reports, which are labels, and which can be passed over."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, chain, islice

from msgspec.structs import replace

from icd_model.errors import Option, UserError
from icd_model.formats.columns.prose import is_sentence
from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.spill import Spill
from icd_model.formats.io.tables import Table
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import Problems
from icd_model.formats.reports.columns import has_text, options_for, text_columns
from icd_model.formats.reports.contents import Contents, may_hold_documents
from icd_model.formats.reports.labels import (
    NO_DOCUMENT,
    attach_labels,
    ids_meant_by,
    is_export,
    is_label_table,
    label_contents,
    labelled_ids,
)
from icd_model.formats.reports.notes import distinct
from icd_model.formats.reports.tables import read_reports
from icd_model.records.documents import Document

type Stored = Callable[[Sequence[str]], Iterable[Document]]
"""Gives the documents that a dataset has under any of these ids."""

_AT_ONCE = 500


@dataclass(frozen=True)
class Sorter:
    """A table is labels only if its ids are those of documents. Prose in any other is coded or refused."""

    labels: list[Table]
    """Those that the user gave as labels."""
    options: ReadOptions
    account: InputAccount
    stored: Stored | None = None
    """It is asked only before the first document is given."""

    def labelled(self, documents: Iterable[Document]) -> Iterator[Document]:
        """For an input with no tables of its own."""
        return self.read({"a document": documents}, [])

    def read(
        self, sources: Mapping[str, Iterable[Document]], tables: Sequence[Table], takes_reports: bool = True
    ) -> Iterator[Document]:
        """The documents of the sources, each named for a message, and of the tables, with their labels."""
        reports, coded = self._by_columns(tables, bool(sources))
        if not (sources or reports):
            reports = self._main(coded) if coded else list(tables[:1])
        doubtful = [table for table, contents in coded.items() if contents.worded and table not in reports]
        with Spill(Document) as others, Spill(bool) as ids, Spill(Document) as earlier:
            if doubtful or (self.stored and (self.labels or coded.keys() - reports)):
                others.extend((document.id, document) for document in _joined(sources))
                sources = {"a file or a record": _all(others)} if sources else {}
                ids.extend((key, True) for key in self._ids(_all(others), reports))
                reports += [x for x in doubtful if self._is_of_reports(x, coded[x], reports, ids)]
            if reports and not takes_reports:
                raise UserError(f"{reports[0].name} has words that are no certificate's. Give it apart.")
            labels = self._labels(tables, reports, coded)
            earlier.extend((x.id, x) for table in labels for x in self._stored(table, ids))
            if in_order := [table for table in tables if table in reports]:
                # With labels apart, the column that the user named is theirs.
                options = replace(self.options, codes_column=None) if labels else self.options
                sources = {**sources, "a row of a table": read_reports(in_order, options, self.account)}
            documents = chain(_joined(sources), (own[0] for _, own in earlier.groups()))
            yield from attach_labels(documents, labels, self.options) if labels else documents

    def _ids(self, documents: Iterable[Document], reports: Sequence[Table]) -> Iterator[str]:
        options = replace(self.options, codes_column=None, ignore_labels=True)
        rows = read_reports([table.unaccounted() for table in reports], options, InputAccount())
        for document in chain(documents, rows):
            yield from {document.id, document.id.removeprefix(options.id_prefix)}

    def _by_columns(
        self, tables: Sequence[Table], has_others: bool
    ) -> tuple[list[Table], dict[Table, Contents]]:
        """The tables that are surely of reports, and those with ids and codes, which may be either."""
        fresh = [table for table in tables if not is_export(table)] or ([] if has_others else list(tables))
        reports = [table for table in fresh if has_text(table, options_for(table, fresh, self.options))]
        rest = [table for table in fresh if table not in reports]
        coded = {x: label_contents(x) for x in rest if is_label_table(x, self.options)}
        unclear = [table for table in rest if table not in coded]
        if not (has_others or reports or self.options.text_column):
            # With nothing clearer, a table of descriptions and codes is of reports, as are any of its layout.
            worded = [table for table in unclear if text_columns(table, self.options)]
            is_alone = not any(contents.worded for contents in coded.values())
            reports = [table for table in worded if table.keys == worded[0].keys and is_alone]
        if refused := next((x for x in unclear if x not in reports and may_hold_documents(x)), None):
            if not (has_others or reports) and not any(x.worded for x in coded.values()):
                return [refused], {}  # Reading it says what it lacks.
            remedy = ("take it out",) if refused.delimiter else ("choose the sheets with ", Option("sheet"))
            raise UserError(
                f"{refused.name} has words, but no known columns of ids and text. "
                "Give it a header row such as id,text, or ",
                *remedy,
                ".",
            )
        return reports, coded

    def _main(self, coded: Mapping[Table, Contents]) -> list[Table]:
        """Of tables that all have ids and codes, the one with the reports, unless a dataset has those."""

        def likeness(table: Table) -> tuple[bool, bool, bool]:
            return coded[table].reads_like_reports, not coded[table].is_about_codes, coded[table].worded > 0

        contents = coded[main := max(coded, key=likeness)]
        if contents.reads_like_reports or not contents.is_about_codes:
            return [main]
        with Spill(bool) as no_ids:
            known = list(islice(self._stored(main, no_ids), _AT_ONCE))
        # The descriptions may be all the text there is, and this their next version.
        if known and (not contents.worded or 2 * sum(is_sentence(x.text) for x in known) > len(known)):
            return []
        if not (contents.worded or text_columns(main, self.options)):
            raise UserError(
                f"{main.name} has ids and codes, but no known text column. Name that with ",
                Option("text_column"),
                ". Labels go beside their reports, or into the dataset that has those.",
            )
        return [main]

    def _is_of_reports(
        self, table: Table, contents: Contents, reports: list[Table], ids: Spill[bool]
    ) -> bool:
        if contents.reads_like_reports or any(table.keys == other.keys for other in reports):
            return True
        with Spill(bool) as in_dataset, Problems() as problems:
            if contents.is_about_codes:
                in_dataset.extend((document.id, True) for document in self._stored(table, ids))

            def is_known(key: str) -> bool:
                return any(ids.get(own) or in_dataset.get(own) for own in ids_meant_by(key))

            if not contents.is_about_codes and not any(
                is_known(x) for x, _ in labelled_ids(table, self.options)
            ):
                return True
            for key, where in labelled_ids(table, self.options):
                if not is_known(key):
                    problems.add(where, f"{NO_DOCUMENT} If the rows are reports, head their words `text`.")
        return False

    def _labels(
        self, tables: Sequence[Table], reports: list[Table], coded: Mapping[Table, Contents]
    ) -> list[Table]:
        """Also enters in the account the tables that are neither reports nor labels to be read."""
        labels = list(self.labels)
        for table in tables:
            if table in reports:
                continue
            if table not in coded:
                table.set_aside("an earlier export" if is_export(table) else "neither documents nor labels")
            elif self.options.ignore_labels:
                table.set_aside("labels")
            else:
                labels.append(table)
                if coded[table].phrases and not coded[table].is_about_codes:
                    self.account.leave_out("tables' words, taken for descriptions of their codes", table.name)
        return labels

    def _stored(self, table: Table, ids: Spill[bool]) -> Iterator[Document]:
        """The dataset's documents that the table names, and that the input does not have."""
        if self.stored:
            meant = (ids_meant_by(key) for key, _ in labelled_ids(table, self.options))
            wanted = (key for own in meant if not any(map(ids.get, own)) for key in own)
            for some in batched(wanted, _AT_ONCE):
                yield from self.stored(some)


def _joined(sources: Mapping[str, Iterable[Document]]) -> Iterator[Document]:
    placed = ((f"{kind} (number {n})", x) for kind, own in sources.items() for n, x in enumerate(own, 1))
    return distinct(placed) if len(sources) > 1 else chain(*sources.values())


def _all(spill: Spill[Document]) -> Iterator[Document]:
    for _, documents in spill.groups():
        yield from documents
