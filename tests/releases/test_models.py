"""Every released model opens whole."""

import json
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import pytest

import icd_model
from tests.releases.comparing import within
from tests.releases.pin import MODELS, inputs_of

type Record = dict[str, Any]
type Unpack = Callable[[str], Path]

FIRST = "0.1.0"
RELEASES = sorted(
    x.name.removesuffix("-models.tar.xz") for x in Path(__file__).parent.glob("*-models.tar.xz")
)
LATER = [release for release in RELEASES if release != FIRST]
NOT_IN_FIRST = {"naive-bayes", "ensemble", "selector", "local-rules", "english"}
PINNED = [(x, name) for x in RELEASES for name in MODELS if x != FIRST or name not in NOT_IN_FIRST]
FAINT = 0.1
"""Unassigned codes that score less may come and go."""


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory: pytest.TempPathFactory) -> Unpack:
    @cache
    def unpack(release: str) -> Path:
        folder = tmp_path_factory.mktemp("release")
        shutil.unpack_archive(Path(__file__).with_name(f"{release}-models.tar.xz"), folder, filter="data")
        return folder

    return unpack


def plain(value: object) -> Any:
    return json.loads(msgspec.json.encode(value))


def records(path: Path) -> list[Record]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def then_and_now(folder: Path, name: str) -> list[tuple[Record, Record]]:
    """Cues and guidelines come from the installed package, so only the model's own results must stay."""
    model, pairs = icd_model.load(folder / name), list[tuple[Record, Record]]()
    for part, source in inputs_of(folder, name).items():
        now = plain(model.code(source, context="ignore", recode=True))
        pairs += zip(records(folder / f"{name}.{part}.jsonl"), now, strict=True)
    return pairs


@pytest.mark.parametrize(("release", "name"), PINNED)
def test_a_model_keeps_its_name_codes_and_thresholds(unpacked: Unpack, release: str, name: str) -> None:
    folder = unpacked(release) / name
    stored = json.loads((folder / "manifest.json").read_text())
    model = icd_model.load(folder)
    report = model.manifest.report
    assert (model.manifest.name, model.manifest.code_count) == (stored["name"], stored["code_count"])
    assert (
        model.trained.code_set.descriptions == json.loads((folder / "codes.json").read_text())["descriptions"]
    )
    if release != FIRST:
        assert within(plain(report), stored["report"]) == stored["report"]
        return
    assert report.mainly == (
        "lines" if inputs_of(folder.parent, name)["train"].suffix == ".csv" else "reports"
    )
    assert plain(report.main) == {
        "assigned": stored["report"]["threshold"],
        "acceptance": stored["report"]["acceptance"],
        "completeness": None,
    }
    assert not (report.reports.acceptance and report.lines.acceptance)
    if stored["kind"] == "evidence":
        for kind, threshold in json.loads((folder / "words.json").read_text())["thresholds"].items():
            assert report.of(kind).assigned == threshold


@pytest.mark.parametrize(("release", "name"), PINNED)
def test_a_model_still_finds_what_it_found(unpacked: Unpack, release: str, name: str) -> None:
    for then, now in then_and_now(unpacked(release), name):
        # The first release's results were pinned with their contexts applied.
        overruled = {(x["line"], x["code"]) for x in then["codes"] if x["context"] != "affirmed"}
        before, after = (
            {
                (x["line"], x["code"], x["term"])
                for x in record["codes"]
                if x["assigned"] and (x["line"], x["code"]) not in overruled
            }
            for record in (then, now)
        )
        assert after == before


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("release", LATER)
def test_a_model_keeps_its_own_scores_and_ranking(unpacked: Unpack, release: str, name: str) -> None:
    for then, now in then_and_now(unpacked(release), name):
        before = {
            (x["line"], x["code"]): x["score"] for x in then["codes"] if x["assigned"] or x["score"] >= FAINT
        }
        after = {key: x["score"] for x in now["codes"] if (key := (x["line"], x["code"])) in before}
        assert after == pytest.approx(before, abs=0.005)
        # A code that a local rule has barred now ranks after those that are assigned.
        assert list(after) == list(before) or name == "local-rules"


@pytest.mark.parametrize(("release", "name"), PINNED)
def test_a_model_is_the_same_when_saved_again(
    unpacked: Unpack, release: str, name: str, tmp_path: Path
) -> None:
    model, source = icd_model.load(unpacked(release) / name), inputs_of(unpacked(release), name)["uncoded"]
    model.save(tmp_path / "again")
    assert icd_model.load(tmp_path / "again").code(source) == model.code(source)


@pytest.mark.parametrize("release", LATER)
def test_a_learned_selector_still_codes_as_its_office_did(unpacked: Unpack, release: str) -> None:
    folder = unpacked(release)
    results = plain(icd_model.load(folder / "selector").code(folder / "inputs/unseen.jsonl"))
    before, after = (
        [x["underlying_cause"] for x in own] for own in (records(folder / "selector.unseen.jsonl"), results)
    )
    for then, now in zip(before, after, strict=True):
        assert (now["code"], now["line"], now["calibrated"]) == (then["code"], then["line"], True)
        assert now["score"] == pytest.approx(then["score"], abs=0.005)
        assert bool(now["warnings"]) == bool(then["warnings"])
    assert {"E11.9", "K74.6"} <= {x["code"] for x in after}
    assert all(x["warnings"] for x in after if x["code"] == "K74.6")


@pytest.mark.parametrize("release", LATER)
def test_a_models_local_rules_still_hold(unpacked: Unpack, release: str) -> None:
    text = "Mal de altura. Tos. Diabetes mellitus tipo 2 sin complicaciones."

    def assigned(name: str) -> set[str]:
        [result] = icd_model.load(unpacked(release) / name).code([text], context="ignore")
        return {code.code for code in result.codes if code.assigned}

    assert assigned("evidence-table") >= {"R05", "E11.9"}
    assert assigned("local-rules") == {"R51", "E11.65"}
    stored = json.loads((unpacked(release) / "local-rules/manifest.json").read_text())["rules"]
    assert within(plain(icd_model.load(unpacked(release) / "local-rules").manifest.rules), stored) == stored


@pytest.mark.parametrize("release", LATER)
def test_an_untrained_english_model_still_codes(unpacked: Unpack, release: str) -> None:
    notes = inputs_of(unpacked(release), "english")["train"]
    assert icd_model.score(notes, icd_model.load(unpacked(release) / "english").code(notes)).f1 > 0.85


@pytest.mark.parametrize("file", ["manifest.json", "words.json", "arrays.safetensors"])
@pytest.mark.parametrize("release", RELEASES)
def test_a_damaged_model_is_refused(unpacked: Unpack, release: str, file: str, tmp_path: Path) -> None:
    folder = shutil.copytree(unpacked(release) / "evidence-reports", tmp_path / "model")
    (folder / file).write_bytes((folder / file).read_bytes()[:-9])
    with pytest.raises(icd_model.UserError, match=f"damaged: {file}"):
        icd_model.load(folder)
