"""Every released model opens whole."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest

import icd_model
from tests.releases.pin import MODELS


@pytest.fixture(
    scope="module", params=sorted(Path(__file__).parent.glob("*-models.tar.xz")), ids=lambda x: x.name
)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    shutil.unpack_archive(request.param, folder, filter="data")
    return folder


def inputs(release, name):
    """Its coded documents and its uncoded ones."""
    own = (
        "fr/{}.csv" if name in {"evidence-lines", "evidence-mixed", "seq2seq", "frequency"} else "es/{}.jsonl"
    )
    return {part: release / "inputs" / own.format(part) for part in ("train", "uncoded")}


def assigned(record):
    return {(x["line"], x["code"], x["term"]) for x in record["codes"] if x["assigned"]}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_keeps_its_name_codes_and_thresholds(release, name):
    stored = json.loads((release / name / "manifest.json").read_text())
    model = icd_model.load(release / name)
    report = model.manifest.report
    assert (model.manifest.name, model.manifest.code_count) == (stored["name"], stored["code_count"])
    assert (
        model.trained.code_set.descriptions
        == json.loads((release / name / "codes.json").read_text())["descriptions"]
    )
    assert report.mainly == ("lines" if inputs(release, name)["train"].suffix == ".csv" else "reports")
    assert json.loads(msgspec.json.encode(report.main)) == {
        "assigned": stored["report"]["threshold"],
        "acceptance": stored["report"]["acceptance"],
        "completeness": None,
    }
    assert not (report.reports.acceptance and report.lines.acceptance)
    if stored["kind"] == "evidence":
        for kind, threshold in json.loads((release / name / "words.json").read_text())["thresholds"].items():
            assert report.of(kind).assigned == threshold


@pytest.mark.parametrize("name", MODELS)
def test_a_model_still_finds_what_it_found(release, name):
    model = icd_model.load(release / name)
    for part, source in inputs(release, name).items():
        earlier = [json.loads(line) for line in (release / f"{name}.{part}.jsonl").read_text().splitlines()]
        now = json.loads(msgspec.json.encode(model.code(source, recode=True)))
        assert list(map(assigned, now)) == list(map(assigned, earlier))
    gold = inputs(release, name)["train"]
    before = icd_model.score(gold, release / f"{name}.train.jsonl")
    assert icd_model.score(gold, model.code(gold)).f1 >= before.f1 - 0.005


@pytest.mark.parametrize("name", MODELS)
def test_a_model_is_the_same_when_saved_again(release, name, tmp_path):
    model, source = icd_model.load(release / name), inputs(release, name)["uncoded"]
    model.save(tmp_path / "again")
    assert icd_model.load(tmp_path / "again").code(source) == model.code(source)


@pytest.mark.parametrize("file", ["manifest.json", "words.json", "arrays.safetensors"])
def test_a_damaged_model_is_refused(release, file, tmp_path):
    folder = shutil.copytree(release / "evidence-reports", tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    with pytest.raises(icd_model.UserError, match=f"damaged: {file}"):
        icd_model.load(folder)
