"""What is learned of one side of the body serves the other."""

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.languages.folding import fold
from icd_model.languages.language import load_language
from icd_model.models.evidence.terminology.sides import Side, find_sides
from icd_model.models.evidence.terminology.wordings import Source
from icd_model.records.documents import Document, Label, Span
from tests.evidence.corpus import features, learn

ROWS = {
    "H66.90": "Otitis media, no especificada, oído no especificado",
    "H66.91": "Otitis media, no especificada, oído derecho",
    "H66.92": "Otitis media, no especificada, oído izquierdo",
    "I50.1": "Insuficiencia ventricular izquierda",
    "I50.9": "Insuficiencia cardiaca, no especificada",
}
TABLE = build_code_set(System.CM, "test", ROWS)
LEFT = Document("1", "Tabardillo izdo.", labels=(Label("H66.92", mentions=((Span(0, 15),),)),))


def test_only_codes_that_differ_in_nothing_else_are_a_group():
    side, group = find_sides(list(ROWS), list(map(fold, ROWS.values())), load_language("es"))
    assert side.tolist() == [Side.UNSPECIFIED, Side.RIGHT, Side.LEFT, Side.LEFT, Side.NONE]
    assert group.tolist() == [0, 0, 0, 3, 4]


def test_a_term_is_mirrored_for_each_other_side():
    learned = learn([LEFT], table=TABLE, everyday=False)
    index = learned.proposer.tables.entries
    entries = zip(learned.entries, index.code, index.source, strict=True)
    mirrored = {text: learned.codes[code] for text, code, source in entries if source == Source.MIRRORED}
    assert mirrored == {"tabardillo": "H66.90", "tabardillo derecho": "H66.91"}


def test_the_ranker_is_told_whether_the_text_gives_a_codes_side():
    learned, text = learn([LEFT], table=TABLE), "Otitis media dcha. Mano izquierda."
    right, left = (features(learned, text, code) for code in ("H66.91", "H66.92"))
    assert right["match.side_agrees"] > 0 == right["match.side_differs"]
    assert features(learned, "Otitis media dcha", "H66.90")["match.side_differs"] > 0
    assert right["match.side_in_passage"] == left["match.side_in_passage"] == 0
