import numpy as np
import pytest

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.languages.language import load_language
from icd_model.models.evidence.terminology import index as columns
from icd_model.models.evidence.terminology.catalogue import build_catalogue
from icd_model.models.evidence.terminology.table import table_wordings
from icd_model.models.evidence.terminology.word_alignment import ibm_model_1
from icd_model.models.evidence.terminology.wordings import Source
from icd_model.numerics.arrays import owners_of
from icd_model.records.documents import Term
from icd_model.text.descriptions import Descriptions
from tests.evidence.corpus import TABLE, learn

ENGLISH = Descriptions(load_language("en"))


@pytest.mark.parametrize(
    ("description", "alternatives"),
    [
        ("Calculus of kidney or ureter", {"calculus of kidney", "calculus of ureter"}),
        ("Varicella [chickenpox]", {"chickenpox"}),
        ("Cough", set()),
    ],
)
def test_a_description_gives_its_alternatives(description, alternatives):
    found = table_wordings(build_code_set(System.CM, "test", {"A00": description}), ["A00"], ENGLISH)
    assert {" ".join(x.required.split()) for x in found if x.source == Source.ALTERNATIVE} == alternatives


def test_the_catalogue_knows_each_codes_descendants():
    table = build_code_set(System.CM, "test", {"J18.1": "Lobar", "J18.9": "Unspecified", "J20": "Other"})
    catalogue = build_catalogue(table, list(table.descriptions), ENGLISH)
    assert catalogue.past_descendants.tolist() == [3, 2, 3, 4]
    assert catalogue.category.tolist() == [0, 0, 0, 1]
    assert (catalogue.unspecified[2], catalogue.other[3]) == (1, True)


def test_every_entry_is_in_the_postings_of_its_heaviest_stem():
    index = learn().proposer.tables.entries
    posted = set(zip(owners_of(index.lists).tolist(), index.postings[:, columns.ENTRY].tolist(), strict=True))
    for entry in np.flatnonzero(index.total > 0).tolist():
        own = slice(*index.starts[entry : entry + 2])
        assert (index.stem[own][index.weight[own].argmax()], entry) in posted


def test_word_alignment_tells_words_apart_by_the_pairs_that_share_them():
    pairs = [([0, 1], [10, 11]), ([0, 2], [10, 12]), ([3, 1], [13, 11])]
    slots = [(sources, target) for sources, targets in pairs for target in targets]
    links = [(slot, source, target) for slot, (sources, target) in enumerate(slots) for source in sources]
    found = ibm_model_1(*np.array(links).T, iterations=20, smoothing=0.01)
    likely = found.probability > 0.5
    assert dict(zip(found.source[likely], found.target[likely], strict=True)) == {0: 10, 1: 11, 2: 12, 3: 13}


@pytest.mark.parametrize("learns", [True, False])
def test_terms_beside_their_descriptions_teach_substitutes(learns):
    terms = [Term("claudicación cardiaca", ("I50.9",)), Term("claudicación renal aguda", ("N17.9",))]
    learned = learn(dictionary=terms, table=TABLE, substitutions=learns, everyday=False)
    table, stems = learned.proposer.tables.substitutions, learned.vocabulary.stems
    [said] = [number for number, stem in enumerate(stems) if stem.startswith("claudic")]
    meant = [stems[stem][:8] for stem in table.stem[table.starts[said] : table.starts[said + 1]]]
    assert meant == ["insufici"] * learns
