"""What makes coding fast must leave its results as they are."""

import os
import subprocess
import sys

import msgspec
import pytest

import icd_model
from benchmarks import invented
from icd_model import coding
from icd_model.documents import Document, Line
from icd_model.errors import UserError
from icd_model.models.evidence.retrieval.matching import NARROWED, SEARCHES
from icd_model.models.evidence.terminology.index import ENTRY
from icd_model.models.evidence.terminology.wordings import Source
from icd_model.models.evidence.training import fit
from icd_model.parallel import code_batches
from icd_model.train_options import TrainOptions
from icd_model.training import train_model
from tests.evidence.corpus import TABLE, reports


def trained(**settings):
    return train_model(TrainOptions(language="es", device="cpu", settings=settings), TABLE, reports(60))


@pytest.fixture(scope="module")
def model():
    return icd_model.Model(trained())


def test_several_processes_give_what_one_does_in_the_same_order(model, monkeypatch):
    monkeypatch.setattr(coding, "_BATCH_CHARACTERS", 1000)
    documents = [
        *reports(70, seed=4),
        Document("death", "fiebre, xyzzy", (Line(1, "fiebre, xyzzy"),), "male", 70),
    ]
    assert list(model.stream(documents, threads=3)) == list(model.stream(documents))


@pytest.mark.parametrize("threads", [1, 2])
def test_predict_writes_what_write_does(model, monkeypatch, tmp_path, threads):
    monkeypatch.setattr(coding, "_BATCH_CHARACTERS", 1000)
    documents, source = [Document(x.id, x.text) for x in reports(40, seed=6)], tmp_path / "in.jsonl"
    source.write_bytes(msgspec.json.Encoder().encode_lines(documents))
    icd_model.predict(model, source, tmp_path / "run.jsonl", threads=threads)
    icd_model.write(tmp_path / "written.jsonl", documents, model.code(documents))
    assert (tmp_path / "run.jsonl").read_bytes() == (tmp_path / "written.jsonl").read_bytes()


def test_a_mistake_or_a_death_in_a_process_is_one_clear_error():
    def refuse(batch):
        if len(batch) > 1:
            raise UserError("Mend it.")

    def die(batch):
        if len(batch) > 1:
            os._exit(9)

    for code, message in ((refuse, "Mend it"), (die, "--threads")):
        with pytest.raises(UserError, match=message):
            list(code_batches(code, [reports(2)] * 4, 2, bytes))


def test_training_gives_one_model_on_any_number_of_cores(monkeypatch, tmp_path):
    names = set()
    for cores in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        (own := icd_model.Model(trained())).save(tmp_path / cores)
        names.add(own.manifest.name)
    assert len(names) == 1


def test_coding_needs_no_torch_and_outlives_its_folder(model, tmp_path):
    model.save(tmp_path / "m")
    use = (
        "import shutil, sys, icd_model; model = icd_model.load('m'); shutil.rmtree('m');"
        "print(model.code(['Presenta fiebre.'])[0].codes[0].code, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", use], cwd=tmp_path).split() == [b"R50.9", b"False"]


@pytest.mark.parametrize("place", [0, 6000, 12_000])
def test_one_affirmed_mention_is_found_among_thousands_of_denials(model, place):
    text = "Niega fiebre. " * place + "Presenta fiebre. " + "Niega fiebre. " * (12_000 - place)
    [code] = [code for code in model.code([text])[0].codes if code.assigned]
    assert (code.code, code.evidence[0].start) == ("R50.9", 14 * place + 9)
    assert len(code.evidence) < 1000


def test_screening_drops_matches_and_keeps_the_codes_and_a_users_terms(monkeypatch, tmp_path):
    monkeypatch.setattr(fit, "_FEWEST_SCREENED", 1000)
    known = invented.names(300)
    (tmp_path / "terms.csv").write_text(
        f"term;code\nfamily plan;{known[0].cm}\nacute quilmor;{known[1].cm}\n"
    )
    options = {"codes": invented.write_table(known, tmp_path / "codes.tsv"), "system": "cm", "language": "en"}
    whole, screened = (
        icd_model.train(
            invented.notes(known, 150, 12, 0), dictionary=tmp_path / "terms.csv", settings=x, **options
        )
        for x in ({"screening": False}, {})
    )
    needed, notes = screened.trained.model._learned.proposer.tables.needed, invented.notes(known, 40, 12, 1)
    assert needed[0].mean() > 30
    searches = [x.trained.model._learned.proposer.search for x in (whole, screened)]
    assert searches == [SEARCHES["fast"], NARROWED[SEARCHES["fast"]]]
    screened.save(tmp_path / "model")
    assert icd_model.load(tmp_path / "model").code(notes) == screened.code(notes)
    before, after = (
        icd_model.score(notes, x.code(notes, context="ignore")).metrics["f1"].value for x in (whole, screened)
    )
    assert after > before - 0.01 > 0.8
    [result] = screened.code([f"{notes[0].text} Family plan."])
    assert any(x.code == known[0].cm for x in result.codes)
    index = screened.trained.model._learned.proposer.tables.entries
    is_users = index.source[index.postings[:, ENTRY]] == Source.DICTIONARY
    assert needed[0, is_users].tolist() == [0] * 4


def test_a_screened_line_keeps_its_codes_whatever_the_length_of_its_neighbours(monkeypatch, tmp_path):
    monkeypatch.setattr(fit, "_FEWEST_SCREENED", 1000)
    known = invented.names(300)
    options = {"codes": invented.write_table(known, tmp_path / "codes.tsv"), "system": "cm", "language": "en"}
    history, deaths = invented.certificates(known, 300, 0), invented.certificates(known, 40, 1)
    whole, screened = (icd_model.train(history, settings=x, **options) for x in ({"screening": False}, {}))
    assert screened.trained.model._learned.proposer.tables.needed[1].mean() > 30
    before, after = (
        icd_model.score(deaths, x.code(deaths, recode=True)).metrics["f1"].value for x in (whole, screened)
    )
    assert after > before - 0.01 > 0.8
    texts = [line.text for death in deaths for line in death.lines]
    texts += [", ".join(texts[at : at + 4]) for at in range(20)]
    lines = [Document(str(n), text, (Line(1, text),)) for n, text in enumerate(texts)]
    assert screened.code(lines) == [screened.code([line])[0] for line in lines]
