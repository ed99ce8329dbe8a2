"""Measures a language model as the reader, and as the teacher of the ordinary model.

Usage: python -m benchmarks.language_model DATA NAME [ROW ...] [--batch DIR]

NAME is served at ICDFLOW_READER_URL. With --batch, it exits with 3 until DIR has every answer. Tokens are
counted with GPT-2's tokeniser, so that the figure does not depend on the server.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from tokenizers import Tokenizer

import icd_model
from benchmarks import procedures
from benchmarks.reading import Labelled, dictated, figures, in_table, read_labelled, show_reports
from icd_model import Document, Model, RequestsWaiting, Result
from icd_model.api.readers import after_trial, asker_of
from icd_model.reading.llm.asking import Asker
from icd_model.reading.llm.completions import Body, Completer, Reply
from icd_model.records.stays import Stay
from icd_model.storage.readers import with_reader


class Counting:
    """Keeps what is sent and written, beyond the instructions."""

    def __init__(self, inner: Completer) -> None:
        self._inner, self.at_once, self.texts = inner, inner.at_once, list[str]()

    def complete(self, body: Body) -> Reply:
        reply = self._inner.complete(body)
        self.texts.append(f"{body['messages'][-1]['content']}\n{reply.content}")
        return reply


class Run:
    def __init__(self, data: Path, name: str, batch: Path | None) -> None:
        self.data, self.name, self.batch = data, name, batch
        asker = asker_of(True, batch)
        assert asker
        self.asker, self._tokeniser = asker, Tokenizer.from_pretrained("openai-community/gpt2")

    @cached_property
    def english(self) -> Model:
        return icd_model.train(codes="icd10cm")

    def half(self) -> list[Labelled]:
        """Those that `findings.tsv` has."""
        lines = (self.data / "reports" / "findings.tsv").read_text(encoding="utf-8").splitlines()
        names = {x.partition("\t")[0] for x in lines}
        return [x for x in read_labelled(self.data / "reports" / "dev.jsonl") if x.id in names]

    def show(
        self,
        title: str,
        model: Model,
        reports: Sequence[Labelled],
        measure: Callable[[Sequence[Labelled], Sequence[Result]], dict[str, float]] = figures,
    ) -> None:
        documents = [
            Document(
                x.id, x.text, stay=Stay(patient_class="outpatient" if x.kind == "visit" else "inpatient")
            )
            for x in reports
        ]
        read, counting = (
            after_trial(with_reader(model.trained, self.name), self.asker),
            Counting(self.asker.completer),
        )
        results = Model(read).predictor.with_asker(Asker(lambda: counting)).code(documents)
        if any(x.reader and x.reader.failed for x in results) and self.asker.is_waiting:
            return
        found = measure(reports, results) | {
            "requests a report": len(counting.texts) / len(reports),
            "tokens over the reports' own": self._tokens(counting.texts)
            / self._tokens([x.text for x in reports]),
        }
        print(f"{title} ({len(reports)}). {read.manifest.reader}")
        for name, own in (("built in", measure(reports, model.code(documents))), (self.name, found)):
            print(f"  {name}: {', '.join(f'{key} {value:.3f}' for key, value in own.items())}")

    def _tokens(self, texts: list[str]) -> int:
        return sum(map(len, self._tokeniser.encode_batch(texts)))


def development(run: Run) -> None:
    run.show("A quarter of the reports for development", run.english, dictated(run.data)[::4])


def reports(run: Run) -> None:
    run.show("Half of the dictated reports", run.english, run.half())


def operations(run: Run) -> None:
    model = icd_model.train(codes=run.data / "official" / "cms_2026_pr.zip")
    run.show("Their procedures", model, procedures.scored(run.half()), procedures.figures)


def visits(run: Run) -> None:
    path = run.data / "visits" / "dev.jsonl"
    notes = [Labelled(x.id, x.codes, x.text, kind="visit") for x in read_labelled(path)]
    run.show("Visits, coded by experts", run.english, notes, lambda _, x: {"f1": icd_model.score(path, x).f1})


def spanish(run: Run) -> None:
    model = icd_model.train(codes=run.data / "codiesp" / "codiesp-D_codes.tsv", system="cm", language="es")
    run.show(
        "Spanish discharges", model, in_table(read_labelled(run.data / "reports" / "altas.jsonl"), model)
    )


def taught(run: Run) -> None:
    unlabelled, dev = (
        run.data / "reports" / "unlabelled.jsonl",
        read_labelled(run.data / "reports" / "dev.jsonl"),
    )
    model = icd_model.train(codes="icd10cm", unlabelled=unlabelled, reader=run.name, reader_batch=run.batch)
    show_reports("All dictated reports, untrained", run.english, dev)
    show_reports("The same, taught", model, dev)


ROWS: dict[str, Callable[[Run], None]] = {
    x.__name__: x for x in (development, reports, operations, visits, spanish, taught)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("name")
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; all by default")
    parser.add_argument("--batch", type=Path)
    arguments = parser.parse_args()
    own_run = Run(arguments.data, arguments.name, arguments.batch)
    try:
        for row in arguments.rows or ROWS:
            if row == "taught":
                own_run.asker.settle()
            ROWS[row](own_run)
        own_run.asker.settle()
    except RequestsWaiting as waiting:
        print(waiting, file=sys.stderr)
        sys.exit(3)
