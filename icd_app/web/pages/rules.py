"""A coder's own rules, and those that reviewers' corrections propose."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile

from icd_app.web.fields import Field, Number
from icd_app.web.gate import SIGNED_IN_ADMIN, Database, Who
from icd_app.web.pages.coders import Named
from icd_app.web.rendering import go_to_coder, render
from icd_app.web.transfers import received
from icd_model.codes.spelling import parse_code
from icd_model.errors import UserError
from icd_model.formats.rule_tables import read_rules
from icd_model.records.local_rules import Action, rule_from
from icd_service.coders.corrections import proposals
from icd_service.coders.rules import add_rules, changes_of, rules_at, withdraw_rule
from icd_service.errors import NotFound, about
from infra.settings import scratch

router = APIRouter(prefix="/coders/{coder_name}/rules", dependencies=SIGNED_IN_ADMIN)

_SAVED = "/rules?saved=true"


@router.get("")
def show(request: Request, session: Database, coder: Named) -> Response:
    return render(
        request,
        "rules",
        coder=coder,
        changes=changes_of(session, coder.id)[::-1],
        standing={rule.number for rule in rules_at(session, coder.id)},
        proposed=proposals(session, coder),
    )


@router.post("")
def add(
    session: Database,
    coder: Named,
    who: Who,
    kind: Annotated[Action, Form()],
    words: Field = "",
    old: Field = "",
    code: Field = "",
    why: Field = "",
) -> Response:
    parts = {
        "term": {"words": words, "code": code},
        "ignore": {"words": words},
        "never": {"old": old},
        "replace": {"old": old, "code": code},
    }[kind]
    for field, given in parts.items():
        with about(field):
            if not given:
                raise UserError("This kind of rule needs this filled in.")
            if field != "words" and not parse_code(given, coder.system):
                raise UserError("That is not a code of this coder's system. Correct it.")
    with about(next(iter(parts))):
        rule = rule_from(
            coder.system,
            "The rule",
            term=parts.get("words", ""),
            code="ignore" if kind == "ignore" else parts.get("code", ""),
            never=old * (kind == "never"),
            replace=old * (kind == "replace"),
        )
    with about(list(parts)[-1]):
        add_rules(session, coder, [rule], who, why)
    return go_to_coder(coder.name, _SAVED)


@router.post("/file")
def add_from_file(session: Database, coder: Named, who: Who, file: UploadFile) -> Response:
    with scratch() as folder, about("file"):
        path = received(file, folder)
        add_rules(
            session, coder, read_rules(path, coder.system, coder.options.language), who, f"From {path.name}."
        )
    return go_to_coder(coder.name, _SAVED)


@router.post("/withdraw")
def withdraw(session: Database, coder: Named, who: Who, number: Number) -> Response:
    with suppress(NotFound):
        withdraw_rule(session, coder, number, who, "Withdrawn in the console.")
    return go_to_coder(coder.name, _SAVED)
