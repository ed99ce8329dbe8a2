"""`demo`: the whole service, from nothing, on the bundled sample or on CodiEsp."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from textwrap import shorten
from typing import Annotated

import typer

from icd_app.cli.progress import printable, say
from icd_app.cli.service.datasets import run_ingestion
from icd_app.cli.service.display import print_table, who
from icd_app.cli.service.stack import PANEL, print_addresses, start_stack
from icd_app.cli.service.waiting import await_job, await_run
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Document
from icd_model.records.results import RankedCode, Result, cause_of

app = typer.Typer()

_DOCUMENTS_SHOWN = 2
_CODES_SHOWN = 8
_SUBJECTS = {System.CM: "diagnoses", System.PCS: "procedures", System.WHO: "causes"}


@dataclass(frozen=True)
class _Task:
    """Documents to code, and what their coders learn from."""

    name: str
    language: str
    train: Path
    uncoded: Path
    tables: dict[System, Path]
    dictionary: Path | None = None
    is_benchmark: bool = False
    """The documents have gold codes, which only measure, and which count negated findings too."""

    @property
    def dataset(self) -> str:
        return f"{self.name}-{'dev' if self.is_benchmark else 'uncoded'}"

    def coder(self, system: System) -> str:
        return f"{self.name}-{_SUBJECTS[system]}"


@app.command(rich_help_panel=PANEL)
def demo(
    codiesp: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The CodiEsp corpus: train/, dev/ and the code tables.")
    ] = None,
) -> None:
    """Start the service, train on a sample, code it through the workers, and leave it running."""
    from flows.launch import start_training

    tasks = [_codiesp(codiesp)] if codiesp else _samples()
    password = start_stack()
    try:
        runs = []
        for task in tasks:
            _set_up(task)
            runs += [start_training(task.coder(system), who()) for system in task.tables]
        for run in runs:
            say(await_run(run))
        jobs = [await_job(_submit(task)).id for task in tasks]
        for task, job in zip(tasks, jobs, strict=True):
            _show(job)
            if task.is_benchmark:
                _score(task, job)
        if not codiesp:
            print("\nThe sample is invented and model-labelled. It shows the service, not its accuracy.")
    finally:
        # The first password is shown only once, even if the demo fails.
        print()
        print_addresses(password)
    print("The service is still running. `icdflow down` stops it.")


def _samples() -> list[_Task]:
    from icd_model import sample

    reports = sample.reports()
    tables = {System.CM: reports.diagnoses, System.PCS: reports.procedures}
    tasks = [_Task("sample", reports.language, reports.train, reports.uncoded, tables)]
    for found in map(sample.certificates, sample.CERTIFICATE_LANGUAGES):
        name, table = f"sample-{found.language}", {System.WHO: found.table}
        tasks.append(_Task(name, found.language, found.train, found.uncoded, table, found.dictionary))
    return tasks


def _codiesp(folder: Path) -> _Task:
    def find(name: str) -> Path:
        if found := next(
            (path for pattern in (name, f"*/{name}") for path in sorted(folder.glob(pattern))), None
        ):
            return found
        raise UserError(
            f"{folder} has no {name}. Give the folder with CodiEsp's train, dev and two code tables."
        )

    train, dev = find("train"), find("dev")
    tables = {System.CM: find("codiesp-D_codes.tsv"), System.PCS: find("codiesp-P_codes.tsv")}
    return _Task("codiesp", "es", train, dev, tables, is_benchmark=True)


def _set_up(task: _Task) -> None:
    from icd_model.formats.terminology.code_tables import read_code_table
    from icd_model.formats.terminology.dictionaries import read_dictionary
    from icd_model.training.options import TrainOptions
    from icd_service.coders.registry import coder_named, create_coder
    from infra.database import transaction

    reading, train = ReadOptions(language=task.language), f"{task.name}-train"
    run_ingestion(str(task.train), train, reading)
    run_ingestion(str(task.uncoded), task.dataset, reading)
    for system, table in task.tables.items():
        with transaction() as session:
            if coder_named(session, task.coder(system)) is None:
                create_coder(
                    session,
                    task.coder(system),
                    TrainOptions(language=task.language),
                    read_code_table(str(table), system, reading),
                    read_dictionary(task.dictionary, reading) if task.dictionary else (),
                    train=train,
                    dev=task.dataset if task.is_benchmark else None,
                    context="ignore" if task.is_benchmark else "apply",
                )


def _submit(task: _Task) -> int:
    from icd_service.jobs.submission import Order, submit_dataset
    from infra.database import transaction

    with transaction() as session:
        return submit_dataset(session, task.dataset, Order([task.coder(x) for x in task.tables], who())).id


def _show(job: int) -> None:
    from icd_service.jobs.export import results_page
    from infra.database import transaction

    with transaction() as session:
        page = results_page(session, job, limit=_DOCUMENTS_SHOWN)
    for coded in page:
        print(f"\n{coded.document.id} (job {job})")
        print_table(_row(coded.document, code) for code in _best(coded.document, coded.results))
        if cause := cause_of(coded.results):
            print(printable(f"Underlying cause: {cause.code} {cause.description}. {cause.reason}."))


def _best(document: Document, results: Sequence[Result]) -> list[RankedCode]:
    if document.lines:
        return [code for result in results for code in result.codes if code.assigned]
    shown = [[code for code in result.codes if code.assigned] or result.codes[:1] for result in results]
    return [code for codes in shown for code in codes[:_CODES_SHOWN]]


def _row(document: Document, code: RankedCode) -> dict[str, object]:
    text = next((line.text for line in document.lines if line.number == code.line), document.text)
    return {
        **({"Line": code.line} if document.lines else {}),
        "Code": code.code,
        "Score": f"{code.score:.2f}",
        "Description": shorten(code.description, 50, placeholder="..."),
        "Evidence": "".join(shorten(text[x.start : x.end], 45, placeholder="...") for x in code.evidence[:1]),
    }


def _score(task: _Task, job: int) -> None:
    """From the results that the workers stored."""
    from icd_model.formats.detect import read_documents
    from icd_model.metrics.scores import score_results
    from icd_service.jobs.export import results_page
    from infra.database import transaction

    gold = {
        document.id: document
        for document in read_documents(task.uncoded, ReadOptions(language=task.language))
    }
    with transaction() as session:
        page = results_page(session, job, limit=len(gold))
    print(f"\nCodiEsp dev, {len(page)} cases, trained on train alone, context ignored; 95% intervals:")
    for position, system in enumerate(task.tables):
        scores = score_results(((gold[x.document.id], x.results[position]) for x in page), system)
        figures = (
            f"{name.upper()} {scores[name].value:.3f} ({scores[name].low:.3f} to {scores[name].high:.3f})"
            for name in ("map", "f1")
        )
        print(f"  {task.coder(system):<20}{'   '.join(figures)}")
