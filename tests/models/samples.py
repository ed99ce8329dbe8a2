"""Models trained on the bundled samples, each once."""

from functools import cache

from icd_model.codes.spelling import System
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.formats.terminology.dictionaries import read_dictionary
from icd_model.pipeline.predictor import Predictor
from icd_model.sample import certificates, reports
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions

SPANISH = ReadOptions(language="es")
QUICK = {
    "attention": {"epochs": "2", "dimension": "96"},
    "ensemble": {"members": "naive-bayes,tfidf,frequency"},
    "seq2seq": {"epochs": "25", "patience": "25", "dimension": "48", "rate": "0.01", "batch": "16"},
}


@cache
def report_table(system=System.CM):
    path = reports().procedures if system is System.PCS else reports().diagnoses
    return read_code_table(str(path), system, SPANISH)


def coded_reports():
    return list(read_documents(reports().train, SPANISH))


def uncoded_reports():
    return list(read_documents(reports().uncoded, SPANISH))


def options(kind, language="es", seed=0, **settings):
    given = QUICK.get(kind, {}) | {name: str(value) for name, value in settings.items()}
    return TrainOptions(language=language, model=kind, device="cpu", seed=seed, settings=given)


@cache
def report_model(kind, system=System.CM, seed=0, **settings):
    return train_model(options(kind, seed=seed, **settings), report_table(system), coded_reports())


def certificate_data(language):
    """The table, the coded certificates, the dictionary and the uncoded certificates."""
    sample, reading = certificates(language), ReadOptions(language=language)
    return (
        read_code_table(str(sample.table), System.WHO, reading),
        list(read_documents(sample.train, reading)),
        read_dictionary(sample.dictionary, reading),
        list(read_documents(sample.uncoded, reading)),
    )


@cache
def certificate_model(kind, language="fr", **settings):
    table, train, terms, _ = certificate_data(language)
    return train_model(options(kind, language, **settings), table, train, train, terms)


def assigned(codes, line=None):
    return [code.code for code in codes if code.assigned and line in (None, code.line)]


def ranked(trained, documents, top):
    """The model's own rankings, with no context."""
    return [result.codes for result in Predictor(trained).code(documents, top, "ignore")]
