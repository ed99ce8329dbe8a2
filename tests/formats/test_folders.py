import pytest

from icd_model.codes.spelling import System
from icd_model.formats import limits
from icd_model.formats.export.options import ExportOptions
from icd_model.formats.export.writers import write_results
from icd_model.records.documents import Label, Span
from icd_model.records.results import RankedCode, Result
from tests.formats.files import DATA, brief, needs_data, read, refusal, write, zipped

TEXTS = {
    "007.txt": "Fiebre\r\ny tos",
    "b.TXT": "",
    "sub/c.txt": "Niño",
    "labels.csv": "id,code\n007.txt,R05\n",
}
CLUTTER = {".DS_Store": "\0", "__MACOSX/._007.txt": "\0", "Thumbs.db": "\0"}
EXPECTED = [("007", "Fiebre\r\ny tos", ["R05"]), ("b", "", None), ("sub/c", "Niño", None)]


def folder_of(folder, files):
    for name, content in files.items():
        write(folder / name, content)
    return folder


@pytest.fixture
def split(tmp_path):
    files = {
        "text_files/a.txt": "Rx de tórax y fiebre",
        "text_files/b.txt": "Sano",
        "text_files_en/a.txt": "Chest X-ray and fever",
        "text_files_en/b.txt": "Healthy",
        "devD.tsv": "a\tr50.9\n\n",
        "devP.tsv": "a\tb020zzz\n",
        "devX.tsv": 'a\tPROCEDIMIENTO\tb020zzz\t"Rx" tórax\t0 2;6 11\na\tDIAGNOSTICO\tr50.9\tfiebre\t14 20\n',
    }
    return folder_of(tmp_path / "dev", files)


def test_a_folder_and_its_zip_read_alike(tmp_path):
    assert brief(read(folder_of(tmp_path / "in", TEXTS | CLUTTER))) == EXPECTED
    members = {f"in/{name}": content for name, content in TEXTS.items()} | CLUTTER
    assert brief(read(zipped(tmp_path / "in.zip", members))) == EXPECTED


def test_a_pdf_among_texts_is_not_passed_over(tmp_path):
    files = TEXTS | {"scan.pdf": "%PDF"}
    assert "scan.pdf" in refusal(folder_of(tmp_path / "in", files))
    assert "scan.pdf" in refusal(zipped(tmp_path / "in.zip", files))


def test_missing_and_empty_folders(tmp_path):
    assert "holds no documents" in refusal(tmp_path)
    assert "does not exist" in refusal(tmp_path / "nowhere")


def test_ids_clash_across_files(tmp_path):
    assert "the id is also" in refusal(folder_of(tmp_path, {"a.txt": "tos", "more.csv": "id,text\na,hta\n"}))


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{root}/out.txt"])
def test_no_member_leaves_its_archive(tmp_path, name):
    assert "points outside" in refusal(zipped(tmp_path / "in.zip", {name.format(root=tmp_path): "tos"}))
    assert not (tmp_path / "out.txt").exists()


@pytest.mark.parametrize("name", ["in.zip", "in.xlsx"])
def test_an_archive_that_expands_too_far(tmp_path, name):
    path = zipped(tmp_path / name, {"a.txt": bytes(limits.EXPANSION_ALLOWANCE + 1)})
    assert "expands past the limit" in refusal(path)


def test_codiesp(split):
    first, second = read(split)
    assert first.labels == (
        Label("r50.9", System.CM, ((Span(14, 20),),)),
        Label("b020zzz", System.PCS, ((Span(0, 2), Span(6, 11)),)),
    )
    assert second.labels == ()


def test_codiesp_translations_have_labels_and_no_offsets(split):
    first, _ = read(split / "text_files_en")
    assert first.text == "Chest X-ray and fever"
    assert first.labels == (Label("r50.9", System.CM), Label("b020zzz", System.PCS))


def test_codiesp_mistakes(split):
    write(split.parent / "train" / "text_files" / "c.txt", "tos")
    assert "several CodiEsp splits" in refusal(split.parent)
    write(split / "text_files" / "a.txt", "Rx")
    assert "devX.tsv, row 1: the offsets lie outside" in refusal(split)


@needs_data
def test_the_real_corpus_has_its_published_counts():
    documents = read(DATA / "codiesp" / "train")
    systems = [label.system for document in documents for label in document.labels]
    assert (len(documents), systems.count(System.CM), systems.count(System.PCS)) == (500, 5639, 1550)
    assert sum(len(label.mentions) for document in documents for label in document.labels) == 9181


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_brat(tmp_path, ending):
    annotations = [
        "T1\tDIAGNOSTICO 0 3\tTos",
        "#1\tAnnotatorNotes T1\tR05",
        "T2\tDisease 4 9;13 19\tdolor pierna",
        "N1\tReference T2 ICD10:M79.606\tDolor",
        "N2\tReference T2 UMLS:C0023222\tPain",
        "T3\tR50_9 20 26\tfiebre",
        "#2\tAnnotatorNotes T3\trevisar",
        "A1\tNegation T3",
    ]
    files = {
        "a.txt": f"Tos{ending}dolor de pierna fiebre",
        "a.ann": ending.join(annotations),
        "annotation.conf": "",
    }
    (document,) = read(folder_of(tmp_path, files))
    covered = {x.code: [document.text[s.start : s.end] for s in x.mentions[0]] for x in document.labels}
    assert covered == {"R05": ["Tos"], "M79.606": ["dolor", "pierna"], "R50.9": ["fiebre"]}


def test_brat_on_a_changed_text(tmp_path):
    assert "a.ann, line 1" in refusal(folder_of(tmp_path, {"a.txt": "Hay tos", "a.ann": "T1\tR05 0 3\ttos"}))


@pytest.mark.parametrize("name", ["run.jsonl", "run.csv", "run.xlsx"])
def test_an_export_left_in_the_folder_is_neither_documents_nor_labels(tmp_path, name):
    (document,) = read(folder_of(tmp_path, {"a.txt": "tos"}))
    write_results(
        [(document, [Result("a", "m", [RankedCode("R05", "", 1, True)])])], tmp_path / name, ExportOptions()
    )
    assert read(tmp_path) == [document]
