"""The marks, answers and headings of forms, in every language at once, since a file does not say its own."""

from functools import cache
from typing import Any

from icd_model.languages.folders import folded_phrases, known_languages, read_settings
from icd_model.languages.folding import fold_phrase

EMPTY_BOX, TICKED_BOX = "☐", "☒"
"""What converted text has for any kind of box."""
EMPTY_BOXES = "\uf0a8\uf06f☐□◻⬜▢🞎🞏🔲"
TICKS = "\uf0fe\uf0fd\uf078\uf0fc☒☑⊠⌧🗵🗷🗹✅✓✔🗸✗✘◉⦿🔘"
"""The first of these and of the empty ones are Wingdings, as they are when pasted from Word."""
HOLLOW_BULLETS = "❏❐❑❒○◯⚪❍"
"""These are empty boxes only where others are ticked."""
RULE = "―――"
"""The line that parts a page's header, footer and footnotes from its body."""

YES = [
    "yes", "y", "present", "positive", "sí", "si", "presente", "oui", "présent", "sì", "igen", "van", "да",
    "есть", "ja", "sim",
]  # fmt: skip
NO = [
    "no", "n", "absent", "negative", "denies", "ausente", "niega", "non", "assente", "nem", "nincs", "нет",
    "nein", "não",
]  # fmt: skip
UNSURE = [
    "unknown", "unsure", "n/a", "na", "ns/nc", "desconocido", "inconnu", "nsp", "sconosciuto", "ismeretlen",
    "неизвестно",
]  # fmt: skip
_ANSWERS = {fold_phrase(word): words is YES for words in (YES, NO, UNSURE) for word in words}
_LONGEST_LABEL = 60


def answer(cell: str) -> bool | None:
    """True for a yes, False for any other answer, and None for what is no answer."""
    return _ANSWERS.get(fold_phrase(cell)) if len(cell) < _LONGEST_LABEL else None


def section_titled(label: str) -> str | None:
    """The kind of section that these words head, by its name in `headings.toml`.

    >>> section_titled("DISCHARGE DIAGNOSES:"), section_titled("Asthma")
    ('diagnoses', None)
    """
    if len(label) > _LONGEST_LABEL or len(folded := fold_phrase(label)) < 3:
        return None
    headings, qualifiers = _headings()
    return headings.get(folded) or headings.get(" ".join(x for x in folded.split() if x not in qualifiers))


@cache
def _headings() -> tuple[dict[str, str], set[str]]:
    files = [read_settings(language, "headings.toml", dict[str, Any]) for language in known_languages()]
    sections = (section for file in files for section in file.get("sections", {}).items())
    qualifiers = {word for file in files for word in folded_phrases(file.get("qualifier", ""))}
    return {phrase: name for name, listed in sections for phrase in folded_phrases(listed)}, qualifiers
