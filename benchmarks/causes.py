"""Measures the selection of underlying causes on Brazil's certificates, and from Peru's text.

Usage: python -m benchmarks.causes DEATHS [--peru]
"""

import argparse
import gc
import tempfile
import time
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

import icd_model
from benchmarks.speed import alone, peak_megabytes
from icd_model.causes.selection import Selection, cause_threshold
from icd_model.causes.who_steps import select_by_steps
from icd_model.codes.spelling import System, parse_code
from icd_model.models.devices import limit_threads
from icd_model.records.results import RankedCode, UnderlyingCause, cause_of
from icd_model.storage.artifact import TrainedModel


def train(source: Path, folder: Path) -> tuple[float, float]:
    limit_threads(1)
    started = time.process_time()
    icd_model.train(source, codes="icd10", device="cpu").save(folder)
    return time.process_time() - started, peak_megabytes()


def judged(
    model: icd_model.Model, documents: Sequence[icd_model.Document]
) -> list[tuple[UnderlyingCause, list[RankedCode], bool]]:
    pairs = zip(model.code(documents, recode=True), documents, strict=True)
    return [
        (cause, result.codes, cause.code == parse_code(document.primary_cause or "", System.WHO))
        for result, document in pairs
        if (cause := cause_of([result]))
    ]


def show(title: str, model: icd_model.Model, documents: Sequence[icd_model.Document]) -> None:
    found = judged(model, documents)
    print(f"{title}: {sum(right for *_, right in found) / len(documents):.4f} right")
    for level in model.manifest.report.causes.acceptance if model.manifest.report.causes else ():
        taken = [right for cause, codes, right in found if cause.score >= cause_threshold(level, codes)]
        share = len(taken) / len(documents)
        print(f"  at {level.precision:.0%}: {share:.3f} taken, {fmean(taken or [0]):.4f} right")
    bands = [
        [x.score - right for x, _, right in found if min(int(x.score * 10), 9) == band] for band in range(10)
    ]
    print(f"  calibration error, in bands of 0.1: {sum(abs(sum(band)) for band in bands) / len(found):.3f}")
    print(f"  always reviewed: {fmean(bool(cause.warnings) for cause, *_ in found):.3f}")


def show_speed(model: icd_model.Model, source: Path, out: Path) -> None:
    documents = icd_model.read(source)[-50_000:]
    results, selection = model.code(documents), Selection(model.trained.selector, model.trained.code_set, "")
    select_by_steps.cache_clear()
    gc.disable()  # As it is while a batch is coded.
    started = time.process_time()
    for batch in batched(zip(documents, results, strict=True), 4096):
        selection.select([document for document, _ in batch], [result for _, result in batch])
    print(f"selecting: {len(documents) / (time.process_time() - started):,.0f} certificates a second")
    gc.enable()
    started = time.process_time()
    count = icd_model.predict(model, source.with_name("dev.csv"), out, format="doris").documents
    print(f"from a file to a file: {count / (time.process_time() - started):,.0f} a second")


def from_text(folder: Path, brazil: TrainedModel) -> None:
    """Peru has no underlying causes, so those that its people's own codes lead to stand in."""
    lines = icd_model.train(
        folder / "train.csv", codes=folder / "codes.tsv", system="who", language="es"
    ).trained
    manifest = replace(
        lines.manifest, report=replace(lines.manifest.report, causes=brazil.manifest.report.causes)
    )
    model = icd_model.Model(TrainedModel(manifest, lines.code_set, lines.model, brazil.selector))
    dev = icd_model.read(folder / "dev.csv")
    pairs = zip(dev, (cause_of([result]) for result in model.code(dev)), strict=True)
    show("Peru, from text", model, [replace(x, primary_cause=cause.code) for x, cause in pairs if cause])


def main(deaths: Path, peru: bool) -> None:
    limit_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        seconds, megabytes = alone(train, deaths / "brazil" / "train.csv", Path(scratch, "model"))
        print(f"training: {seconds:.0f} CPU seconds, peak memory {megabytes:.0f} MB")
        model, dev = icd_model.load(Path(scratch, "model")), icd_model.read(deaths / "brazil" / "dev.csv")
        show("Brazil", model, dev)
        show("Brazil, with no history", icd_model.train(codes="icd10"), dev)
        show_speed(model, deaths / "brazil" / "train.csv", Path(scratch, "out.csv"))
    if peru:
        from_text(deaths / "peru", model.trained)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deaths", type=Path, help="holds the folders brazil and peru")
    parser.add_argument("--peru", action="store_true", help="also select from the codes of Peru's text")
    main(**vars(parser.parse_args()))
