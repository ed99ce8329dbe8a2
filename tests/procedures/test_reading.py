"""Invented reports, by the kind of thing that they show."""

import random
from functools import cache

import pytest

from icd_model.languages.folders import listed_phrases
from icd_model.languages.operations import anatomy_of, operation_words_of
from icd_model.languages.vocabulary import operations_of
from icd_model.pipeline.predictor import Predictor
from icd_model.reading.procedures.knowledge import knowledge
from icd_model.records.documents import Document, Label, Term
from icd_model.records.results import assigned_codes
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions
from tests.procedures.table import table


@cache
def predictor(language="en"):
    return Predictor(train_model(TrainOptions(language=language), table(language)))


def coded(text, language="en", by=None):
    return (by or predictor(language)).code([Document("1", text)])[0]


def note(title, steps="", diagnosis="As above"):
    return f"POSTOPERATIVE DIAGNOSIS: {diagnosis}.\nPROCEDURE: {title}.\nDESCRIPTION OF PROCEDURE: {steps}"


CASES = {
    "approach in the title": (note("Laparoscopic cholecystectomy"), "0FT44ZZ"),
    "approach in the steps": (note("Appendectomy", "The laparoscope was passed."), "0DTJ4ZZ"),
    "conversion": (note("Laparoscopic cholecystectomy", "We converted to open."), "0FT40ZZ 0FJ44ZZ"),
    "side in the diagnosis": (note("Nephrectomy", diagnosis="Left renal mass"), "0TT10ZZ"),
    "position is no side": (note("Nephrectomy", "Right lateral decubitus. The left flank."), "0TT10ZZ"),
    "a value for both sides": (
        note("Hysterectomy, bilateral salpingo-oophorectomy"),
        "0UT90ZZ 0UT20ZZ 0UT70ZZ",
    ),
    "no value for both sides": (note("Bilateral total knee arthroplasty"), "0SRC0J9 0SRD0J9"),
    "qualifier": (note("Left total knee replacement", "The parts were press-fit."), "0SRD0JA"),
    "device": (note("Left inguinal hernia repair", "A mesh was sewn in."), "0YU60JZ"),
    "denied device": (note("Left inguinal hernia repair", "No mesh was used."), "0YQ60ZZ"),
    "part of an organ": (note("Partial left ureterectomy"), "0TB70ZZ"),
    "lesion of an organ": (note("Resection of cecal mass"), "0DBH0ZZ"),
    "compound word": (note("Left ureteronephrectomy"), "0TT70ZZ 0TT10ZZ"),
    "tissue of a region": (note("Excision of lipoma, left thigh"), "0JBM0ZZ"),
    "skin of a region": (note("Excision of nevus, left thigh"), "0HBJXZZ"),
    "part in the diagnosis": (note("ORIF", diagnosis="Fracture of the left clavicle"), "0PSB04Z"),
    "inspection on the way": (note("Left knee arthroscopy with partial meniscectomy"), "0SBD4ZZ"),
    "approach is not coded": (note("Exploratory laparotomy and appendectomy"), "0DTJ0ZZ"),
    "inspection alone": (note("Colonoscopy", "No biopsies were taken."), "0DJD8ZZ"),
    "through a scope": (
        note("Colonoscopy", "The cecum had a polyp. It was snared. Biopsies were taken from the sigmoid."),
        "0DBH8ZZ 0DBN8ZX",
    ),
    "fusion and graft": (
        note("Posterolateral fusion L3 to S1", "We took a left iliac crest bone graft."),
        "0SG1071 0SG3071 0QB30ZZ",
    ),
    "bypass": (note("CABG x3", "We used the LIMA and the right saphenous vein."), "02100Z9 021109W 06BP0ZZ"),
    "stents": (note("PCI with two drug-eluting stents"), "027035Z"),
    "delivery by its steps": ("She pushed well. Apgars 9 and 9. A second-degree tear.", "10E0XZZ 0KQM0ZZ"),
    "given up": (note("Attempted liver biopsy"), ""),
    "a look that was given up": (note("Attempted colonoscopy"), "0DJD8ZZ"),
    "device denied afterwards": (note("Left inguinal hernia repair", "Mesh was not needed."), "0YQ60ZZ"),
    "shortened name": (note("Urgent low transverse cesarean"), "10D00Z1"),
    "nearest name": (note("Lichtenstein, left"), "0YU60JZ"),
    "region and diagnosis": (note("ORIF, left shoulder", diagnosis="Clavicle fracture"), "0PSB04Z"),
    "tissue in the diagnosis": (note("Excision", diagnosis="Nevus of the left thigh"), "0HBJXZZ"),
    "parts in a list": (note("Resection of sigmoid and cecum"), "0DTN0ZZ 0DTH0ZZ"),
    "each has its side": (note("Left nephrectomy and right partial ureterectomy"), "0TT10ZZ 0TB60ZZ"),
    "shared route": (note("Vaginal hysterectomy and left salpingectomy"), "0UT97ZZ 0UT67ZZ"),
    "only the first is past": (note("Conversion of prior fusion to left knee arthroplasty"), "0SRD0J9"),
    "polyp in the steps": (
        note("Colonoscopy with polypectomy", "The cecum was normal. The sigmoid had a polyp."),
        "0DBN8ZZ",
    ),
    "not pursued": ("HOSPITAL COURSE: He was too ill for cholecystectomy. Colonoscopy was not pursued.", ""),
    "stay": (
        "HISTORY: She had an appendectomy.\nPAST SURGICAL HISTORY: Hysterectomy.\nHOSPITAL COURSE: CT of the "
        "abdomen showed stones. She underwent laparoscopic cholecystectomy, and needed mechanical "
        "ventilation for five days. We discussed liver biopsy. Colonoscopy was recommended.\n"
        "PLAN: Left nephrectomy.",
        "0FT44ZZ 5A1955Z",
    ),
}
SPANISH = {
    "title": ("Intervención (3/2): nefrectomía izda. laparoscópica + apendicectomía.", "0TT14ZZ 0DTJ4ZZ"),
    "stay": (
        "Antecedentes: histerectomía.\nEvolución: Se realiza RAFI de radio izquierdo. Pendiente de "
        "colonoscopia. Colecistectomía en 2015.",
        "0PSJ04Z",
    ),
    "one heading, past and present": (
        "Antecedentes: HTA.\nIQ: apendicectomía.\nEnfermedad actual: dolor.\nIQ (12/3): colecistectomía.",
        "0FT40ZZ",
    ),
    "delivery": ("Evolución: parto vaginal con ventosa y episiotomía.", "10D07Z6 0W8NXZZ"),
}


