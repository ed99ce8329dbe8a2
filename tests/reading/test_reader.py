"""What the untrained reader makes of a statement."""

import random

import pytest

from tests.rules.test_guidelines import assigned, coded, english

SIDED = ["carpal tunnel syndrome", "knee osteoarthritis", "distal radius fracture", "otitis externa"]


def test_a_code_has_its_finding_and_says_what_is_missing():
    code = coded("DISCHARGE DIAGNOSES:\n1. Carpal tunnel syndrome.")["G56.00"]
    assert (code.finding, code.missing, code.principal) == ("Carpal tunnel syndrome", ("side",), True)


def test_the_side_comes_from_the_title_of_the_operation():
    code = coded("POSTOPERATIVE DIAGNOSIS: Carpal tunnel syndrome.\nPROCEDURE: Left carpal tunnel release.")
    assert code["G56.02"].assigned and not code["G56.02"].missing


def test_a_side_elsewhere_makes_no_other_disease():
    exam = "EXAM: Right leg is warm. Right arm is strong. The right eye is clear."
    assert assigned(f"{exam}\nASSESSMENT:\n1. Heart failure.") == {"I50.9"}


def test_the_steps_of_an_operation_give_no_diagnosis():
    steps = (
        "DESCRIPTION OF PROCEDURE: She was prepped and draped in a sterile fashion. A skin wheal was raised."
    )
    assert assigned(f"POSTOPERATIVE DIAGNOSIS: Umbilical hernia.\n{steps}") == {"K42.9"}


def test_a_listed_diagnosis_with_no_code_is_uncoded_and_goes_to_review():
    text = "DISCHARGE DIAGNOSES:\n1. Gout.\n2. Zorblaxian quuxitude.\n3. No pneumonia."
    [result] = english().code([text])
    assert [text[x.start : x.end] for x in result.uncoded] == ["Zorblaxian quuxitude"]
    assert result.status == "needs-review"


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        ("Hernia - umbilical", "K42.9"),
        ("Nuclear sclerotic cataract OS", "H25.12"),
        ("Primary open angle glaucoma OU, mild", "H40.1131"),
        ("End-stage renal disease from hypertension", "I12.0 N18.6"),
        ("Intrauterine pregnancy at term", "Z33.1"),
        ("Family history of colon cancer", "Z80.0"),
        ("Allergic rhinitis rather than a sinus infection", "J30.9"),
    ],
)
def test_kinds_of_title(text, codes):
    assert assigned(text) == set(codes.split())


@pytest.mark.parametrize("name", SIDED)
def test_a_side_changes_only_the_side(name):
    [plain], [right], [left] = (assigned(f"{side} {name}".strip()) for side in ("", "Right", "Left"))
    describe = english().trained.code_set.describe
    assert plain[:3] == right[:3] and describe(right).replace("right", "left") == describe(left) != describe(
        right
    )


def test_any_words_give_complete_codes_with_evidence_in_the_text():
    rng, table = random.Random(0), english().trained.code_set
    words = " ".join(rng.sample(sorted(table.descriptions.values()), 200)).split()
    texts = [f"DIAGNOSES: {' '.join(rng.choices(words, k=rng.randint(1, 12)))}." for _ in range(150)]
    found = [
        (x, y) for x, own in zip(texts, english().code(texts), strict=True) for y in own.codes if y.assigned
    ]
    parents = {x[:n].rstrip(".") for x in table.descriptions for n in range(3, len(x))}
    assert len(found) > 20 and not [y.code for _, y in found if y.code not in table or y.code in parents]
    assert all(0 <= z.start < z.end <= len(x) for x, y in found for z in y.evidence)
