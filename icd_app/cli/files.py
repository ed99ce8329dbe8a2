"""`train`, `predict` and `score`: the commands that need no server."""

from itertools import chain
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from icd_app.cli import options as opt
from icd_app.cli.files_output import print_report, print_scores, scores_record
from icd_app.cli.progress import counted, progress_bars, say
from icd_model.errors import UserError
from icd_model.formats.export.options import ExportOptions, Format, Rows, format_for
from icd_model.formats.options import ReadOptions
from icd_model.models.kinds import DEFAULT_KIND
from icd_model.results import DEFAULT_TOP

app = typer.Typer()

_PANEL = "Files, with no server"


@app.command(rich_help_panel=_PANEL)
def train(
    corpora: Annotated[
        list[Path] | None, typer.Argument(metavar="[CORPUS]...", help="Coded documents, if there are any.")
    ] = None,
    *,
    codes: opt.Codes,
    system: opt.SystemName = None,
    language: opt.OptionalLanguage = None,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The folder to write.")],
    dev: Annotated[Path | None, typer.Option(metavar="CORPUS", help="Coded documents to score on.")] = None,
    dev_years: Annotated[
        str | None,
        typer.Option(metavar="YEARS", help="Hold these years out as dev; with --dev, keep only them."),
    ] = None,
    context: opt.Context = "apply",
    model: opt.ModelKind = DEFAULT_KIND,
    dictionary: opt.Dictionary = None,
    code_filter: opt.Filter = "all",
    no_spans: opt.NoSpans = False,
    unlabelled: opt.Unlabelled = None,
    seed: opt.Seed = 0,
    device: opt.Device = "auto",
    settings: opt.Settings = None,
    encoding: opt.Encoding = None,
    id_column: opt.IdColumn = None,
    text_column: opt.TextColumn = None,
    codes_column: opt.CodesColumn = None,
    primary_cause_column: opt.PrimaryCauseColumn = None,
    sheet: opt.Sheet = None,
    labels: opt.Labels = None,
    years: opt.Years = None,
) -> None:
    """Train a model from coded documents, a dictionary, or a code table alone."""
    from icd_model.artifact import check_destination, save_model
    from icd_model.coding import Predictor
    from icd_model.formats.splits import read_split, read_unlabelled
    from icd_model.formats.terminology.code_tables import language_of, read_code_table, system_of
    from icd_model.formats.terminology.dictionaries import read_dictionary
    from icd_model.metrics.scores import score_results
    from icd_model.rules.checks.notices import training_notices
    from icd_model.training import TrainOptions, check_options, train_model

    system, language = system_of(codes, system), language_of(codes, language)
    training = TrainOptions(
        language=language,
        model=model,
        filter=code_filter,
        spans=not no_spans,
        seed=seed,
        device=device,
        settings=opt.parse_settings(settings),
    )
    reading = ReadOptions(
        language=language,
        encoding=encoding,
        id_column=id_column,
        text_column=text_column,
        codes_column=codes_column,
        primary_cause_column=primary_cause_column,
        sheet=sheet,
        labels=labels,
        years=years,
    )
    check_destination(out)
    documents, held_out = read_split(corpora or [], dev, dev_years, reading)
    terms = read_dictionary(dictionary, reading) if dictionary else []
    texts = read_unlabelled(unlabelled, reading) if unlabelled else []
    code_set = read_code_table(codes, system, reading)
    check_options(training, has_dev=bool(held_out))
    with progress_bars() as progress:
        trained = save_model(
            train_model(training, code_set, documents, held_out, terms, texts, progress), out
        )
        coded = counted(
            Predictor(trained).stream(held_out, context=context), "Scoring dev", progress, len(held_out)
        )
        metrics = score_results(coded, system) if held_out else None
    for notice in training_notices(code_set, language, documents, terms):
        say(notice)
    if uncoded := sum(document.labels is None for document in documents):
        say(f"{uncoded:,} documents have no codes, and served only as unlabelled text.")
    print_report(trained.manifest, out, len(documents) - uncoded, len(terms))
    if metrics:
        print_scores(metrics, f"On dev, with --context {context}")
        if code_filter in {"and", "or"}:
            print(f"The filter {code_filter!r} looked at dev's labels, so these scores are flattered.")


