"""`models`, `promote` and `rollback`."""

from pathlib import Path
from typing import Annotated

import typer

from icd_app.cli import options as opt
from icd_app.cli.progress import say
from icd_app.cli.service.coders import PANEL
from icd_app.cli.service.display import CoderName, local_time, print_json, print_table, who
from icd_model.errors import UserError

app = typer.Typer()

Why = Annotated[str, typer.Option("--why", "--reason", help="The reason, for the record.")]


@app.command(rich_help_panel=PANEL)
def models(coder: CoderName, as_json: opt.Json = False) -> None:
    """List a coder's versions, and who made each live, when and why."""
    from icd_service.coders.judging import CAUSE
    from icd_service.coders.registry import find_coder
    from icd_service.coders.upgrades import upgrade_notice
    from icd_service.coders.versions import promotions_of, versions_of
    from icd_service.evaluation.tables import figure_of
    from infra.database import transaction

    with transaction() as session:
        found = find_coder(session, coder)
        versions, promotions = versions_of(session, found), promotions_of(session, found)
        notice = upgrade_notice(session, found, next((x for x in versions if x.live), None))
    if as_json:
        fields = (
            "live",
            "created_at",
            "trained_on",
            "fingerprint",
            "prefix",
            "verdict",
            "measurement",
            "awaits_judges",
            "holds_removed",
            "comparison",
        )
        listed = [
            {
                "version": x.number,
                "model": x.manifest.name,
                "edition": x.manifest.edition,
                "made_with": x.manifest.made_with or None,
                **{f: getattr(x, f) for f in fields},
            }
            for x in versions
        ]
        history = [
            {"version": n, "action": x.action, "who": x.who, "when": x.created_at, "why": x.why}
            for x, n in promotions
        ]
        print_json({"versions": listed, "history": history, "upgrade_notice": notice})
        return
    if not versions:
        say(f"{coder} has no model yet. Run `icdflow retrain {coder} --wait`.")
        return
    selects = any(figure_of(version.measurement, CAUSE) for version in versions)
    print_table(
        {
            "Version": f"{version.number} live" if version.live else version.number,
            "Model": version.manifest.name,
            "Edition": version.manifest.edition,
            "Trained": local_time(version.created_at),
            "Made with": version.manifest.made_with or "an earlier release",
            "Documents": f"{version.trained_on:,}",
            "MAP": figure_of(version.measurement, "map"),
            "F1": figure_of(version.measurement, "f1"),
            **({"Underlying cause": figure_of(version.measurement, CAUSE)} if selects else {}),
            "Verdict": version.verdict,
        }
        for version in versions
    )
    if notice:
        print(f"\n{notice}")
    if holding := [str(version.number) for version in versions if version.holds_removed]:
        print(f"\nLearned from documents since removed, until `retrain --purge`: {', '.join(holding)}.")
    print()
    print_table(
        {
            "When": local_time(x.created_at),
            "Action": x.action,
            "Version": number,
            "Who": x.who,
            "Why": x.why,
        }
        for x, number in promotions
    )


@app.command(rich_help_panel=PANEL)
def promote(coder: CoderName, version: int, why: Why = "Chosen by hand.") -> None:
    """Make a version live. Running jobs keep the version that they began with."""
    from icd_service.coders import versions
    from icd_service.coders.registry import find_coder
    from icd_service.coders.upgrades import upgrade_notice
    from infra.database import transaction

    with transaction() as session:
        found = find_coder(session, coder)
        notice = upgrade_notice(session, found, versions.promote(session, found, version, who(), why))
    print(f"Version {version} of {coder} is live.")
    if notice:
        say(notice)


@app.command(rich_help_panel=PANEL)
def rollback(coder: CoderName, why: Why = "Rolled back by hand.") -> None:
    """Go back to the version that was live before this one."""
    from icd_service.coders import versions
    from icd_service.coders.registry import find_coder
    from icd_service.coders.upgrades import upgrade_notice
    from infra.database import transaction

    with transaction() as session:
        found = find_coder(session, coder)
        version = versions.rollback(session, found, who(), why)
        notice = upgrade_notice(session, found, version)
    print(f"Version {version.number} of {coder} is live again.")
    if notice:
        say(notice)


@app.command(rich_help_panel=PANEL)
def download(
    coder: CoderName,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="A new folder.")],
    version: Annotated[int | None, typer.Option(help="By default, the live one.")] = None,
) -> None:
    """Copy a version into a folder that `predict` can use."""
    from icd_service.coders.registry import find_coder
    from icd_service.coders.versions import find_version, live_versions
    from infra.database import transaction
    from infra.store import bucket

    if out.exists():
        raise UserError(f"{out} exists already. Give --out a new folder.")
    with transaction() as session:
        found = find_coder(session, coder)
        chosen = (
            live_versions(session, [coder])[0] if version is None else find_version(session, found, version)
        )
    bucket().check()
    out.mkdir(mode=0o700, parents=True)
    bucket().download_folder(chosen.prefix, out)
    say(f"Wrote {chosen.manifest.name} to {out}. It may hold patients' phrases.")
