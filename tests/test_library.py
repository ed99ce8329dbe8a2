"""The public functions of `icd_model`."""

import doctest
import subprocess
import sys
from pathlib import Path

import pytest

import icd_model
from icd_model import Document, Label, UserError, sample

SAMPLE = sample.reports()
TABLE = {"codes": SAMPLE.diagnoses, "system": "cm", "language": "es"}


@pytest.fixture(scope="module")
def model():
    return icd_model.train(str(SAMPLE.train), **TABLE)


def test_the_manuals_examples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert not failed and attempted > 15


def test_importing_loads_no_library_and_reading_loads_no_compiler():
    program = """
import sys, icd_model
assert not {"msgspec", "numpy"} & set(sys.modules)
icd_model.read(sys.argv[1])
assert not {"numba", "torch"} & set(sys.modules)
assert all(getattr(icd_model, name) for name in icd_model.__all__)
"""
    subprocess.run([sys.executable, "-c", program, SAMPLE.train], check=True)


def test_texts_documents_and_paths_give_the_same_codes(model):
    documents = icd_model.read(SAMPLE.uncoded, language="es")
    assert model.code(SAMPLE.uncoded) == model.code(documents) == model.code(iter(documents))
    assert model.code("Tos.") == model.code(["Tos."]) == model.code(Document("1", "Tos."))


def test_documents_train_as_their_file_does(model):
    again = icd_model.train(icd_model.read(SAMPLE.train, language="es"), **TABLE)
    assert again.manifest == model.manifest


@pytest.mark.parametrize("name", ["run.jsonl", "run.csv"])
def test_the_library_writes_what_the_command_does(model, name, tmp_path):
    model = icd_model.Model(model.trained)
    model.save(tmp_path / "model")
    command = [
        sys.executable,
        "-m",
        "icd_app",
        "predict",
        tmp_path / "model",
        SAMPLE.train,
        "--out",
        tmp_path / name,
    ]
    subprocess.run(command, check=True)
    documents = icd_model.read(SAMPLE.train, language="es")
    results = model.code(documents)
    assert icd_model.write(tmp_path / "own" / name, documents, results, language="es") == len(documents)
    assert (tmp_path / "own" / name).read_bytes() == (tmp_path / name).read_bytes()
    assert icd_model.score(documents, results).f1 == icd_model.score(SAMPLE.train, tmp_path / name).f1 > 0.9


def test_dev_documents_are_scored():
    dev = [Document("a", "Tiene fiebre.", labels=(Label("R509"),))]
    assert icd_model.train(dev=dev, model="tfidf", **TABLE).training.dev_scores["f1"].value == 1


def test_results_of_other_documents_are_not_written(model, tmp_path):
    with pytest.raises(UserError, match="Result 2 is not that of document 2"):
        icd_model.write(tmp_path / "run.csv", ["Tos.", "Fiebre."], model.code(["Tos."]))
    assert not (tmp_path / "run.csv").exists()


def test_mistakes_name_their_cause(model, tmp_path):
    (tmp_path / "cases.csv").write_text("id,uno,dos\n1,a,b\n")
    with pytest.raises(UserError) as raised:
        icd_model.read(tmp_path / "cases.csv")
    assert raised.value.option == "text_column"
    with pytest.raises(UserError, match="--system is wrong"):
        icd_model.train(**TABLE | {"system": "icd9"})
    with pytest.raises(TypeError, match="txt_column"):
        icd_model.read(tmp_path / "cases.csv", txt_column="uno")
    with pytest.raises(TypeError, match="Item 2 is NoneType"):
        model.code(["Tos.", None])
    with pytest.raises(UserError, match="over the limit"):
        model.code("tos " * 600_000)
