"""What a user should be told when training, though none of it stops the training."""

from collections import Counter
from collections.abc import Iterable

from icd_model.codes.code_set import CodeSet
from icd_model.codes.spelling import parse_code
from icd_model.labels import serves
from icd_model.records.documents import Document, Term
from icd_model.rules.checks.edition import is_in_edition
from icd_model.text.context.cues import missing_cues_notice

_SHOWN = 10


def training_notices(
    code_set: CodeSet, language: str, train: Iterable[Document] = (), dictionary: Iterable[Term] = ()
) -> list[str]:
    """One line for each matter. Takes the labels as they were read, in any spelling."""
    notices = []
    if lacking := codes_outside_edition(code_set, train, dictionary):
        shown = ", ".join(lacking[:_SHOWN])
        more = f" and {len(lacking) - _SHOWN} more" if len(lacking) > _SHOWN else ""
        notices.append(
            f"The edition {code_set.edition} lacks {len(lacking)} of the labels' codes: {shown}{more}. "
            "They are kept as given, and carry a warning when assigned."
        )
    if notice := missing_cues_notice(language):
        notices.append(notice)
    return notices


def codes_outside_edition(
    code_set: CodeSet, train: Iterable[Document], dictionary: Iterable[Term] = ()
) -> list[str]:
    """The codes of the labels and the dictionary that the table does not list, most used first."""
    system = code_set.system
    written = Counter(label.code for doc in train for label in doc.labels or () if serves(label, system))
    written.update(code for term in dictionary for code in term.codes)
    lacking: Counter[str] = Counter()
    for spelling, count in written.items():
        code = parse_code(spelling, system)
        if code is not None and not is_in_edition(code_set.conversions.get(code, code), code_set):
            lacking[code] += count
    return [code for code, _ in lacking.most_common()]
