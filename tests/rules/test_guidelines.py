"""A model with no training data, from mentions to a code set."""

import json
import random
import re
from functools import cache
from itertools import permutations
from pathlib import Path

import msgspec
import pytest

import icd_model
from icd_model import Document
from icd_model.codes.guidelines import guidelines
from icd_model.codes.hierarchy import Hierarchy
from icd_model.formats.io.markup import plain_text
from icd_model.languages.folders import known_languages
from icd_model.languages.wording import wording_of
from icd_model.records.documents import Span
from icd_model.records.findings import Finding
from icd_model.rules.guidelines.case import share_words
from icd_model.rules.guidelines.drugs import drug_classes
from icd_model.rules.guidelines.overlap import _related
from icd_model.rules.guidelines.rulebook import RULES

CASES = Path(__file__).with_name("cases")
TEXTS = [json.loads(line) for line in (CASES / "texts.jsonl").read_text().splitlines()]
KINDS = [json.loads(line) for line in (CASES / "kinds.jsonl").read_text().splitlines()]


@cache
def english():
    return icd_model.train(codes="icd10cm", device="cpu")


def coded(text, **options):
    [result] = english().code([text], **options)
    return {code.code: code for code in result.codes}


def assigned(text, **options):
    return {name for name, code in coded(text, **options).items() if code.assigned}


@pytest.mark.parametrize("case", TEXTS, ids=[case["text"][:30] for case in TEXTS])
def test_short_texts(case):
    assert assigned(plain_text(case["text"], "")) == set(case["codes"])


@pytest.mark.parametrize("case", KINDS, ids=[case["id"] for case in KINDS])
def test_kinds_of_report(case):
    codes = [x for x in coded(case["text"], guidelines=case["guidelines"]).values() if x.assigned]
    assert [start for start in case["has"] if not any(x.code.startswith(start) for x in codes)] == []
    assert [x.code for x in codes if x.code.startswith(tuple(case["lacks"]))] == []
    assert "principal" not in case or (codes[0].principal and codes[0].code.startswith(case["principal"]))


def test_whole_notes():
    notes = icd_model.read(CASES / "notes.jsonl")
    results = english().code(notes)
    assert icd_model.score(notes, results).f1 > 0.9
    principal = [[code.code for code in result.codes if code.principal] for result in results]
    assert principal == [["I13.0"], ["E11.42"], ["N13.2"], ["J96.01"], ["I21.4"]]


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("L knee OA", "M17.12"),
        ("Bilateral carpal tunnel syndrome", "G56.03"),
        ("Left breast cancer, upper outer quadrant", "C50.412"),
        ("Laceration of left index finger", "S61.211A"),
        ("Alzheimer's dementia", "G30.9 F02.80"),
        ("All questions were answered. She has ALL.", "C91.00"),
        ("Past medical history: asthma, appendicitis, gout.", "J45.909 M10.9"),
        ("She has diabetes, and so does the family. Mother with diabetes.", "E11.9 Z83.3"),
        ("Principal diagnosis: stroke\nSecondary diagnoses:\n* gout\n* asthma", "I63.9 M10.9 J45.909"),
        ("h/o DVT, on warfarin", "Z86.718 Z79.01"),
        ("Assessment and Plan:\n1. Gout\nPlan: watch the nausea\n2. Asthma\nPlan: inhaler", "M10.9 J45.909"),
    ],
)
def test_kinds_of_wording(text, codes):
    assert assigned(text) == set(codes.split())


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("The prostate is smooth. Sinus rhythm. Skin warm and dry.", ""),
        ("Lung cancer with brain mets", "C34.90 C79.31"),
        ("Atrial fibrillation with rapid ventricular response", "I48.91"),
        ("Right knee pain and swelling", "M25.561 M25.461"),
        ("Anxiety and depression", "F41.9 F32.A"),
        ("Asthma without acute exacerbation", "J45.909"),
    ],
)
def test_a_name_takes_only_its_own_words(text, codes):
    assert assigned(text) == set(codes.split())


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Melena. Bleeding duodenal ulcer", "K26.4"),
        ("Duodenal ulcer, no bleeding or perforation", "K26.9"),
        ("Chest pain and shortness of breath", "R07.9 R06.02"),
        ("Crohn's disease of the ileum with obstruction", "K50.012"),
        ("Chronic DVT of the right popliteal vein", "I82.531"),
        ("Ocular hypertension, both eyes", "H40.053"),
        ("Adenocarcinoma of the right upper lobe of lung with brain mets", "C34.11 C79.31"),
        ("Breast cancer metastatic to bone and liver", "C50.919 C79.51 C78.7"),
        ("History of lung cancer, on chemotherapy. Neutropenic fever", "C34.90 D70.9 R50.81"),
        ("Colon cancer, in remission", "Z85.038"),
        ("Type 1 diabetes with DKA", "E10.10"),
        ("Preeclampsia at 32 weeks", "O14.93 Z3A.32"),
        ("Intentional overdose of sertraline", "T43.222A"),
        ("Left leg abscess and cellulitis", "L02.416 L03.116"),
        ("Right knee arthritis", "M17.11"),
        ("Rash due to amoxicillin", "L27.0 T36.0X5A"),
        ("Assessment: Gout. She has had some trouble with fatigue over the weekend.", "M10.9"),
    ],
)
def test_the_words_around_a_mention_decide_its_code(text, codes):
    assert assigned(text) == set(codes.split())


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Sepsis due to E. coli UTI", "A41.51 N39.0"),
        ("Septic shock from MRSA pneumonia", "A41.02 R65.21 J15.212"),
        ("Pneumonia, due to Klebsiella.", "J15.0"),
        ("Pneumonia. UTI due to Klebsiella.", "J18.9 N39.0 B96.1"),
        ("Left breast cancer with lung metastases", "C50.912 C78.00"),
        ("Ventral hernia with obstruction", "K43.6"),
        ("Infected right knee prosthesis, MSSA", "T84.53XA B95.61"),
        ("Ischemic stroke of the left MCA with right hemiparesis", "I63.512 G81.91"),
        ("Glioblastoma of the temporal lobe with cerebral edema", "C71.2 G93.6"),
        ("Type 2 diabetes with neuropathy and nephropathy", "E11.40 E11.21"),
        ("Sickle cell crisis with acute chest syndrome", "D57.01"),
        ("Diabetic retinopathy, mild nonproliferative, both eyes", "E11.3293"),
        ("Left foot abscess", "L02.612"),
        ("Admitted for elective hip arthroplasty for osteoarthritis of the right hip", "M16.11"),
        ("Newborn with jaundice and hypoglycemia", "P59.9 P70.4"),
        ("C.O.P.D. exacerbation", "J44.1"),
    ],
)
def test_findings_that_stand_together(text, codes):
    assert assigned(text) == set(codes.split())


