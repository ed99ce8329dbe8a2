"""`coder rule`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from icd_app.cli import options as opt
from icd_app.cli.progress import say
from icd_app.cli.service.display import CoderName, local_time, print_table, who
from icd_model.errors import UserError
from icd_model.records.local_rules import LocalRule, rule_from


def rule(
    name: CoderName,
    *,
    term: Annotated[str, typer.Option(metavar="WORDS", help="A wording, with --code or --ignore.")] = "",
    code: Annotated[
        str, typer.Option("--code", metavar="CODE", help="The code that --term always gives.")
    ] = "",
    ignore: Annotated[bool, typer.Option("--ignore", help="--term gives no code.")] = False,
    never: Annotated[str, typer.Option(metavar="CODE", help="Never give this code, or any below it.")] = "",
    replace: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Give NEW for OLD.")
    ] = None,
    rules: opt.Rules = None,
    withdraw: Annotated[int | None, typer.Option(metavar="NUMBER", help="End a rule.")] = None,
    why: Annotated[str, typer.Option("--why", "--reason", help="The reason, for the record.")] = "",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rules as a CSV for --rules.")
    ] = None,
) -> None:
    """Overrule a coder from its next job on, with no retraining. Alone, it lists and proposes rules."""
    from icd_model.formats.rule_tables import read_rules, write_rules
    from icd_service.coders.registry import find_coder
    from icd_service.coders.rules import add_rules, rules_at, withdraw_rule
    from infra.database import transaction

    if sum(map(bool, (code, ignore, replace))) > 1:
        raise UserError("Give just one of --code, --ignore and --replace.")
    old, new = replace or ("", "ignore" if ignore else code)
    with transaction() as session:
        coder = find_coder(session, name)
        given = read_rules(rules, coder.system, coder.options.language) if rules else []
        if term or new or never:
            given.append(rule_from(coder.system, "The rule", term, new, never, old))
        ended = None if withdraw is None else withdraw_rule(session, coder, withdraw, who(), why)
        added = add_rules(session, coder, given, who(), why) if given else []
        if out:
            write_rules(rules_at(session, coder.id), out, coder.options.language)
    if ended:
        say(f"Withdrew {ended.reason}.")
    for each in added:
        say(f"Added {each.reason}.")
    if given or ended:
        say(f"It holds from the next job of {name} on." if added or ended else f"{name} has that already.")
    elif out:
        say(f"Wrote the rules of {name} to {out}.")
    else:
        _show(name)


def _show(name: str) -> None:
    from icd_service.coders.corrections import proposals
    from icd_service.coders.registry import find_coder
    from icd_service.coders.rules import changes_of, rules_at
    from infra.database import transaction

    with transaction() as session:
        coder = find_coder(session, name)
        changes, standing, proposed = (
            changes_of(session, coder.id),
            rules_at(session, coder.id),
            proposals(session, coder),
        )
    print_table(
        {
            "Number": x.number,
            "Rule": f"withdraw rule {x.rule.number}" if x.withdraws else x.rule,
            "Stands": "" if x.withdraws else "yes" if x.rule in standing else "no",
            "When": local_time(x.created_at),
            "Who": x.who,
            "Why": x.why,
        }
        for x in changes
    )
    if not changes:
        say(f"{name} has no rules.")
    if proposed:
        print("\nProposed, since reviewers keep making these corrections:")
    print_table(
        {
            "Reviews": f"{x.times} of {x.of}",
            "To add it": shlex.join(["icdflow", "coder", "rule", name, *_options(x.rule)]),
        }
        for x in proposed
    )


def _options(rule: LocalRule) -> list[str]:
    return {
        "term": ["--term", rule.words, "--code", rule.code],
        "ignore": ["--term", rule.words, "--ignore"],
        "never": ["--never", rule.old],
        "replace": ["--replace", rule.old, rule.code],
    }[rule.action]
