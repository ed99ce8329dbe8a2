"""What makes coding fast must leave its results as they are."""

import os
import subprocess
import sys

import msgspec
import pytest

import icd_model
from icd_model.errors import UserError
from icd_model.pipeline import predictor
from icd_model.pipeline.parallel import code_batches
from icd_model.records.documents import Document, Line
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions
from tests.evidence.corpus import TABLE, reports


def trained(**settings):
    return train_model(TrainOptions(language="es", device="cpu", settings=settings), TABLE, reports(60))


@pytest.fixture(scope="module")
def model():
    return icd_model.Model(trained())


def test_several_processes_give_what_one_does_in_the_same_order(model, monkeypatch):
    monkeypatch.setattr(predictor, "_BATCH_CHARACTERS", 1000)
    documents = [
        *reports(70, seed=4),
        Document("death", "fiebre, xyzzy", (Line(1, "fiebre, xyzzy"),), "male", 70),
    ]
    assert list(model.stream(documents, threads=3)) == list(model.stream(documents))


@pytest.mark.parametrize("threads", [1, 2])
def test_predict_writes_what_write_does(model, monkeypatch, tmp_path, threads):
    monkeypatch.setattr(predictor, "_BATCH_CHARACTERS", 1000)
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
