"""Deaths that are not natural, and the wordings of a line, with no training."""

import random
from functools import cache

import pytest
from msgspec.structs import replace

import icd_model
from icd_model.causes.chain import Chain, Condition
from icd_model.causes.circumstances import choose
from icd_model.causes.encoding import vocabulary_of
from icd_model.languages.certificates import injury_words, substances_of
from icd_model.languages.folders import known_languages
from icd_model.records.documents import Circumstances, Label
from icd_model.rules.external.knowledge import knowledge, sites
from icd_model.rules.external.mechanisms import mechanism_of
from icd_model.rules.external.terms import Vocabulary
from icd_model.rules.external.transport import transport_code
from icd_model.rules.guidelines.drugs import drug_classes
from tests.causes.making import certificate, french


@cache
def english():
    return icd_model.train(codes="icd10")


@cache
def vocabulary(language):
    return Vocabulary(language, ())


def coded(*lines, manner=None, injury="", pregnant=None, model=None):
    given = Circumstances(manner, injury, pregnant)
    return (model or english()).code([certificate(*lines, circumstances=given)])[0]


def assigned(found):
    return {code.code for code in found.codes if code.assigned}


CASES = [
    ("homicide", "", ["gunshot wound of the chest"], "X95", "S21.9"),
    ("suicide", "shot self with a pistol", ["gunshot wounds of head and neck"], "X72", "S01.9 S11.9"),
    (None, "", ["self-inflicted stab wound of the neck"], "X78", "S11.9"),
    ("legal-intervention", "", ["multiple gunshot wounds"], "Y35.0", "T01.9"),
    ("accident", "", ["toxic effects of heroin and cocaine"], "X42", "T40.1 T40.5"),
    ("accident", "", ["fentanly, ethanol and alprazolam intoxication"], "X44", "T40.4 T51.0 T42.4"),
    ("undetermined", "", ["acute alcohol poisoning"], "Y15", "T51.0"),
    ("suicide", "", ["drug overdose"], "X64", "T50.9"),
    ("accident", "", ["methadone toxicity", "II:cocaine abuse"], "X42", "T40.3 F14.1"),
    ("accident", "fell from a ladder", ["subdural hematoma"], "W11", "S06.5"),
    (
        "accident",
        "fell out of bed",
        ["pneumonia", "II:fracture of the left femoral neck"],
        "W06",
        "J18.9 S72.0",
    ),
    ("accident", "", ["rib fractures and fracture of the tibia"], "X59.0", "S22.4 S82.2"),
    ("suicide", "ran the car in a closed garage", ["carbon monoxide poisoning"], "X67", "T58"),
    ("suicide", "jumped in front of a train", ["multiple injuries"], "X81", "T07"),
    ("accident", "house fire", ["carbon monoxide poisoning"], "X00", "T58"),
    ("accident", "found in the lake", ["drowning"], "W69", "T75.1"),
    ("suicide", "", ["hanging", "II:acute ethanol intoxication"], "X70", "T71 T51.0 X45"),
    ("homicide", "", ["paraplegia due to remote gunshot wound of the chest"], "Y87.1", "G82.2 T91.9"),
    ("natural", "", ["acute kidney injury", "II:anoxic brain injury"], "N17.9", "G93.1"),
    ("natural", "", ["myocardial infarction", "II:no trauma"], "I21.9", ""),
    (None, "", ["pulmonary embolism due to pancreatic cancer"], "C25.9", "I26.9"),
    (None, "", ["alzheimer disease complicated by aspiration pneumonia"], "G30.9", "J69.0"),
    (None, "", ["hypertensive and atherosclerotic cardiovascular disease"], "I25.0", "I11.9"),
    (None, "", ["renal and hepatic failure"], "N19", "K72.9"),
    (None, "", ["infection with novel coronavirus (covid-19)"], "U07.1", ""),
    (None, "", ["atrial fibrillation, chronic kidney disease"], "I48.9", "N18.9"),
]


@pytest.mark.parametrize(("manner", "injury", "lines", "cause", "others"), CASES)
def test_a_certificate_gets_its_cause_and_no_other_codes(manner, injury, lines, cause, others):
    found = coded(*lines, manner=manner, injury=injury)
    assert (found.underlying_cause.code, assigned(found)) == (cause, {cause, *others.split()})


def test_substances_have_their_standard_names():
    text = "mixed drug (fentanyl, para-fluorofentanyl, xanax, zorbonitazene) toxicity"
    found = coded(text, manner="accident")
    assert {x.code: x.term for x in found.codes if x.assigned and x.code[0] == "T"} == {
        "T40.4": "fentanyl, para-fluorofentanyl, zorbonitazene",
        "T42.4": "alprazolam",
    }
    assert not found.uncoded


def test_a_manner_that_is_not_natural_sends_a_natural_cause_to_review():
    found = coded("lung cancer", manner="homicide")
    assert (found.underlying_cause.code, found.status) == ("C34.9", "needs-review")
    assert any("homicide, but the cause is natural" in x.message for x in found.underlying_cause.warnings)