@app.command(rich_help_panel=_PANEL)
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="The folder that train wrote.")],
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, a folder or a zip.")],
    out: opt.OutFile,
    out_format: opt.FormatName = None,
    rows: opt.RowsName = Rows.CODE,
    assigned_only: opt.AssignedOnly = False,
    delimiter: opt.Delimiter = None,
    top: opt.Top = DEFAULT_TOP,
    context: opt.Context = "apply",
    threads: Annotated[int | None, typer.Option(min=1, help="The most CPU threads to use.")] = None,
    device: opt.Device = "auto",
    encoding: opt.Encoding = None,
    id_column: opt.IdColumn = None,
    text_column: opt.TextColumn = None,
    codes_column: opt.CodesColumn = None,
    sheet: opt.Sheet = None,
    years: opt.Years = None,
) -> None:
    """Code documents with a trained model."""
    from icd_model.artifact import load_model, read_manifest
    from icd_model.coding import Predictor
    from icd_model.context.cues import missing_cues_notice
    from icd_model.formats.detect import read_documents
    from icd_model.formats.export.writers import write_results
    from icd_model.models.devices import limit_threads

    manifest = read_manifest(model)
    writing = ExportOptions(
        format=format_for(out, out_format),
        rows=rows,
        assigned_only=assigned_only,
        dotted=manifest.dotted,
        language=manifest.language,
        delimiter=delimiter,
    )
    _check_apart(out, writing, source, model)
    reading = ReadOptions(
        language=manifest.language,
        encoding=encoding,
        id_column=id_column,
        text_column=text_column,
        codes_column=codes_column,
        sheet=sheet,
        years=years,
        ignore_labels=True,
    )
    documents = read_documents(source, reading)
    first = next(documents)  # Most mistakes in the input show here, before the wait for the model.
    if threads:
        limit_threads(threads)
    results = Predictor(load_model(model, device)).stream(chain([first], documents), top, context)
    with progress_bars() as progress:
        coded = ((document, [result]) for document, result in counted(results, "Coding", progress))
        count = write_results(coded, out, writing)
    if context == "apply" and (notice := missing_cues_notice(manifest.language)):
        say(notice)
    say(f"Coded {count:,} {'document' if count == 1 else 'documents'} into {out}.")


@app.command(rich_help_panel=_PANEL)
def score(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="A coded corpus, or its labels alone.")],
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A file that predict or export wrote.")],
    system: opt.SystemName = None,
    as_json: opt.Json = False,
    language: opt.OptionalLanguage = None,
    encoding: opt.Encoding = None,
    id_column: opt.IdColumn = None,
    text_column: opt.TextColumn = None,
    codes_column: opt.CodesColumn = None,
    primary_cause_column: opt.PrimaryCauseColumn = None,
    sheet: opt.Sheet = None,
    labels: opt.Labels = None,
    years: opt.Years = None,
) -> None:
    """Score a run against gold: MAP, precision, recall and F1, with 95% intervals."""
    from icd_model.metrics.runs import score_run

    reading = ReadOptions(
        language=language,
        encoding=encoding,
        id_column=id_column,
        text_column=text_column,
        codes_column=codes_column,
        primary_cause_column=primary_cause_column,
        sheet=sheet,
        labels=labels,
        years=years,
    )
    scores = score_run(gold, run, system, reading)
    if scores.missing_from_run:
        say(f"The run lacks {scores.missing_from_run:,} gold documents: missed in recall, left out of MAP.")
    if scores.missing_from_gold:
        say(
            f"The gold lacks {scores.missing_from_gold:,} of the run's documents: their codes count as wrong."
        )
    if as_json:
        print(msgspec.json.encode(scores_record(scores)).decode())
    else:
        print_scores(scores.metrics, f"{scores.documents:,} documents, scored per {scores.unit}")


def _check_apart(out: Path, writing: ExportOptions, source: Path, model: Path) -> None:
    """A run replaces an earlier run, but never changes what it is made from."""
    if out.exists() and source.exists() and out.samefile(source):
        raise UserError(f"{out} is the input. Give --out another name.")
    # The readers know our own three formats from gold. The others are gold's own layouts.
    folders = [model] if writing.format in {Format.JSONL, Format.CSV, Format.XLSX} else [model, source]
    for folder in folders:
        if out.resolve().is_relative_to(folder.resolve()):
            raise UserError(f"{out} would be taken for a part of {folder}. Write it outside that folder.")