@pytest.mark.parametrize(
    ("text", "principal"),
    [
        ("Known hypertension and gout, admitted with pneumonia.", "J18.9"),
        ("Urinary tract infection with sepsis.", "A41.9"),
        ("Choledocholithiasis with acute cholangitis. Sepsis.", "A41.9"),
        ("Admitted for asthma.\nDischarge diagnoses:\n1. Gout\n2. Asthma", "M10.9"),
    ],
)
def test_the_principal_diagnosis_is_what_brought_the_patient_in(text, principal):
    assert [name for name, code in coded(text).items() if code.principal] == [principal]


def test_each_change_has_its_reason():
    codes = coded("Cough and fever. Pneumonia. Hypertension. Heart failure.")
    assert codes["R05.9"].reason == "part of J18.9" and codes["I10"].reason == "combined into I11.0"
    assert codes["I11.0"].reason == "combines I10 with I50.9" and codes["J18.9"].reason is None


def test_doubt_is_coded_for_an_inpatient_and_its_symptoms_for_an_outpatient():
    text = "Cough. Possible pneumonia."
    assert assigned(text) == {"J18.9"}
    assert assigned(text, guidelines="outpatient") == {"R05.9"}


def test_ignoring_context_turns_the_guidelines_off():
    assert assigned("Cough. Pneumonia. No fever.", context="ignore") == {"R05.9", "J18.9", "R50.9"}


@pytest.mark.parametrize(("age", "codes"), [(0, ["P24"]), (40, [])])
def test_a_newborns_code_needs_a_newborn(age, codes):
    [result] = english().code([Document("1", "Meconium aspiration", age=age)])
    assert [x.code[:3] for x in result.codes if x.assigned] == codes


def test_whatever_the_text_codes_are_complete_single_and_within_it():
    rng, hierarchy = random.Random(0), Hierarchy(english().trained.code_set)
    pieces = [case["text"] for case in (*TEXTS, *KINDS)] + [
        "ASSESSMENT",
        "Plan:",
        "- ",
        "1. ",
        "Denies:",
        "",
        "🙂",
    ]
    texts = [rng.choice(["\n", ". ", " "]).join(rng.sample(pieces, rng.randint(1, 8))) for _ in range(150)]
    results = english().code(texts)
    for text, result in zip(texts, results, strict=True):
        assert len({code.code for code in result.codes}) == len(result.codes)
        assert sum(code.principal for code in result.codes) <= 1
        for code in (code for code in result.codes if code.assigned):
            assert code.code in hierarchy.code_set and code.code not in hierarchy.children, text
            assert code.evidence and all(0 <= x.start < x.end <= len(text) for x in code.evidence)
    assert english().code(texts[7:8])[0].codes == results[7].codes


def test_the_rules_give_only_codes_of_the_table_and_cite_their_sections():
    parts, code_set = msgspec.structs.astuple(guidelines())[:-1], english().trained.code_set
    given = [getattr(row, "code", "") for part in parts for row in getattr(part, "rows", ())]
    given += [x for own in drug_classes().values() for x in (own.poisoning, own.allergy, own.long_term)]
    given += [x for device in guidelines().devices.rows for x in device.faults.values()]
    given += [x for language in known_languages() for x in wording_of(language).stated]
    assert len(given) > 400 and [code for code in given if code and code not in code_set] == []
    assert all(re.match("I[IV]*\\b", x.section) for x in (*parts, *RULES))


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_language_has_words_for_each_device_and_fault(language):
    devices, wording = guidelines().devices.rows, wording_of(language)
    assert set(wording.devices) == {x.name for x in devices}
    assert set(wording.faults) == {name for x in devices for name in x.faults}


@pytest.mark.parametrize("seed", range(20))
def test_related_codes_are_those_that_start_alike_or_share_words(seed):
    rng, codes = random.Random(seed), []
    for number in rng.sample(range(100), 8):
        spans = tuple(Span(x, x + rng.randint(1, 6)) for x in rng.sample(range(60), rng.randint(0, 3)))
        codes.append(Finding(f"I{number:02}", "", 0.9, spans))
    assert _related(codes) == [
        (x, y) for x, y in permutations(codes, 2) if x.code[:2] == y.code[:2] or share_words(x, y)
    ]
