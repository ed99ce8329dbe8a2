import json
import re
import subprocess
import sys
from collections.abc import Callable
from itertools import product
from pathlib import Path

import openpyxl
import pytest

from icd_app.cli.main import main
from icd_model.storage.artifact import read_manifest
from tests.formats.files import ALIGNED_HEADER, csv_text, write

FINDINGS = {"neumonía": "J18,9", "hipertensión": "I10", "fiebre": "r509", "cefalea": "R51"}


@pytest.fixture
def icdflow(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)
    write(
        tmp_path / "codes.csv",
        "Código;Descripción\nJ18.9;Neumonía\nI10;Hipertensión\nR50.9;Fiebre\nR51;Cefalea\n",
        "cp1252",
    )

    def run(command):
        monkeypatch.setattr(sys, "argv", ["icdflow", *command.split()])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def certificates(icdflow, tmp_path):
    rows = [
        f"{n};{2013 + n % 2};1;80;;1;HTA;;;1-1;;I100\n{n};{2013 + n % 2};1;80;;2;néant;;;;;\n"
        for n in range(6)
    ]
    write(tmp_path / "c.csv", ALIGNED_HEADER + "".join(rows))
    return icdflow(
        "train c.csv --codes codes.csv --system who --language xx --model frequency --dev-years 2014 --out m"
    )


@pytest.mark.parametrize("system", ["cm", "who"])
@pytest.mark.parametrize(
    ("model", "forms"),
    [("evidence", 1), ("evidence", 150), ("naive-bayes", 150)],
    ids=["too few terms to measure", "terms measured as lines", "with thresholds for lines"],
)
def test_only_a_dictionary_for_certificates_is_said_to_select_a_cause(
    icdflow: Callable[[str], tuple[int, str, str]], tmp_path: Path, system: str, model: str, forms: int
) -> None:
    names = {"pneumonia": "J18.9", "hypertension": "I10", "fever": "R50.9", "headache": "R51"}
    others = ["".join(letters) for letters in product("bdfgk", "aeiou", "lmnprs")][:forms]
    terms = [[f"{name} {other}", code] for name, code in names.items() for other in others]
    write(tmp_path / "terms.csv", "".join(f"{term},{code}\n" for term, code in [["term", "code"], *terms]))
    status, said, _ = icdflow(
        f"train --codes codes.csv --system {system} --language en --dictionary terms.csv "
        f"--model {model} --out m"
    )
    assert not status and (read_manifest(tmp_path / "m").report.mainly == "lines") == (forms > 1)
    assert ("underlying cause" in said) == (system == "who")


def test_a_spanish_excel_sheet_trains_and_comes_back_coded(icdflow, tmp_path):
    pairs = [(a, b) for a in FINDINGS for b in FINDINGS if a != b] * 3
    rows = [
        [
            f"{n:03}",
            "H",
            f"Varón que ingresa por {a}.\nPresenta además {b}; buena evolución.",
            f"{FINDINGS[a]}; {FINDINGS[b]}",
        ]
        for n, (a, b) in enumerate(pairs)
    ]
    sheet = [
        ["Altas de 2024", "", "", ""],
        [""] * 4,
        ["Nº Episodio", "Sexo", "Informe", "Códigos CIE-10"],
        *rows,
    ]
    write(tmp_path / "altas.csv", csv_text(sheet, ";", "\r\n"), "cp1252")
    write(
        tmp_path / "nuevas.csv", "Episodio;Informe\r\n007;Neumonía. No presenta fiebre.\r\n008;\r\n", "cp1252"
    )
    assert icdflow("train altas.csv --codes codes.csv --system cm --language es --out m")[0] == 0
    assert icdflow("predict m nuevas.csv --out r.xlsx --assigned-only")[:2] == (0, "")
    header, *found = openpyxl.load_workbook(tmp_path / "r.xlsx").active.values
    wanted = [header.index(name) for name in ("id", "code", "evidence")]
    assert [[row[x] for x in wanted] for row in found] == [["007", "J18.9", "Neumonía"], ["008", None, None]]


