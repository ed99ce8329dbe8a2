"""`coder create`, `coder edit`, `retrain`, `evaluate` and `schedule`."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer

from icd_app.cli import options as opt
from icd_app.cli.progress import say, say_account
from icd_app.cli.service.display import CoderName, Timezone, Wait, print_table, who
from icd_app.cli.service.rules import rule
from icd_app.cli.service.waiting import await_run, await_schedules
from icd_model.formats.input_account import InputAccount
from icd_model.models.kinds import DEFAULT_KIND
from icd_model.records.calibration import DEFAULT_PRECISION
from icd_model.records.readers import NO_READER

PANEL = "Coders"

app = typer.Typer()
coder_app = typer.Typer(
    help="Set up a coder: a code table, a language, a kind of model and its data.", no_args_is_help=True
)
coder_app.command()(rule)
app.add_typer(coder_app, name="coder", rich_help_panel=PANEL)

Train = Annotated[str | None, typer.Option(metavar="DATASET", help="Coded documents to learn from.")]
Dev = Annotated[
    str | None, typer.Option(metavar="DATASET", help="To judge on. By default, a fifth of --train.")
]
TargetPrecision = Annotated[
    float, typer.Option(help="How sure a code must be to come pre-accepted, and a document to skip review.")
]
AuditShare = Annotated[float, typer.Option(help="The share of documents drawn for a blind review.")]
Promotion = Annotated[
    Literal["automatic", "manual"], typer.Option(help="With manual, every new version waits for `promote`.")
]
Spans = Annotated[
    bool,
    typer.Option(
        "--spans/--no-spans", help="Whether to learn from the codes' evidence too.", rich_help_panel="Model"
    ),
]
UnderlyingCause = Annotated[
    bool,
    typer.Option(
        "--underlying-cause/--no-underlying-cause", help="Whether to select it.", rich_help_panel="Model"
    ),
]
Without = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PART", help="Take away train, dev, unlabelled, dictionary, index, conversions or a setting."
    ),
]


def _optional(name: str, **options: object) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """The command gets a dictionary of those that were given."""
    return opt.option_group(name, {key: (kind, None) for key, kind in options.items()})


@coder_app.command()
@opt.reading_options(only=["encoding"])
def create(
    name: str,
    *,
    codes: opt.Codes,
    train: Train = None,
    dev: Dev = None,
    system: opt.SystemName = None,
    language: opt.OptionalLanguage = None,
    context: opt.Context = "apply",
    guidelines: opt.Guidelines = None,
    practice: opt.Practice = "learned",
    target_precision: TargetPrecision = DEFAULT_PRECISION,
    audit_share: AuditShare = 0.05,
    promotion: Promotion = "automatic",
    no_underlying_cause: opt.NoUnderlyingCause = False,
    review_causes: opt.ReviewCauses = "",
    rules: opt.Rules = None,
    reader: opt.Reader = None,
    model: opt.ModelKind = DEFAULT_KIND,
    dictionary: opt.Dictionary = None,
    index: opt.Index = None,
    conversions: opt.Conversions = None,
    code_filter: opt.Filter = "all",
    no_spans: opt.NoSpans = False,
    unlabelled: opt.Unlabelled = None,
    seed: opt.Seed = 0,
    device: opt.Device = "auto",
    settings: opt.Settings = None,
    reading: opt.Group,
) -> None:
    """Create a coder. `retrain` then makes its first model, and it is evaluated every night."""
    from icd_model.formats.rule_tables import read_rules
    from icd_service.coders.editing import Edit, set_up_coder
    from icd_service.coders.rules import add_rules
    from icd_service.review.acceptance import set_policy
    from infra.database import transaction

    options = {
        "language": language,
        "model": model,
        "filter": code_filter,
        "spans": not no_spans,
        "seed": seed,
        "device": device,
        "guidelines": guidelines or "inpatient",
        "practice": practice,
        "underlying_cause": not no_underlying_cause,
        "review_causes": review_causes,
        "reader": reader or NO_READER,
    }
    given = Edit(
        codes=codes,
        system=system,
        index=index or (),
        conversions=conversions,
        dictionary=dictionary,
        train=train,
        dev=dev,
        unlabelled=unlabelled,
        context=context,
        options=options,
        settings=opt.parse_settings(settings),
        **reading,
    )
    account = InputAccount()
    with transaction() as session:
        coder = set_up_coder(session, name, given, account)
        set_policy(coder, target_precision, audit_share)
        coder.promotion = promotion
        if rules:
            own = read_rules(rules, coder.system, coder.options.language)
            add_rules(session, coder, own, who(), f"From {rules.name}.")
    await_schedules()
    say_account(account)
    say(f"Created the coder {name}. Train its first model with `icdflow retrain {name} --wait`.")


@coder_app.command()
@opt.reading_options(only=["encoding"])
@_optional(
    "options",
    language=opt.OptionalLanguage,
    guidelines=opt.Guidelines,
    practice=opt.Practice,
    model=opt.ModelKind,
    filter=opt.Filter,
    spans=Spans,
    underlying_cause=UnderlyingCause,
    review_causes=opt.ReviewCauses,
    reader=opt.Reader,
    seed=opt.Seed,
    device=opt.Device,
)
@_optional("policy", target_precision=TargetPrecision, audit_share=AuditShare, promotion=Promotion)
@_optional(
    "parts",
    codes=opt.Codes,
    system=opt.SystemName,
    train=Train,
    dev=Dev,
    context=opt.Context,
    dictionary=opt.Dictionary,
    index=opt.Index,
    conversions=opt.Conversions,
    unlabelled=opt.Unlabelled,
    without=Without,
)
def edit(
    name: CoderName,
    *,
    parts: opt.Group,
    policy: opt.Group,
    options: opt.Group,
    settings: opt.Settings = None,
    reading: opt.Group,
) -> None:
    """Change a coder under the same name, or show it. The live version stays until a new one replaces it."""
    from icd_service.coders.editing import Edit, edit_coder
    from icd_service.coders.registry import find_coder
    from icd_service.deletion.periods import leaving_warnings
    from icd_service.overview import setup_of
    from icd_service.review.acceptance import set_policy
    from infra.database import transaction

    account, needs_training = InputAccount(), parts or options or settings
    with transaction() as session:
        coder = find_coder(session, name)
        warnings = leaving_warnings(session, coder)
        if needs_training:
            changes = Edit(options=options, settings=opt.parse_settings(settings), **parts, **reading)
            edit_coder(session, coder, changes, account)
        set_policy(
            coder,
            policy.get("target_precision", coder.target_precision),
            policy.get("audit_share", coder.audit_share),
        )
        coder.promotion = policy.get("promotion", coder.promotion)
        setup = setup_of(session, coder)
    say_account(account)
    print_table({"Option": option, "Value": value} for option, value in setup.items())
    for dataset, warning in warnings.items():
        if dataset not in coder.dataset_ids:
            say(warning)
    if needs_training:
        say(f"The next version of {name} is made like this. Train it with `icdflow retrain {name} --wait`.")


@app.command(rich_help_panel=PANEL)
def retrain(
    coder: CoderName,
    wait: Wait = False,
    force: Annotated[bool, typer.Option("--force", help="Train even if nothing has changed.")] = False,
    purge: Annotated[
        bool,
        typer.Option("--purge", help="Replace and delete the versions that learned from removed documents."),
    ] = False,
) -> None:
    """Train a new version, which goes live if it is no worse than the live one."""
    from flows.launch import run_url, start_training
    from icd_service.coders.registry import find_coder
    from icd_service.coders.versions import versions_of
    from icd_service.evaluation.tables import comparison_rows, metric_rows
    from infra.database import transaction

    run = start_training(coder, who(), force, purge)
    if not wait:
        print(f"Started {run_url(run)}")
        return
    print(await_run(run))
    with transaction() as session:
        made = [x for x in versions_of(session, find_coder(session, coder)) if x.flow_run_id == run]
    print_table(metric_rows({f"Held out from version {x.number}": x.measurement for x in made}))
    for version in made:
        if reader := version.manifest.reader or version.manifest.teaching:
            say(str(reader))
        if notice := version.manifest.practice.notice:
            say(notice)
        print_table(row for row in comparison_rows(version.comparison) if row["Live"] != row["New"])


@app.command(rich_help_panel=PANEL)
def evaluate(coder: CoderName, wait: Wait = False) -> None:
    """Score the live model on its dev set and on new labels. With --wait, a real drop is an error."""
    from flows.launch import run_url, start_evaluation
    from icd_service.coders.registry import find_coder
    from icd_service.evaluation.findings import TITLES
    from icd_service.evaluation.history import evaluations_of
    from icd_service.evaluation.tables import metric_rows
    from infra.database import transaction

    run = start_evaluation(coder)
    if not wait:
        print(f"Started {run_url(run)}")
        return
    try:
        print(await_run(run))
    finally:
        with transaction() as session:
            made = [x for x, _ in evaluations_of(session, find_coder(session, coder)) if x.flow_run_id == run]
        print_table(metric_rows({TITLES[x.subset]: x.measurement for x in made}))


@app.command(rich_help_panel=PANEL)
def schedule(
    coder: CoderName,
    retrain: Annotated[str | None, typer.Option(metavar="CRON", help="When to retrain, or off.")] = None,
    evaluate: Annotated[str | None, typer.Option(metavar="CRON", help="When to evaluate, or off.")] = None,
    timezone: Timezone = None,
) -> None:
    """Show or change when a coder is retrained and evaluated."""
    from icd_service.coders.registry import set_schedule
    from icd_service.timetables import OFF, when_next
    from infra.database import transaction

    with transaction() as session:
        found = set_schedule(session, coder, retrain, evaluate, timezone)
    if retrain or evaluate or timezone:
        await_schedules()
    crons = {"Retrain": found.retrain_cron, "Evaluate": found.evaluate_cron}
    print_table(
        [{"Coder": coder, **{x: cron or OFF for x, cron in crons.items()}, "Time zone": found.timezone}]
    )
    for action, cron in crons.items():
        if cron:
            say(f"{action} next: {when_next(cron, found.timezone)}.")
