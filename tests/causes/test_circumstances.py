"""The manner of death, the injury and pregnancy, in every layout."""

import msgspec
import pytest

import icd_model
from icd_model.errors import UserError
from icd_model.formats.detect import read_documents
from icd_model.formats.input_account import InputAccount
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Circumstances
from icd_model.records.results import Result
from icd_service.datasets.revisions import is_other_document, revised
from tests.causes.making import certificate, french
from tests.formats.files import csv_text, write

FALL = Circumstances("accident", "Fell, down stairs", False)
WORDS = {
    "natural": "Natural|N|0|0.0|Disease|natural causes|Muerte natural|Mort naturelle|Naturale"
    "|Természetes halál",
    "accident": "ACCIDENT|1|01|1 - Accident|Accidental|ACCIDENTE DE TRANSITO|OTRO ACCIDENTE|Mort accidentelle"
    "|Incidente stradale|Infortunio sul lavoro|Közlekedési baleset",
    "suicide": "Suicide|2|Intentional self harm|self-harm|Suicidio|Öngyilkosság",
    "homicide": "Homicide|3|Assault|Homicidio|Agression|Omicidio|Emberölés",
    "legal-intervention": "4|legal-intervention|Intervención legal|Intervention légale|Intervento legale",
    "war": "5|War|Guerra|Faits de guerre|Háború",
    "undetermined": "6|Could not be determined|Undetermined|Indeterminada|Indéterminée|Nem megállapítható",
    "pending": "7|Pending investigation|Pendiente|Investigations en cours|Accertamenti in corso",
    None: "9||Unknown|NO SE CONOCE|Inconnue|Ignota|Ismeretlen|N/A",
}


def read(tmp_path, rows):
    account = InputAccount()
    documents = read_documents(write(tmp_path / "in.csv", csv_text(rows)), ReadOptions(), account)
    return [x.circumstances for x in documents], account


@pytest.mark.parametrize(
    ("names", "cells", "expected"),
    [
        ("manner_of_death,how_injury_occurred,pregnant", ["Accident", FALL.injury, "No"], FALL),
        (
            "MANNEROFDEATH,MannerOfDeathDescriptionExternalCause,MaternalDeathWasPregnant",
            [1, FALL.injury, 0],
            FALL,
        ),
        ("Tipo de muerte,Cómo ocurrió la lesión,Embarazo", ["Accidente", FALL.injury, "no"], FALL),
        (
            "Circonstances du décès,Description du traumatisme,Grossesse",
            ["accident", FALL.injury, "non"],
            FALL,
        ),
        ("Modalità del decesso,Descrizione del trauma,Gravidanza", ["accidentale", FALL.injury, "no"], FALL),
        ("A halál módja,Sérülés leírása,Terhesség", ["baleset", FALL.injury, "nem"], FALL),
        ("MaternalDeathWasPregnant,MaternalDeathTimeFromPregnancy", [1, 1], Circumstances(pregnant=True)),
        ("MaternalDeathWasPregnant,MaternalDeathTimeFromPregnancy", [1, 2], Circumstances(pregnant=False)),
        ("Pregnancy", ["Not pregnant, but pregnant within 42 days of death"], Circumstances(pregnant=True)),
        ("Pregnancy", ["Not pregnant within past year"], Circumstances(pregnant=False)),
        ("CIRCOBITO,OBITOGRAV,OBITOPUERP", [3, 2, 1], Circumstances("homicide", pregnant=True)),
        ("CIRCOBITO,OBITOGRAV", [4, 9], None),
    ],
)
def test_columns_by_their_names(tmp_path, names, cells, expected):
    found, account = read(
        tmp_path, [["id", "cause_a", "part_2", *names.split(",")], [1, "Injuries", "", *cells]]
    )
    assert found == [expected] and not account.not_understood and not account.columns_unused


def test_manners_in_five_languages_and_as_numbers(tmp_path):
    pairs = [(manner, word) for manner, words in WORDS.items() for word in words.split("|")]
    rows = [[n, "Injuries", word] for n, (_, word) in enumerate(pairs)]
    found, account = read(tmp_path, [["id", "CauseOfDeathTextA", "MannerOfDeath"], *rows])
    assert [(x and x.manner, word) for x, (_, word) in zip(found, pairs, strict=True)] == pairs
    assert not account.not_understood and "WHO's" in account.notes[0]


@pytest.mark.parametrize("word", ["non-natural", "no natural", "not an accident", "accident or suicide", "8"])
def test_another_manner_is_counted_and_never_guessed(tmp_path, word):
    found, account = read(tmp_path, [["id", "cause_a", "Manner"], [1, "Injuries", word]])
    assert found == [None] and [x.what for x in account.not_understood] == ["manner of death unreadable"]


def test_an_endless_description_is_refused(tmp_path):
    with pytest.raises(UserError, match="row 2: the description of the injury is over"):
        read(tmp_path, [["id", "CauseOfDeathTextA", "injury"], [1, "Injuries", "fell " * 3000]])


def test_iris_has_them_in_ident(tmp_path):
    write(tmp_path / "MedCod.csv", "CertificateKey;LineNb;TextLine\n1;0;fracture\n2;0;cancer\n")
    ident = "CertificateKey;MannerOfDeath;ExternalFreeText;Pregnancy\n1;1;Fell, down stairs;0\n2;;;\n"
    write(tmp_path / "Ident.csv", ident)
    assert [x.circumstances for x in icd_model.read(tmp_path)] == [FALL, None]


def test_json_has_them_as_fields_or_as_an_object(tmp_path):
    start = {"lines": [{"number": 1, "text": "fracture"}]}
    records = [
        start | {"id": 1, "manner_of_death": 1, "how_injury_occurred": FALL.injury, "pregnant": False},
        start | {"id": 2, "circumstances": msgspec.to_builtins(FALL)},
        {"id": 3, "text": "A report.", "injury": "fall"},
    ]
    documents = icd_model.read(write(tmp_path / "in.jsonl", msgspec.json.Encoder().encode_lines(records)))
    assert [x.circumstances for x in documents] == [FALL, FALL, None]


def test_they_return_in_exports(tmp_path):
    documents = [certificate("choc septique", circumstances=FALL)]
    results = french().code(documents)
    for name, options in (("out.jsonl", {}), ("out.csv", {}), ("doris.csv", {"format": "doris"})):
        icd_model.write(tmp_path / name, documents, results, **options)
    assert msgspec.json.decode((tmp_path / "out.jsonl").read_bytes(), type=Result).circumstances == FALL
    assert (tmp_path / "out.csv").read_text().splitlines()[1].endswith(f',accident,"{FALL.injury}",no')
    assert icd_model.read(tmp_path / "doris.csv")[0].circumstances == FALL


def test_a_stored_certificate_keeps_them_and_another_manner_is_a_correction():
    stored, bare = certificate("fracture", circumstances=FALL), certificate("fracture")
    assert not is_other_document(stored, bare) and not is_other_document(bare, stored)
    assert revised(stored, bare) == revised(bare, stored) == stored
    corrected = certificate("fracture", circumstances=Circumstances("homicide"))
    assert is_other_document(stored, corrected)
    assert revised(stored, corrected).circumstances == Circumstances("homicide", FALL.injury, False)
