"""`train`, `predict` and `score`: the commands that need no server."""

from pathlib import Path
from typing import Annotated

import msgspec
import typer

import icd_model
from icd_app.cli import options as opt
from icd_app.cli.files_output import print_report, print_scores, scores_record
from icd_app.cli.progress import progress_bars, say, say_account
from icd_model.models.kinds import DEFAULT_KIND
from icd_model.records.readers import NO_READER, ReaderUsage
from icd_model.records.results import DEFAULT_TOP

app = typer.Typer()

_PANEL = "Files, with no server"


@app.command(rich_help_panel=_PANEL)
@opt.reading_options()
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
    guidelines: opt.Guidelines = None,
    practice: opt.Practice = "learned",
    no_underlying_cause: opt.NoUnderlyingCause = False,
    review_causes: opt.ReviewCauses = "",
    rules: opt.Rules = None,
    reader: opt.Reader = NO_READER,
    reader_batch: opt.ReaderBatch = None,
    model: opt.ModelKind = DEFAULT_KIND,
    dictionary: opt.Dictionary = None,
    index: opt.Index = None,
    conversions: opt.Conversions = None,
    code_filter: opt.Filter = "all",
    no_spans: opt.NoSpans = False,
    unlabelled: opt.Unlabelled = None,
    other_languages: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="CORPUS", help="Coded documents in another language, or translations. Repeatable."
        ),
    ] = None,
    seed: opt.Seed = 0,
    device: opt.Device = "auto",
    settings: opt.Settings = None,
    reading: opt.Group,
) -> None:
    """Train a model from coded documents, a dictionary, or a code table alone."""
    from icd_model.storage.artifact import check_destination

    check_destination(out)
    with progress_bars() as progress:
        trained = icd_model.train(
            *corpora or (),
            codes=codes,
            system=system,
            language=language,
            dictionary=dictionary,
            index=index or (),
            conversions=conversions,
            unlabelled=unlabelled,
            other_languages=other_languages or (),
            dev=dev,
            dev_years=dev_years,
            context=context,
            guidelines=guidelines or "inpatient",
            practice=practice,
            underlying_cause=not no_underlying_cause,
            review_causes=review_causes,
            rules=rules,
            reader=reader or NO_READER,
            reader_batch=reader_batch,
            model=model,
            filter=code_filter,
            spans=not no_spans,
            seed=seed,
            device=device,
            settings=opt.parse_settings(settings),
            progress=progress,
            **reading,
        )
    trained.save(out)
    summary = trained.training
    assert summary
    say_account(summary.account)
    for notice in summary.notices:
        say(notice)
    print_report(trained.manifest, out, summary.documents, summary.terms)
    if summary.dev_scores:
        print_scores(summary.dev_scores, f"On dev, with --context {context}")
        if trained.manifest.filter in {"and", "or"}:
            print(f"The filter {trained.manifest.filter!r} saw dev's labels, which flatters these scores.")


@app.command(rich_help_panel=_PANEL)
@opt.reading_options(without=("primary_cause_column", "labels"))
@opt.writing_options
def predict(
    models: Annotated[
        list[Path],
        typer.Argument(
            metavar="MODEL...", help="The folder that train wrote. Give two for diagnoses and procedures."
        ),
    ],
    source: Annotated[Path, typer.Argument(metavar="INPUT", help="A file, a folder or a zip.")],
    out: opt.OutFile,
    *,
    writing: opt.Group,
    top: opt.Top = DEFAULT_TOP,
    context: opt.Context = "apply",
    guidelines: opt.Guidelines = None,
    recode: opt.Recode = False,
    rules: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Your own rules, which overrule the model. One file a model."),
    ] = None,
    reader: opt.Reader = None,
    reader_batch: opt.ReaderBatch = None,
    threads: Annotated[int | None, typer.Option(min=1, help="The most cores to use. All by default.")] = None,
    device: opt.Device = "auto",
    reading: opt.Group,
) -> None:
    """Code documents with a trained model, or with several together."""
    from icd_model.models.devices import limit_threads
    from icd_model.storage.artifact import read_manifest
    from icd_model.text.context.cues import missing_cues_notice

    if threads:
        limit_threads(threads)
    usage = ReaderUsage()
    with progress_bars() as progress:
        account = icd_model.predict(
            models,
            source,
            out,
            top=top,
            context=context,
            guidelines=guidelines,
            device=device,
            threads=threads,
            recode=recode,
            rules=rules,
            reader=reader,
            reader_batch=reader_batch,
            reader_usage=usage,
            progress=progress,
            **reading,
            **writing,
        )
    if context == "apply" and (notice := missing_cues_notice(read_manifest(models[0]).language)):
        say(notice)
    say_account(account)
    if usage != ReaderUsage():
        say(f"The reader: {usage}")
    count = account.documents
    say(f"Coded {count:,} {'document' if count == 1 else 'documents'} into {out}.")


@app.command(rich_help_panel=_PANEL)
@opt.reading_options()
def score(
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="A coded corpus, or its labels alone.")],
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A file that predict or export wrote.")],
    system: opt.SystemName = None,
    as_json: opt.Json = False,
    *,
    language: opt.OptionalLanguage = None,
    reading: opt.Group,
) -> None:
    """Score a run against gold: MAP, precision, recall and F1, with 95% intervals."""
    scores = icd_model.score(gold, run, system=system, language=language, **reading)
    gold_account = scores.account
    if (
        gold_account.not_understood
        or gold_account.left_out
        or gold_account.sheets_unused
        or gold_account.files_unused
    ):
        say_account(gold_account)
    if scores.missing_from_run:
        say(f"The run lacks {scores.missing_from_run:,} gold documents: missed in recall, left out of MAP.")
    if scores.missing_from_gold:
        say(
            f"The gold lacks {scores.missing_from_gold:,} of the run's documents: their codes count as wrong."
        )
    if scores.came_with_lines:
        say(
            f"{scores.came_with_lines:,} of the run's codes came with their lines. "
            "To score a model's own, predict with --recode."
        )
    if as_json:
        print(msgspec.json.encode(scores_record(scores)).decode())
    else:
        print_scores(scores.metrics, f"{scores.documents:,} documents, scored per {scores.unit}")


@app.command("compile", rich_help_panel=_PANEL)
def compile_now() -> None:
    """Compile the fast loops for this machine now, so that no later command waits for that."""
    from icd_model.sample.compiling import compile_loops

    compile_loops()