def test_a_pregnancy_makes_a_disease_maternal_and_leaves_an_accident():
    assert coded("pulmonary embolism", pregnant=True).underlying_cause.code == "O88.2"
    cause = coded("drowning", manner="accident", pregnant=True).underlying_cause
    assert cause.code == "W74" and any("pregnancy" in x.message for x in cause.warnings)


def test_lines_that_came_with_codes_keep_them_and_take_the_intent():
    found = coded("T40.2", manner="suicide", model=french())
    assert (assigned(found), found.underlying_cause.code) == ({"T40.2"}, "X62")
    assert assigned(coded("head injury", "W19", manner="accident", injury="car crash")) == {"S09.9", "W19"}


def test_a_taught_model_keeps_its_own_codes_until_the_circumstances_say_more():
    taught = [certificate("head injury", key=str(n)) for n in range(20)]
    taught = [replace(x, labels=(Label("S06.9", line=1),)) for x in taught]
    model = icd_model.train(taught, codes="icd10", model="naive-bayes")
    assert assigned(coded("head injury", model=model)) == {"S06.9"}
    assert coded("head injury", manner="suicide", injury="jumped", model=model).underlying_cause.code == "X80"


def test_the_learned_selector_reads_the_manner():
    chain = Chain((Condition("S06.9", 1),), manner="homicide")
    assert choose(chain).code == "Y09" and "manner homicide" in vocabulary_of([chain], ["Y09"]).features


@pytest.mark.parametrize(
    ("language", "text", "code"),
    [
        ("en", "driver of a car that struck a tree", "V47.5"),
        ("en", "passenger in a pickup in collision with a semi truck", "V54.6"),
        ("en", "car struck bicyclist", "V13.9"),
        ("en", "hit by a bus", "V04.1"),
        ("en", "pedestrian run over by a car in a driveway", "V03.0"),
        ("en", "motorcycle driver lost control", "V28.4"),
        ("en", "driver of a car in collision with another car", "V43.5"),
        ("en", "motor vehicle accident", "V89.2"),
        ("es", "peatón atropellado por un camión", "V04.1"),
        ("fr", "conducteur d'une voiture contre un arbre", "V47.5"),
        ("it", "ciclista investito da un'auto", "V13.9"),
    ],
)
def test_transport_goes_by_its_axes(language, text, code):
    terms = vocabulary(language).read(text)
    assert knowledge().widest(mechanism_of(terms, (), True)) == "transport" and transport_code(terms) == code


@pytest.mark.parametrize(
    ("language", "text", "mechanism"),
    [
        ("es", "herida por proyectil de arma de fuego", "firearm"),
        ("es", "asfixia del nacimiento", None),
        ("fr", "chute dans l'escalier", "stairs"),
        ("it", "asfissia da impiccamento", "hanging"),
        ("hu", "vízbefulladás", "drowning"),
    ],
)
def test_each_language_has_its_mechanisms(language, text, mechanism):
    assert mechanism_of((), vocabulary(language).read(text), True) == mechanism


def test_the_tables_hold_only_codes_and_the_words_only_their_names():
    known, code_set = knowledge(), english().trained.code_set
    manners = ("accident", "suicide", "homicide", "undetermined", "legal-intervention", "war")
    codes = [known.code_of(name, manner) for name in known.mechanisms for manner in manners]
    codes += [code for row in sites().values() for code in list(row.values())[3:]]
    codes += [*known.sequelae.values(), *known.traumatic.values(), *(x.who for x in drug_classes().values())]
    assert [code for code in codes if code and code not in code_set] == []
    for language in known_languages():
        words = injury_words(language)
        assert words.sites.keys() <= sites().keys() and words.natures.keys() <= sites()["head"].keys()
        assert words.mechanisms.keys() <= known.mechanisms.keys() and words.intents.keys() <= {*manners}
        assert {*words.vehicles, *words.victims} <= known.vehicles.keys()
        assert {own for _, own in substances_of(language).values()} <= drug_classes().keys()


def test_any_jumble_of_words_gives_codes_of_the_table_with_evidence_in_the_line():
    rng, code_set = random.Random(0), english().trained.code_set
    words = [
        word for _, injury, lines, *_ in CASES for word in f"{injury} {lines[0]} , ; ( ) / car truck".split()
    ]
    documents = [
        certificate(
            *("an " + " ".join(rng.choices(words, k=rng.randint(1, 9))) for _ in range(2)),
            circumstances=Circumstances(
                rng.choice(CASES)[0], " ".join(rng.choices(words, k=rng.randint(0, 4)))
            ),
        )
        for _ in range(300)
    ]
    for document, found in zip(documents, english().code(documents), strict=True):
        listed = [(x.line, x.code) for x in found.codes]
        assert len(listed) == len(set(listed)) and all(code in code_set for _, code in listed)
        for code in found.codes:
            assert all(0 <= x.start < x.end <= len(document.lines[code.line - 1].text) for x in code.evidence)
