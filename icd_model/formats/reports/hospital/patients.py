"""Whether two entries are of one patient, by what little is known of each."""

from datetime import datetime

import msgspec

from icd_model.formats.reports.hospital.entries import Arrival
from icd_model.records.documents import Sex

_A_FEW_DAYS = 0.01
_MOST_NUMBERS = 100


class Patient(msgspec.Struct, frozen=True):
    sex: Sex | None = None
    born: float | None = None
    admission: datetime | None = None
    numbers: frozenset[tuple[str, str]] = frozenset()
    """Each with who gave it. They are known only within one input."""

    def knowing(self, later: "Patient") -> "Patient":
        born = self.born if later.born is None else later.born
        numbers = self.numbers | later.numbers if len(self.numbers) < _MOST_NUMBERS else self.numbers
        return Patient(later.sex or self.sex, born, later.admission or self.admission, numbers)


def patient_of(arrival: Arrival) -> Patient:
    entry, numbers = arrival.entry, {(arrival.numbered_by, x) for x in arrival.patient}
    if subject := entry.cells.get("subject"):
        numbers.add(("FHIR", subject.rpartition("/")[2].rpartition(":")[2]))
    return Patient(entry.sex, entry.born, entry.details.admission, frozenset(numbers))


def is_of(arrival: Arrival, known: Patient) -> bool:
    given = patient_of(arrival)
    other_sex = bool(given.sex and known.sex and given.sex != known.sex)
    apart = None if given.born is None or known.born is None else abs(given.born - known.born)
    other_birth = apart is not None and apart > _A_FEW_DAYS
    if not {x for _, x in given.numbers}.isdisjoint(x for _, x in known.numbers):
        return not (other_sex and other_birth)
    if not {x for x, _ in given.numbers}.isdisjoint(x for x, _ in known.numbers):
        return False
    # The admissions system may correct a sex or a birth date.
    if arrival.entry.action == "update" and given.admission and given.admission == known.admission:
        return not (other_sex and other_birth)
    return not (other_sex or other_birth or (apart is None and given.numbers and known.numbers))
