"""Tries a language model on the bundled reports. One no better than the built-in reader is refused."""

from collections.abc import Iterable, Sequence
from importlib.resources import files

import msgspec
from msgspec.structs import replace

from icd_model.codes.spelling import System
from icd_model.errors import ReaderError
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.pipeline.batch import CodedPassage
from icd_model.pipeline.predictor import Predictor
from icd_model.reading.llm.asking import Asker
from icd_model.reading.llm.prompts import prompt_version
from icd_model.records.documents import Document, Label
from icd_model.records.readers import ReaderTrial
from icd_model.records.results import Setting, assigned_codes
from icd_model.records.stays import Stay
from icd_model.storage.artifact import TrainedModel
from icd_model.storage.readers import with_reader, with_record
from icd_model.training.adaptation import f1_of
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions

_FIRST = 3


class BundledReport(msgspec.Struct, forbid_unknown_fields=True):
    patient_class: Setting
    texts: dict[str, str]
    """By language."""
    diagnoses: str
    optional: str = ""
    """These count neither way, and nor do external causes."""
    procedures: str = ""

    def codes(self, system: System) -> list[str]:
        return (self.procedures if system is System.PCS else self.diagnoses).split()


def bundled_reports() -> list[BundledReport]:
    content = (files(__package__) / "trial.toml").read_bytes()
    return msgspec.toml.decode(content, type=dict[str, list[BundledReport]])["reports"]


def tried(trained: TrainedModel, asker: Asker) -> TrainedModel:
    """The model with its reader's figures. It stays untried while a batch's requests have no answers."""
    reader = trained.manifest.reader
    if reader is None or reader.trial:
        return trained
    own = Predictor(trained)
    predictor = (own if _suits(own) else Predictor(with_reader(_standard(), reader.name))).with_asker(asker)
    reports = [x for x in bundled_reports() if x.codes(predictor.trained.manifest.system)]
    failures, coded = asker.usage.failures, _coded(predictor, reports[:_FIRST])
    # A model that gets nothing right in the first few is not asked further.
    if any(x.fault == "open" for x in coded) or _figures(predictor, reports, coded).reader:
        coded += _coded(predictor, reports[_FIRST:])
    asker.count(failures=failures - asker.usage.failures)
    if any(x.fault == "open" for x in coded):
        return trained
    if any(x.fault == "unavailable" for x in coded):
        raise ReaderError(f"{reader.name} cannot be tried, as its server is down or busy.")
    if (trial := _figures(predictor, reports, coded)).reader <= trial.built_in:
        raise ReaderError(
            f"{reader.name} is refused as a reader. On {len(coded)} bundled reports its F1 is "
            f"{trial.reader:.2f}, and the built-in reader's is {trial.built_in:.2f}. "
            "Serve a stronger model, or use none."
        )
    reader = replace(reader, trial=trial, prompt=prompt_version())
    return with_record(trained, reader, trained.manifest.report.reports)


def _coded(predictor: Predictor, reports: Sequence[BundledReport]) -> list[CodedPassage]:
    language = predictor.trained.manifest.language
    return predictor.passages(
        [Document("", x.texts[language], stay=Stay(patient_class=x.patient_class)) for x in reports]
    )


def _figures(
    predictor: Predictor, reports: Sequence[BundledReport], coded: Sequence[CodedPassage]
) -> ReaderTrial:
    """A report that the reader could not read counts as one in which it found nothing."""
    listed, gold, read, built_in = predictor.axes.naming.hierarchy.listed, [], [], []
    for report, own in zip(reports, coded, strict=False):
        codes = {listed(x) or x for x in report.codes(predictor.trained.manifest.system)}
        gold.append(Document("", "", labels=tuple(map(Label, codes))))
        optional, given = {listed(x) for x in report.optional.split()} - codes, assigned_codes(own.codes)
        read.append(_counted(() if own.fault else given, optional))
        built_in.append(_counted(given if own.fault else own.built_in, optional))
    return ReaderTrial(round(f1_of(gold, read), 3), round(f1_of(gold, built_in), 3))


def _suits(predictor: Predictor) -> bool:
    """Whether the bundled reports are in its language and its table, and it reads them at its best."""
    manifest, reports = predictor.trained.manifest, bundled_reports()
    codes = [x for report in reports for x in report.codes(manifest.system)]
    has_codes = manifest.system is not System.WHO and all(map(predictor.axes.naming.hierarchy.listed, codes))
    return has_codes and manifest.language in reports[0].texts and manifest.practice.reads_statements


def _standard() -> TrainedModel:
    code_set = read_code_table("icd10cm", System.CM, ReadOptions(language="en"))
    return train_model(TrainOptions(language="en", underlying_cause=False), code_set)


def _counted(codes: Iterable[str], optional: set[str | None]) -> set[str]:
    return {x for x in codes if x not in optional and not ("V" <= x < "Z" and "." in x)}
