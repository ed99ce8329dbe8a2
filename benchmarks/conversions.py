"""Scores CodiEsp dev saved as each kind of file, and times the readers.

Usage: python -m benchmarks.conversions CODIESP
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

import icd_model


def main(corpus: Path) -> None:
    savers: dict[str, Callable[[str], bytes]] = {
        ".txt": str.encode,
        **resolve_name("tests.formats.saving:SAVERS"),
    }
    model = icd_model.train(
        corpus / "train", codes=corpus / "codiesp-D_codes.tsv", system="cm", language="es"
    )
    gold = icd_model.read(corpus / "dev")
    print("| Saved as | F1, context ignored | F1, context on | Read a CPU second |\n|---|---|---|---|")
    for suffix, save in savers.items():
        with tempfile.TemporaryDirectory() as folder:
            for document in gold:
                Path(folder, document.id + suffix).write_bytes(save(document.text))
            icd_model.read(Path(folder, gold[0].id + suffix))
            started = time.process_time()
            documents = icd_model.read(folder, language="es")
            rate = len(documents) / (time.process_time() - started)
        ignored, applied = (
            icd_model.score(gold, model.code(documents, context=x)).f1 for x in ("ignore", "apply")
        )
        print(f"| {suffix} | {ignored:.3f} | {applied:.3f} | {rate:,.0f} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    main(parser.parse_args().corpus)
