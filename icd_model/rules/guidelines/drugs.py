"""The classes of drugs, each with its codes."""

from functools import cache
from importlib.resources import files

import msgspec

from icd_model.languages.folders import read_rows

ACCIDENTAL, INTENTIONAL, ADVERSE, UNDERDOSING = "1", "2", "5", "6"
"""The character of a drug's code that gives the intent."""


class DrugClass(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str = msgspec.field(name="class")
    who: str
    """The code for a poisoning in WHO's ICD-10, which leaves the intent to the external cause."""
    poisoning: str
    """The code for an accidental one. This and the rest are empty where there is none."""
    allergy: str
    long_term: str

    def code_of(self, intent: str) -> str:
        """
        >>> drug_classes()["penicillins"].code_of(ADVERSE)
        'T36.0X5A'
        """
        drug, _, ending = self.poisoning.rpartition(ACCIDENTAL)
        return drug and drug + intent + ending


@cache
def drug_classes() -> dict[str, DrugClass]:
    return {row.name: row for row in read_rows(files(__package__) / "drugs.tsv", DrugClass)}