def test_train_reports_on_the_years_held_out(certificates):
    status, out, err = certificates
    assert status == 0
    assert "from 3 coded documents" in out
    assert re.search(r"F1 +1.0000", out)
    assert "lacks 1 of the labels' codes: I10.0" in err
    assert "context" in err


def test_certificates_come_back_in_the_users_spelling_and_score(icdflow, certificates, tmp_path):
    assert icdflow("predict m c.csv --out r.csv --format clef-aligned")[0] == 0
    rows = (tmp_path / "r.csv").read_text().splitlines()
    assert [row.split(";")[-2] for row in rows[1:]] == ["I100", ""] * 6
    scores = json.loads(icdflow("score c.csv r.csv --json")[1])
    assert (scores["f1"], scores["unit"], scores["intervals"]["f1"]) == (1, "line", [1, 1])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train --codes codes.csv --language es --out n", "--system"),
        ("train --codes codes.csv --system cm --out n", "--language"),
        ("train gone.csv --codes icd10 --out n", "gone.csv does not exist"),
        ("train c.csv --codes icd10 --out n --set window", "NAME=VALUE"),
        ("train c.csv --codes icd10 --out n --dev-years 1999", "years are: 2013, 2014"),
        ("train c.csv --codes icd10 --out c.csv", "something other than a model"),
        ("predict c.csv c.csv --out n.csv", "is not a model"),
        ("predict m c.csv --out c.csv", "is the input"),
        ("predict m c.csv --out m/manifest.json", "a part of m"),
        ("predict m c.csv --out n.doc", "--format"),
        ("predict m c.csv --out n.csv --top many", "--top"),
        ("predict m c.csv --out c.csv/n.csv", "c.csv"),
        ("score c.csv", "RUN"),
    ],
)
def test_a_mistake_is_one_line_and_writes_nothing(icdflow, certificates, tmp_path, command, cause):
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    status, out, err = icdflow(command)
    assert (status != 0, out, err.count("\n")) == (True, "", 1)
    assert cause in err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_help_imports_nothing_heavy():
    code = "from icd_app.cli.main import main; main()"
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", code, "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "predict" in run.stdout
    assert "typer" in imported
    assert not imported & {"torch", "prefect", "numba", "celery"}


def test_one_predict_gives_diagnoses_and_procedures_each_with_its_own_rules(
    icdflow: Callable[[str], tuple[int, str, str]], tmp_path: Path
) -> None:
    write(tmp_path / "pcs.csv", "code,description\n0DJ08ZZ,Gastroscopia\n0DJD8ZZ,Colonoscopia\n")
    write(tmp_path / "stays.csv", "id,text\n1,Ingresa por neumonía. Se realiza gastroscopia.\n")
    write(tmp_path / "d.csv", "replace,code\nJ18.9,I10\n")
    write(tmp_path / "p.csv", "replace,code\n0DJ08ZZ,0DJD8ZZ\n")
    for options in ("codes.csv --system cm --out d", "pcs.csv --system pcs --out p --practice official"):
        assert not icdflow(f"train --language es --model tfidf --codes {options}")[0]
    assert not icdflow("predict d p stays.csv --out r.jsonl --rules d.csv --rules p.csv")[0]
    [record] = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    assigned = [(x["system"], x["code"]) for x in record["codes"] if x["assigned"]]
    assert assigned == [("cm", "I10"), ("pcs", "0DJD8ZZ")]
    assert (
        "one file for each model" in icdflow("predict d stays.csv --out r.csv --rules d.csv --rules p.csv")[2]
    )
    icdflow("train --language en --model tfidf --codes pcs.csv --system pcs --out english")
    assert "are for en and es" in icdflow("predict d english stays.csv --out r.csv")[2]
