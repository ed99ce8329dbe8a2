import subprocess
import sys
import unicodedata

import msgspec
import pytest

from icd_model.errors import UserError
from icd_model.metrics.scores import score_results
from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Term
from icd_model.storage.artifact import load_model, save_model
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions
from tests.evidence.corpus import TABLE, assigned, reports
from tests.models import samples

SPANISH = TrainOptions(language="es")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("evidence") / "model"
    save_model(train_model(SPANISH, TABLE, reports(80)), path)
    return path


@pytest.fixture(scope="module")
def trained(folder):
    return Predictor(load_model(folder))


@pytest.fixture(scope="module")
def table_alone():
    return Predictor(train_model(SPANISH, TABLE))


@pytest.fixture(params=["trained", "table_alone"])
def either(request):
    return request.getfixturevalue(request.param)


def test_learned_terms_are_found_with_their_words(trained):
    found = assigned(trained, "Mujer con HTA. Ingresa por pulmonía y dolor de cabeza.")
    assert found == {"I10": "HTA", "J18.9": "pulmonía", "R51": "dolor de cabeza"}


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Se opera de apendicitis aguda.", "K35.80"),
        ("Hepatitis A aguda.", "B15.9"),
        ("Hepatitis B aguda.", "B16.9"),
        ("Cáncer renal.", "C64.9"),
        ("Se corrige la hipernatremia.", "E87.0"),
    ],
)
def test_a_code_never_seen_in_training_comes_first(either, text, code):
    assert either.code([Document("one", text)])[0].codes[0].code == code


def test_an_unseen_code_named_in_full_is_assigned(either):
    assert assigned(either, "Se opera de apendicitis aguda.") == {"K35.80": "apendicitis aguda"}


def test_a_longer_name_beats_the_one_inside_it(table_alone):
    assert assigned(table_alone, "Diagnóstico de tos ferina.") == {"A37.90": "tos ferina"}


@pytest.mark.parametrize(
    "word", ["neumonía", unicodedata.normalize("NFD", "neumonía"), "neumonia", "NEUMONÍA", "neumo-\r\nnía"]
)
def test_spellings_give_the_same_scores_and_offsets_into_the_original(either, word):
    texts = [f"😷 5 µg, 38º, ﬁn. Presenta {spelling}." for spelling in (word, "neumonía")]
    ours, clean = either.code([Document(str(number), text) for number, text in enumerate(texts)])
    assert [(c.code, c.score) for c in ours.codes] == [(c.code, c.score) for c in clean.codes]
    assert assigned(either, texts[0]) == {"J18.9": word}


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_term_broken_over_a_line_end_is_found(either, end):
    assert assigned(either, f"Presenta insuficiencia{end}cardiaca.") == {
        "I50.9": f"insuficiencia{end}cardiaca"
    }


@pytest.mark.parametrize("text", ["", " \n", "de la", "Vive con su familia."])
def test_a_document_with_no_finding_has_no_codes(either, text):
    assert either.code([Document("one", text)])[0].codes == []


def test_a_repeated_word_gives_its_code_once(either):
    codes = [code.code for code in either.code([Document("one", "fiebre " * 5000)])[0].codes]
    assert codes[0] == "R50.9"
    assert len(codes) == len(set(codes))


def test_every_mention_is_evidence(trained):
    text = "Ayer sin fiebre. Se pauta reposo. Hoy presenta fiebre."
    code = trained.code([Document("one", text)])[0].codes[0]
    assert (code.code, code.assigned) == ("R50.9", True)
    assert [span.start for span in code.evidence] == [text.rindex("fiebre"), text.index("fiebre")]


def test_top_never_cuts_an_assigned_code(trained):
    (result,) = trained.code(
        [Document("one", "Presenta fiebre. Ingresa por disnea. Se objetiva HTA.")], top=1
    )
    assert {code.code for code in result.codes} == {"R50.9", "R06.00", "I10"}


def test_a_document_gives_the_same_result_alone_and_in_a_batch(trained):
    documents = [*reports(40, seed=5), Document("empty", ""), Document("typo", "insufisiencia cardica")]
    assert trained.code(documents) == [trained.code([document])[0] for document in documents]


def test_a_new_process_gives_the_same_result(trained, folder, tmp_path):
    documents, source, run = reports(5, seed=6), tmp_path / "in.jsonl", tmp_path / "run.jsonl"
    source.write_bytes(b"\n".join(msgspec.json.encode({"id": d.id, "text": d.text}) for d in documents))
    start = "from icd_app.cli.main import main; main()"
    subprocess.run([sys.executable, "-c", start, "predict", folder, source, "--out", run], check=True)
    assert run.read_bytes().splitlines() == [msgspec.json.encode(r) for r in trained.code(documents)]


def test_the_same_seed_gives_the_same_model(trained, tmp_path):
    again = save_model(train_model(SPANISH, TABLE, reports(80)), tmp_path / "again")
    assert again.manifest == trained.trained.manifest


def test_training_reports_thresholds_out_of_fold(trained):
    report = trained.trained.manifest.report.reports
    assert 0.2 <= report.assigned <= 0.5
    assert [level.precision for level in report.acceptance] == [0.9, 0.95, 0.98]
    assert all(level.threshold >= 0.5 for level in report.acceptance)


def test_nothing_is_accepted_unseen_without_labels(table_alone):
    assert table_alone.trained.manifest.report.main.acceptance == ()


def test_terms_are_mined_from_codes_alone():
    predictor = Predictor(train_model(TrainOptions(language="es", spans=False), TABLE, reports(120)))
    assert score_results(predictor.stream(reports(40, seed=1)), TABLE.system)["f1"].value > 0.95
    assert assigned(predictor, "Refiere ahogo.") == {"R06.00": "ahogo"}


def test_the_wide_search_is_kept_with_the_model(tmp_path):
    trained = train_model(TrainOptions(language="es", settings={"search": "wide"}), TABLE, reports(40))
    save_model(trained, tmp_path / "wide")
    loaded = load_model(tmp_path / "wide")
    assert samples.ranked(loaded, reports(5, seed=2), 100) == samples.ranked(trained, reports(5, seed=2), 100)


def test_a_dictionary_serves_reports():
    predictor = Predictor(train_model(SPANISH, TABLE, dictionary=[Term("quiragra", ("M109",))]))
    assert assigned(predictor, "Nuevo ataque de quiragra.") == {"M10.9": "quiragra"}


def test_a_filter_limits_the_codes():
    predictor = Predictor(train_model(TrainOptions(language="es", filter="min-count:2"), TABLE, reports(20)))
    assert set(assigned(predictor, "Apendicitis aguda. Presenta fiebre.")) == {"R50.9"}


def test_a_language_with_no_file_is_matched_plainly():
    predictor = Predictor(train_model(TrainOptions(language="gl"), TABLE))
    assert assigned(predictor, "Onte tivo cefalea.") == {"R51": "cefalea"}


def test_one_training_document_is_enough():
    assert assigned(Predictor(train_model(SPANISH, TABLE, reports(1))), "Gota.") == {"M10.9": "Gota"}


@pytest.mark.parametrize("name", ["arrays.safetensors", "words.json", "codes.json", "manifest.json"])
def test_a_damaged_model_is_refused(trained, tmp_path, name):
    save_model(trained.trained, tmp_path / "copy")
    path = tmp_path / "copy" / name
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(UserError, match=f"damaged: {name}"):
        load_model(tmp_path / "copy")


def test_saving_never_replaces_other_files(trained, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="something other than a model"):
        save_model(trained.trained, tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