@pytest.mark.parametrize(("language", "name"), [("en", x) for x in CASES] + [("es", x) for x in SPANISH])
def test_codes(language, name):
    text, codes = (CASES if language == "en" else SPANISH)[name]
    assert assigned_codes(coded(text, language).codes) == set(codes.split())


def test_a_finding_says_what_is_missing_and_offers_it():
    result = coded(note("Nephrectomy"))
    first = result.codes[0]
    assert (first.code, first.finding, first.missing) == ("0TT00ZZ", "Nephrectomy", ("side", "approach"))
    assert {"0TT10ZZ", "0TT04ZZ"} <= set(first.alternatives) <= {x.code for x in result.codes}
    assert coded(note("Left nephrectomy", "A flank incision was made.")).codes[0].missing == ()


def test_treatment_is_principal_before_a_biopsy():
    result = coded(note("Liver biopsy and cholecystectomy"))
    assert [x.code for x in result.codes if x.principal] == ["0FT40ZZ"]


def test_a_listed_procedure_with_no_code_is_uncoded():
    text = "PROCEDURES:\n1. Appendectomy.\n2. Quillfeather manoeuvre."
    assert [text[x.start : x.end] for x in coded(text).uncoded] == ["Quillfeather manoeuvre"]
    assert not coded("PROCEDURES: None.").uncoded


def test_labels_and_a_dictionary_teach():
    titles = [
        ("Quillfeather manoeuvre", "0DTJ0ZZ"),
        ("Liver biopsy", "0FB04ZX"),
        ("Appendectomy", "0DTJ0ZZ"),
    ] * 4
    train = [Document(str(n), note(x, f"Case {n}."), labels=(Label(y),)) for n, (x, y) in enumerate(titles)]
    options, terms = TrainOptions(language="en", settings={"folds": 2}), [Term("chole", ("0FT44ZZ",))]
    taught = Predictor(train_model(options, table(), train, dictionary=terms))
    assert taught.trained.manifest.practice.reads_statements
    text = "PROCEDURES:\n1. Quillfeather manoeuvre.\n2. Liver biopsy.\n3. Chole.\n4. Left nephrectomy."
    assert assigned_codes(coded(text, by=taught).codes) == {"0DTJ0ZZ", "0FB04ZX", "0FT44ZZ", "0TT10ZZ"}


def test_labels_of_four_characters_are_their_own_practice():
    train = [Document(str(n), f"Case {n}: an appendectomy.", labels=(Label("0DTJ"),)) for n in range(6)]
    taught = Predictor(train_model(TrainOptions(language="en", settings={"folds": 2}), table(), train))
    assert assigned_codes(coded("An appendectomy.", by=taught).codes) == {"0DTJ"}


@pytest.mark.parametrize("language", ["en", "es"])
def test_any_text_gets_only_complete_codes_of_the_table(language):
    rng, words = random.Random(0), operation_words_of(language)
    known = {x[:4] for x in table().descriptions}
    pools = [
        [name for name, codes in operations_of(language) if codes[0][:4] in known],
        listed_phrases(",".join(words.verbs.values())),
        listed_phrases(",".join(words.words.values())),
        listed_phrases(",".join(x.name for x in anatomy_of(language))),
        [
            "left",
            "izquierda",
            "bilateral",
            "L4-5",
            "C5",
            "x3",
            "2",
            "²",
            "96",
            "+",
            ".",
            ":",
            "(",
            "\n",
            "PROCEDURE:",
            "\nProcedimientos:",
            "\nEvolución:",
        ],
    ]
    texts = [" ".join(rng.choice(rng.choice(pools)) for _ in range(rng.randrange(25))) for _ in range(400)]
    results = predictor(language).code([Document(str(n), x) for n, x in enumerate(texts)])
    given = [x for result in results for x in result.codes if x.assigned]
    assert len(given) > 200 and all(x.finding and x.evidence for x in given)
    assert all(len(code) == 7 and code in table() for x in given for code in (x.code, *x.alternatives))
    assert all(sum(x.principal for x in y.codes) == bool(assigned_codes(y.codes)) for y in results)


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_language_has_every_verb_and_group_that_the_knowledge_names(language):
    known, words = knowledge(), operation_words_of(language)
    groups = {x.beside for verb in known.verbs.values() for x in verb.actions}
    groups |= {y for x in known.choices for y in (x.said, x.unless)}
    groups |= {y for x in known.further for y in (x.said, x.beside)}
    groups |= {x.sign for x in known.through_scopes}
    groups |= {y for x in known.implied for y in x.said.split()}
    assert groups - {""} <= words.words.keys() and known.verbs.keys() <= words.verbs.keys()
