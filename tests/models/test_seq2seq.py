from msgspec.structs import replace

from icd_model.pipeline.predictor import Predictor
from icd_model.records.documents import Document, Line
from icd_model.training.fitting import train_model
from tests.models import samples


def code_line(trained, text):
    [result] = Predictor(trained).code([Document("1", text, (Line(1, text),))])
    return sorted((code for code in result.codes if code.assigned), key=lambda code: code.position)


def test_a_line_gives_a_sequence_of_codes_with_the_words_attended_to():
    text = "diabète de type 2, HTA"
    codes = code_line(samples.certificate_model("seq2seq"), text)
    assert [code.code for code in codes] == ["E11.9", "I10"]
    assert text[codes[1].evidence[0].start : codes[1].evidence[0].end] == "HTA"


def test_a_typo_leaves_the_code():
    assert samples.assigned(code_line(samples.certificate_model("seq2seq"), "choc septiqe")) == ["A41.9"]


def test_raw_certificates_are_aligned_before_learning():
    table, train, terms, _ = samples.certificate_data("fr")
    raw = [
        replace(d, labels=tuple(replace(x, line=None, standard_text=None) for x in d.labels)) for d in train
    ]
    trained = train_model(samples.options("seq2seq", "fr"), table, raw, train, terms)
    assert samples.assigned(code_line(trained, "embolie pulmonaire")) == ["I26.9"]


def test_a_dictionary_alone_is_enough():
    table, _, terms, _ = samples.certificate_data("it")
    trained = train_model(samples.options("seq2seq", "it"), table, dictionary=terms)
    rankings = samples.ranked(trained, [Document("1", term.text) for term in terms], 1)
    right = [
        codes[0].code.replace(".", "") in term.codes for codes, term in zip(rankings, terms, strict=True)
    ]
    assert sum(right) > len(terms) / 2
