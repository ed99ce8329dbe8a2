"""Gives a trained model another reader, or none."""

import dataclasses

from msgspec.structs import replace

from icd_model.records.calibration import Thresholds
from icd_model.records.readers import NO_READER, ReaderRecord, check_reader
from icd_model.storage.artifact import TrainedModel


def with_reader(trained: TrainedModel, name: str | None) -> TrainedModel:
    """None keeps the one that it has. A new one has not been tried, and nothing of it is measured."""
    own = trained.manifest.reader
    if name is None or name == (own.name if own else NO_READER):
        return trained
    check_reader(name)
    built_in = own.built_in if own else trained.manifest.report.reports
    if name == NO_READER:
        return with_record(trained, None, built_in)
    return with_record(trained, ReaderRecord(name, built_in), Thresholds(built_in.assigned))


def with_record(trained: TrainedModel, reader: ReaderRecord | None, reports: Thresholds) -> TrainedModel:
    report = replace(trained.manifest.report, reports=reports)
    return dataclasses.replace(trained, manifest=replace(trained.manifest, reader=reader, report=report))
