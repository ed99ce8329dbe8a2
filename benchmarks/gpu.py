"""Trains every kind of model on a GPU, and checks and times its results there against the CPU's.

Usage: python -m benchmarks.gpu [--device cpu]

It needs no server, no corpus and no network. `--device cpu` only shows that the benchmark itself works.
"""

import argparse
import tempfile
import time
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import torch

import icd_model
from benchmarks import invented
from icd_model.models.devices import cuda_name
from icd_model.models.kinds import KINDS
from icd_model.pipeline.resilient import ResilientCoder
from icd_model.records.documents import Document
from icd_model.records.results import Result

_BRIEF: dict[str, dict[str, str]] = {
    "attention": {"epochs": "2"},
    "seq2seq": {"epochs": "3"},
    "ensemble": {"members": "evidence,naive-bayes"},
}
_FOR_LINES = {"seq2seq", "frequency", "naive-bayes", "ensemble"}
_AGREEMENT, _DIFFERENCE = 0.99, 0.02


def timed(model: icd_model.Model, documents: Sequence[Document]) -> tuple[list[Result], float]:
    model.code(documents[:8])
    started = time.perf_counter()
    return model.code(documents), len(documents) / (time.perf_counter() - started)


def compared(first: Sequence[Result], second: Sequence[Result]) -> tuple[float, float]:
    """The share of documents with the same assigned codes, and the mean difference in those codes' scores."""
    pairs = [
        [{(x.line, x.code): x.score for x in result.codes if x.assigned} for result in pair]
        for pair in zip(first, second, strict=True)
    ]
    gaps = [abs(own[code] - other[code]) for own, other in pairs for code in own.keys() & other.keys()]
    return sum(own.keys() == other.keys() for own, other in pairs) / len(pairs), sum(gaps) / max(len(gaps), 1)


def survives_a_full_gpu(model: icd_model.Model, documents: Sequence[Document]) -> bool:
    """Leaves torch a third of the memory that coding took, so that its allocator really fails."""
    torch.cuda.reset_peak_memory_stats()
    expected = model.code(documents)
    torch.cuda.empty_cache()
    held = torch.cuda.memory_reserved()
    room = held + (torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()) / 3
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.get_device_properties(0).total_memory)
    coder = ResilientCoder(lambda error: type(error).__name__, lambda: False)
    try:
        results = [x for x in coder.outcomes(model.code, documents) if isinstance(x, Result)]
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    print(f"Out of memory: {len(results)} of {len(documents)} coded, at most {coder.at_once} at once")
    is_whole = len(results) == len(documents) > coder.at_once
    return is_whole and compared(expected, results)[0] >= _AGREEMENT


def main(device: str, folder: Path) -> bool:
    known = invented.names(300)
    table, passed = invented.write_table(known, folder / "codes.tsv"), True
    rows = [(kind, kind, _BRIEF.get(kind, {})) for kind in KINDS]
    rows.append(("evidence, n-grams", "evidence", {"encoder": "ngrams"}))
    if find_spec("transformers"):
        bert = str(invented.write_tiny_bert(folder / "bert"))
        rows.append(("evidence, a tiny BERT", "evidence", {"encoder": bert}))
    print(f"| Model | Training, s | A second on {device} | On the CPU | Same codes | Scores differ by |")
    print("|---" * 6 + "|")
    for name, kind, settings in rows:
        train, documents = (
            invented.certificates(known, count, seed)
            if kind in _FOR_LINES
            else invented.notes(known, count, 8, seed)
            for seed, count in enumerate((300, 500))
        )
        started = time.perf_counter()
        icd_model.train(
            train, codes=table, system="cm", language="en", model=kind, settings=settings, device=device
        ).save(folder / name)
        training = time.perf_counter() - started
        (own, rate), (cpu, cpu_rate) = (
            timed(icd_model.load(folder / name, device=x), documents) for x in (device, "cpu")
        )
        same, difference = compared(own, cpu)
        passed &= same >= _AGREEMENT and difference <= _DIFFERENCE
        print(
            f"| {name} | {training:.0f} | {rate:,.0f} | {cpu_rate:,.0f} | {same:.3f} | {difference:.4f} |",
            flush=True,
        )
    if device == "cuda":
        model = icd_model.load(folder / "evidence, n-grams", device=device)
        passed &= survives_a_full_gpu(model, invented.notes(known, 2000, 8, 2))
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=("cuda", "cpu"), default="cuda")
    chosen = parser.parse_args().device
    if chosen == "cuda" and not cuda_name():
        raise SystemExit("torch can compute on no GPU here.")
    with tempfile.TemporaryDirectory() as scratch:
        if not main(chosen, Path(scratch)):
            raise SystemExit("A check failed.")
