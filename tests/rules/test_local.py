"""A site's own rules."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import pytest
from msgspec.structs import replace

import icd_model
from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.rule_tables import read_rules, write_rules
from icd_model.records.results import Result
from icd_model.sample import reports
from tests.causes.making import certificate, french
from tests.formats.files import write
from tests.models import samples

HEADER = "term,code,never,replace\n"
ADMISSION = "Ingresa por neumonía. Hipertensión arterial. Diabetes mellitus tipo 2."

type Coding = Callable[..., Result]


@pytest.fixture
def coded(tmp_path):
    def code(rows, text, model=None, **options):
        model = model or icd_model.Model(samples.report_model("evidence"))
        return model.code([text], rules=write(tmp_path / "rules.csv", HEADER + rows), **options)[0]

    return code


def assigned(result):
    return {code.code for code in result.codes if code.assigned}


@pytest.mark.parametrize(
    ("rows", "text", "codes"),
    [
        ("", "Neumonía basal. Hipertensión arterial.", {"J18.9", "I10"}),
        ("neumonia basal,J18.1", "NEUMONÍA\nBASAL. Hipertensión arterial.", {"J18.1", "I10"}),
        ("neumonia basal,J18.1", "Neumonía basal. La neumonía mejora.", {"J18.1"}),
        ("neumonia basal,J18.1", "Neumonía. Basal normal.", {"J18.9"}),
        ("neumonia basal,J18.1", "Se descarta neumonía basal. Hipertensión arterial.", {"I10"}),
        ("neumonia,J18.0\nneumonia basal,J18.1", "Neumonía basal.", {"J18.1"}),
        ("zorglubosis,I10", "Con zorglubosis.", {"I10"}),
        ("unidad de neumonía,ignore", "Pasa a la Unidad de Neumonía.", set()),
        ("unidad de neumonía,ignore", "Neumonía. Pasa a la Unidad de Neumonía.", {"J18.9"}),
        (",,J18", "Neumonía. Hipertensión arterial.", {"I10"}),
        (",J18.1,,J18.9", "Neumonía.", {"J18.1"}),
        (",I10,,J18.9", "Neumonía. Hipertensión arterial.", {"I10"}),
    ],
)
def test_rules_overrule_the_model(coded, rows, text, codes):
    result = coded(rows, text)
    assert assigned(result) == codes
    assert len({code.code for code in result.codes}) == len(result.codes)


def test_the_reason_names_the_rule_on_both_codes(coded):
    reasons = {x.code: x.reason for x in coded(",J18.1,,J18.9", "Neumonía.", top=0, context="ignore").codes}
    assert reasons == dict.fromkeys(["J18.1", "J18.9"], "local rule: give J18.1 for J18.9")


def principal(result: Result) -> str | None:
    """There is at most one, which is assigned and comes first."""
    marked = [code for code in result.codes if code.principal]
    assert not marked or (marked == result.codes[:1] and marked[0].assigned)
    return marked[0].code if marked else None


def with_own_rules(model: icd_model.Model, rows: str, folder: Path) -> icd_model.Model:
    """As `train --rules` leaves it."""
    manifest = model.manifest
    rules = read_rules(write(folder / "own.csv", HEADER + rows), manifest.system, manifest.language)
    ruled = replace(manifest, rules=tuple(rules))
    return icd_model.Model(dataclasses.replace(model.trained, manifest=ruled))


@pytest.mark.parametrize(
    ("rows", "first", "others"),
    [
        pytest.param("", "J18.9", {"I10", "E11.9"}, id="no rule"),
        pytest.param(",J18.1,,J18.9", "J18.1", {"I10", "E11.9"}, id="replaced"),
        pytest.param(",E11.9,,J18.9", "E11.9", {"I10"}, id="replaced by a code that the report has"),
        pytest.param(",J18.9,,I10", "J18.9", {"E11.9"}, id="another replaced by it"),
        pytest.param(",J18.9,,I10\n,J18.9,,E11.9", "J18.9", set(), id="all others replaced by it"),
        pytest.param(",I50.9,,I10", "J18.9", {"I50.9", "E11.9"}, id="another replaced"),
        pytest.param("neumonia,J18.1", "J18.1", {"I10", "E11.9"}, id="its words get another code"),
        pytest.param("neumonia,J18.9", "J18.9", {"I10", "E11.9"}, id="its words get the same code"),
        pytest.param("hipertension arterial,J18.9", "J18.9", {"E11.9"}, id="other words get its code"),
        pytest.param("neumonia,ignore", "I10", {"E11.9"}, id="its words ignored"),
        pytest.param(",W19.XXXA,,J18.9", "I10", {"W19.XXXA", "E11.9"}, id="replaced by a cause"),
        pytest.param("diabetes,A09", "J18.9", {"I10", "A09"}, id="later words get another code"),
        pytest.param(",,J18", "I10", {"E11.9"}, id="barred"),
        pytest.param(",,J18\n,,I10", "E11.9", set(), id="barred with the next"),
        pytest.param(",,J18\n,I50.9,,I10", "I50.9", {"E11.9"}, id="barred and the next replaced"),
        pytest.param(",,J18\n,,I10\n,,E11", None, set(), id="every diagnosis barred"),
    ],
)
def test_a_report_keeps_a_principal_diagnosis(
    coded: Coding, rows: str, first: str | None, others: set[str]
) -> None:
    result = coded(rows, ADMISSION)
    assert (principal(result), assigned(result) - {first}) == (first, others)
    assert len({code.code for code in result.codes}) == len(result.codes)


@pytest.mark.parametrize("never_is_the_models", [False, True])
@pytest.mark.parametrize(
    ("giving", "barred", "first", "others"),
    [
        (",A09,,J18.9", "A09", "I10", {"E11.9"}),
        (",I50.9,,J18.9", "I50", "I10", {"E11.9"}),
        (",I10,,J18.9", "I10", "E11.9", set()),
        (",J18.9,,I10", "J18", "E11.9", set()),
        (",A09,,I10", "A09", "J18.9", {"E11.9"}),
        ("neumonia,A09", "A09", "I10", {"E11.9"}),
    ],
)
def test_never_bars_what_a_rule_from_elsewhere_gives(
    coded: Coding,
    tmp_path: Path,
    never_is_the_models: bool,
    giving: str,
    barred: str,
    first: str,
    others: set[str],
) -> None:
    own, given = (f",,{barred}", giving) if never_is_the_models else (giving, f",,{barred}")
    model = with_own_rules(icd_model.Model(samples.report_model("evidence")), own, tmp_path)
    result = coded(given, ADMISSION, model)
    assert (principal(result), assigned(result) - {first}) == (first, others)
    assert f"local rule: never give {barred}" in {x.reason for x in result.codes if x.code.startswith(barred)}


@pytest.mark.parametrize("never_is_the_models", [False, True])
@pytest.mark.parametrize(
    ("lines", "has_history", "cause"),
    [
        (("pneumopathie", "cancer du poumon"), False, "J18.9"),
        (("J18.9", "C34.9"), False, None),
        (("J18.9", "C34.9"), True, "J18.9"),
    ],
    ids=["coded from the text", "by WHO's steps", "by a learned selector"],
)
def test_never_bars_the_replacement_of_an_underlying_cause(
    coded: Coding,
    tmp_path: Path,
    never_is_the_models: bool,
    lines: tuple[str, ...],
    has_history: bool,
    cause: str | None,
) -> None:
    giving, barring, model = ",I21.9,,C34.9", ",,I21", french(True) if has_history else french()
    assert coded(giving, certificate(*lines), model).underlying_cause.code == "I21.9"
    own, given = (barring, giving) if never_is_the_models else (giving, barring)
    result = coded(given, certificate(*lines), with_own_rules(model, own, tmp_path))
    assert (result.underlying_cause and result.underlying_cause.code) == cause
    assert "I21.9" not in assigned(result) and result.status == "needs-review"


def test_rules_reach_lines_and_causes_but_not_the_codes_that_people_gave(coded):
    found = coded(
        "zorglubose,C34.9\nsuite et fin,ignore", certificate("zorglubose, suite et fin", "I10"), french()
    )
    assert (assigned(found), found.uncoded, found.underlying_cause.code) == ({"C34.9", "I10"}, (), "C34.9")
    assert coded(",I10,,I12.0", certificate("N18.9", "I10"), french()).underlying_cause.code == "I10"
    barred = coded(",,I10", certificate("I10"), french())
    assert (assigned(barred), barred.underlying_cause, barred.status) == ({"I10"}, None, "needs-review")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("secreto,", "row 2: a rule is a term with its code"),
        ("secreto,hola", "row 2: a value is not an ICD-10-CM code"),
        ("secreto,Q99.9", "which the edition .* lacks"),
        ("secreto,J18.9\n,,J18", "another says to never give J18"),
        (",J18.9,,I10\n,I10,,J18.9", "Keep one of them"),
        ("...,I10", "a term needs a word"),
    ],
)
def test_a_bad_rule_is_refused(coded, rows, message):
    with pytest.raises(UserError, match=message) as error:
        coded(rows, "Neumonía.")
    assert "secreto" not in str(error.value)


def test_rules_survive_a_file_and_a_saved_model(tmp_path):
    path = write(tmp_path / "rules.csv", HEADER + "=neumonía,I10,,\n1/2,ignore,,\n,,R50,\n,J18.1,,J18.9\n")
    model = icd_model.train(codes=reports().diagnoses, system="cm", language="es", model="tfidf", rules=path)
    model.save(tmp_path / "model")
    loaded = icd_model.load(tmp_path / "model")
    assert assigned(loaded.code("neumonía")[0]) == {"I10"}
    write_rules(loaded.manifest.rules, tmp_path / "again.csv", "es")
    assert tuple(read_rules(tmp_path / "again.csv", loaded.manifest.system, "es")) == model.manifest.rules


def test_a_list_of_codes_never_to_give_is_a_table_of_rules(tmp_path):
    (tmp_path / "never.csv").write_text("Never\nR11.0\nR69\n")
    rules = read_rules(tmp_path / "never.csv", System.CM, "en")
    assert [(rule.action, rule.old) for rule in rules] == [("never", "R11.0"), ("never", "R69")]
