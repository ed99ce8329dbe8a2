"""Times `evidence` beside IAMsystem on CodiEsp's background cases, each on one core.

Usage: python -m benchmarks.speed CODIESP [--scaling]
"""

import argparse
import multiprocessing
import random
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import psutil

from icd_model.artifact import load_model, save_model
from icd_model.codes.spelling import System
from icd_model.coding import Predictor
from icd_model.documents import Document
from icd_model.formats.detect import read_documents
from icd_model.formats.options import ReadOptions
from icd_model.formats.terminology.code_tables import read_code_table
from icd_model.labels import for_system
from icd_model.models.devices import limit_threads
from icd_model.training import TrainOptions, train_model

_SPANISH = ReadOptions(language="es")


def alone[T](function: Callable[..., T], *arguments: Any) -> T:
    """Runs in a new process, so that nothing imported, remembered or allocated before helps or counts."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) / 1000 if peak else float(psutil.Process().memory_info().rss / 1e6)


def coding_rate(folder: Path, documents: Sequence[Document]) -> tuple[float, float, float]:
    """Seconds to import, load and code a first text; documents a second with context on; peak megabytes."""
    started = time.perf_counter()
    limit_threads(1)
    predictor = Predictor(load_model(folder, "cpu"))
    predictor.code([Document("first", "Fiebre y tos.")])
    loaded = time.perf_counter()
    count = sum(1 for _ in predictor.stream(documents))
    return loaded - started, count / (time.perf_counter() - loaded), peak_megabytes()


def iamsystem_rate(train: Sequence[Document], documents: Sequence[Document]) -> float:
    from iamsystem import Entity, Matcher

    terms = {
        (" ".join(document.text[piece.start : piece.end] for piece in mention), label.code)
        for document in train
        for label in for_system(document, System.CM).labels or ()
        for mention in label.mentions
    }
    matcher = Matcher.build(keywords=[Entity(*term) for term in sorted(terms)])
    started = time.perf_counter()
    for document in documents:
        matcher.annot_text(document.text)
    return len(documents) / (time.perf_counter() - started)


def training_seconds(corpus: Path, train: Sequence[Document], folder: Path) -> float:
    started = time.perf_counter()
    limit_threads(1)
    code_set = read_code_table(str(corpus / "codiesp-D_codes.tsv"), System.CM, _SPANISH)
    save_model(train_model(TrainOptions(language="es", device="cpu"), code_set, train), folder)
    return time.perf_counter() - started


def lengthened(train: Sequence[Document], background: Sequence[Document], times: int) -> list[Document]:
    """Each training case several times, every copy ending in other text so that none is a duplicate."""
    rng = random.Random(0)
    return [
        Document(
            f"{document.id}-{copy}",
            f"{document.text}\n{rng.choice(background).text[:80]}",
            labels=document.labels,
        )
        for copy in range(times)
        for document in train
    ]


def main(corpus: Path, scaling: bool) -> None:
    train = list(read_documents(corpus / "train", _SPANISH))
    background = list(read_documents(corpus / "background" / "text_files", _SPANISH))
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        seconds = alone(training_seconds, corpus, train, model)
        print(f"training on {len(train)} cases: {seconds:.0f} s")
        loading, rate, megabytes = alone(coding_rate, model, background)
        peer = alone(iamsystem_rate, train, background)
        print(f"importing torch, loading and a first text: {loading:.1f} s; peak memory: {megabytes:.0f} MB")
        print(f"cases a second: evidence {rate:.0f}, IAMsystem {peer:.0f}: {rate / peer:.2f} times")
        if scaling:
            texts = [document.text for document in background]
            short, long = (
                alone(
                    coding_rate,
                    model,
                    [Document(str(n), "\n".join(texts[n * size :][:size])) for n in range(25)],
                )[1]
                for size in (10, 100)
            )
            print(f"a document ten times as long: {short / long:.1f} times the time")
            more = alone(training_seconds, corpus, lengthened(train, background, 10), model)
            print(f"ten times the training cases: {more:.0f} s, {more / seconds:.1f} times the time")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--scaling", action="store_true", help="also try longer documents and more training")
    main(**vars(parser.parse_args()))
