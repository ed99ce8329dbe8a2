"""Invented certificates, and small models of them."""

import random
from functools import cache

import icd_model
from icd_model.records.documents import Document, Label, Line
from icd_model.sample import certificates

DIRECT = ["J18.9", "A41.9", "I50.9", "J96.0", "I46.9", "N17.9"]
DISEASES = ["C34.9", "C16.9", "I21.9", "G30.9", "K74.6", "I64", "C50.9"]


def certificate(*lines, cause=None, key="1", **details):
    """A line is its codes with spaces between them, or a text in lower case. `II:` starts part II."""
    made = []
    for number, line in enumerate(lines, 1):
        number, line = (6, line[3:]) if line.startswith("II:") else (number, line)
        is_text = not line[1].isdigit()
        made.append(Line(number, line * is_text, codes=() if is_text else tuple(line.split())))
    labels = tuple(Label(code, line=line.number) for line in made for code in line.codes)
    text = "\n".join(line.text for line in made)
    return Document(key, text, tuple(made), labels=labels or None, primary_cause=cause, **details)


def history(count, seed=0):
    """Of an office that prefers diabetes wherever it stands, and joins it with a renal failure."""
    rng, found = random.Random(seed), []
    for number in range(count):
        direct, disease, has_diabetes = rng.choice(DIRECT), rng.choice(DISEASES), rng.random() < 0.4
        cause = disease if not has_diabetes else "E11.2" if direct == "N17.9" else "E11.9"
        lines = [direct, disease, *["II:E11.9"] * has_diabetes]
        found.append(certificate(*lines, cause=cause, key=str(number), age=rng.randrange(50, 90), year=2024))
    return found


@cache
def french(with_history=False, **options):
    sample = certificates("fr")
    corpora = [sample.train, *([history(1000)] if with_history else [])]
    return icd_model.train(
        *corpora,
        codes=sample.table,
        dictionary=sample.dictionary,
        system="who",
        language="fr",
        device="cpu",
        **options,
    )


def result(model, *lines, **details):
    return model.code([certificate(*lines, **details)])[0]
