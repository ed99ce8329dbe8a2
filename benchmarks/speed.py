"""Times `evidence` beside IAMsystem on CodiEsp's background cases, each on one core.

Usage: python -m benchmarks.speed DATA [--scaling]
"""

import argparse
import multiprocessing
import random
import re
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import msgspec
import psutil

import icd_model
from benchmarks.accuracy import indexes_in
from icd_model.codes.spelling import System
from icd_model.labels import for_system
from icd_model.models.devices import limit_threads
from icd_model.records.documents import Document

_ROUNDS = 5


def alone[T](function: Callable[..., T], *arguments: Any) -> T:
    """Runs in a new process, so that nothing imported, remembered or allocated before helps or counts."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> float:
    status = Path("/proc/self/status")
    peak = re.search(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else None
    return int(peak[1]) / 1000 if peak else float(psutil.Process().memory_info().rss / 1e6)


def started(folder: Path) -> icd_model.Model:
    model = icd_model.load(folder, device="cpu")
    model.code(["Fiebre y tossss."])
    return model


def coding_rate(folder: Path, documents: Sequence[Document]) -> float:
    """Documents a CPU second, in memory, after start-up."""
    limit_threads(1)
    model, start = started(folder), time.process_time()
    return sum(1 for _ in model.stream(documents)) / (time.process_time() - start)


def file_rate(folder: Path, source: Path, threads: int = 1) -> tuple[float, float]:
    """Documents a second from files to a file, after start-up, and the peak megabytes."""
    model, start = started(folder), time.perf_counter()
    count = icd_model.predict(model, source, folder.with_name("run.jsonl"), threads=threads).documents
    return count / (time.perf_counter() - start), peak_megabytes()


def iamsystem_rate(train: Sequence[Document], documents: Sequence[Document]) -> float:
    """It is spared reading and writing."""
    from iamsystem import Entity, Matcher

    terms = {
        (" ".join(document.text[piece.start : piece.end] for piece in mention), label.code)
        for document in train
        for label in for_system(document, System.CM).labels or ()
        for mention in label.mentions
    }
    matcher = Matcher.build(keywords=[Entity(*term) for term in sorted(terms)])
    start = time.perf_counter()
    for document in documents:
        matcher.annot_text(document.text)
    return len(documents) / (time.perf_counter() - start)


def training_seconds(
    corpus: Path, train: list[Document], folder: Path, indexes: Sequence[Path] = (), threads: int = 1
) -> float:
    start, table = time.perf_counter(), corpus / "codiesp-D_codes.tsv"
    limit_threads(threads)
    icd_model.train(train, codes=table, system="cm", language="es", index=indexes, device="cpu").save(folder)
    return time.perf_counter() - start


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


def show_scaling(corpus: Path, train: list[Document], background: list[Document], model: Path) -> None:
    many = model.with_name("many.jsonl")
    records = ({"id": f"{x.id}-{copy}", "text": x.text} for copy in range(10) for x in background)
    many.write_bytes(msgspec.json.Encoder().encode_lines(records))
    rounds = [[alone(file_rate, model, many, threads)[0] for threads in (1, 2)] for _ in range(_ROUNDS)]
    one, two = map(median, zip(*rounds, strict=True))
    print(f"the cases ten times over: {one:.0f} a second on one core, {two / one:.2f} times that on two")
    texts = [document.text for document in background]
    short, long = (
        alone(coding_rate, model, [Document(str(n), "\n".join(texts[n * size :][:size])) for n in range(25)])
        for size in (10, 100)
    )
    print(f"a document ten times as long: {short / long:.1f} times the time")
    print(f"training on two cores: {alone(training_seconds, corpus, train, model, (), 2):.0f} s")
    more = alone(training_seconds, corpus, lengthened(train, background, 10), model)
    print(f"training on ten times the cases: {more:.0f} s")


def main(data: Path, scaling: bool) -> None:
    corpus, files = data / "codiesp", data / "codiesp" / "background" / "text_files"
    train, background = (list(icd_model.read(path, language="es")) for path in (corpus / "train", files))
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model")
        for title, indexes in (("With the index", indexes_in(data, System.CM)), ("Default", [])):
            seconds = alone(training_seconds, corpus, train, model, indexes)
            rounds = [
                (*alone(file_rate, model, files), alone(iamsystem_rate, train, background))
                for _ in range(_ROUNDS)
            ]
            rate, megabytes, peer = map(median, zip(*rounds, strict=True))
            print(
                f"{title}: trains in {seconds:.0f} s; {rate:.0f} cases a second in {megabytes:.0f} MB; "
                f"IAMsystem {peer:.0f}: {rate / peer:.2f} times"
            )
        if scaling:
            show_scaling(corpus, train, background, model)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders codiesp and official")
    parser.add_argument("--scaling", action="store_true", help="also try two cores, and larger inputs")
    main(**vars(parser.parse_args()))
