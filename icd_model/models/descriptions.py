"""The codes that a model which reads descriptions can tell apart."""

from icd_model.labels import codes_of
from icd_model.models.protocol import TrainingData


def distinct_codes(data: TrainingData) -> list[str]:
    """Leaves out a parent that no label uses if a child has the same description: both would be assigned."""
    used = {code for document in data.train for code in codes_of(document)}
    used.update(code for term in data.dictionary for code in term.codes)
    allowed, wording, children = set(data.codes), data.code_set.descriptions, data.code_set.children()
    return [
        code
        for code in data.codes
        if code in used
        or not any(child in allowed and wording[child] == wording[code] for child in children.get(code, ()))
    ]
