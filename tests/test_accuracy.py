"""Floors a little under the documented figures, so that no change loses accuracy unnoticed."""

from pathlib import Path

import pytest

import icd_model
from benchmarks.reading import coded, figures, read_labelled

DATA = Path(__file__).parents[2] / "shared" / "data"
CODIESP, DICTATED = DATA / "codiesp", DATA / "reports" / "dev.jsonl"


@pytest.mark.skipif(not DICTATED.exists(), reason="needs the dictated reports in ../shared/data")
def test_dictated_reports_with_no_training():
    reports = read_labelled(DICTATED)
    found = figures(reports, coded(icd_model.train(codes="icd10cm", device="cpu"), reports))
    assert found["f1"] >= 0.635 and found["principal right"] >= 0.48 and found["wholly right"] >= 0.28


@pytest.mark.skipif(not CODIESP.exists(), reason="needs CodiEsp in ../shared/data")
@pytest.mark.parametrize(
    ("system", "table", "least_map", "least_f1"), [("cm", "D", 0.755, 0.745), ("pcs", "P", 0.575, 0.585)]
)
def test_codiesp(system, table, least_map, least_f1):
    codes = CODIESP / f"codiesp-{table}_codes.tsv"
    model = icd_model.train(CODIESP / "train", codes=codes, system=system, language="es", device="cpu")
    scores = icd_model.score(CODIESP / "dev", model.code(CODIESP / "dev", context="ignore"))
    assert scores.map >= least_map and scores.f1 >= least_f1
