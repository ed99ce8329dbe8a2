"""The rate and peak memory of reading and writing large files, with no model in between.

python -m benchmarks.files [--scale 0.1]
"""

import argparse
import csv
import io
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from pkgutil import resolve_name
from zipfile import ZIP_DEFLATED, ZipFile

from icd_model.formats.detect import read_documents
from icd_model.formats.export.options import ExportOptions, Format
from icd_model.formats.export.writers import write_results
from icd_model.formats.options import ReadOptions
from icd_model.records.documents import Document, Span
from icd_model.records.results import RankedCode, Result

LINES = 1_000_000
REPORTS = 100_000
FILES = 1000
_REPORT = 'Varón de 67 años que acude por "fiebre", tos y disnea; se pauta antibiótico.\n' * 30


def write_certificates(path: Path, lines: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("DocID;YearCoded;Gender;Age;LocationOfDeath;LineID;RawText;IntType;IntValue\n")
        for row in range(lines):
            file.write(f"{row // 4};2014;1;85;2;{row % 4 + 1};défaillance cardiaque {row};3;2\n")


def write_reports(path: Path, reports: int) -> None:
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(["episodio", "informe"])
        writer.writerows([row, _REPORT] for row in range(reports))


def write_files(folder: Path, suffix: str, count: int, own_styles: bool) -> None:
    """A report a file. With `own_styles`, no DOCX can use the styles that were read for another."""
    folder.mkdir()
    content = resolve_name("tests.formats.saving:SAVERS")[suffix](_REPORT)
    for number in range(count):
        (path := folder / f"{number}{suffix}").write_bytes(content)
        if own_styles:
            with ZipFile(io.BytesIO(content)) as source, ZipFile(path, "w", ZIP_DEFLATED) as copy:
                for name in source.namelist():
                    copy.writestr(name, source.read(name) + b" " * number * (name == "word/styles.xml"))


def measure(source: Path, out_format: Format | None) -> tuple[float, float]:
    """CPU seconds and peak megabytes, in a process of its own."""
    start = time.process_time()
    documents = read_documents(source, ReadOptions(language="es"))
    if out_format is None:
        for _ in documents:
            pass
    else:
        coded = ((document, [_result(document)]) for document in documents)
        write_results(coded, source.with_name("run"), ExportOptions(format=out_format))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - start, peak / (2**20 if sys.platform == "darwin" else 2**10)


def _result(document: Document) -> Result:
    """Two codes a line, or ten a report."""
    lines: list[int | None] = [line.number for line in document.lines]
    codes = [
        RankedCode(f"I50.{digit}", "Insuficiencia cardíaca", 0.9, True, evidence=(Span(0, 11),), line=line)
        for line in lines or [None]
        for digit in range(2 if lines else 10)
    ]
    return Result(document.id, "none", codes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="The share of the full size to run.")
    scale = parser.parse_args().scale
    cases = [
        ("certificate lines", write_certificates, LINES, [None, Format.CLEF_ALIGNED]),
        ("reports", write_reports, REPORTS, [None, Format.JSONL, Format.CSV]),
    ]
    print("| Input | Count | Written as | A second | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "input.csv")
        for name, write, full, formats in cases:
            for count in (int(full * scale / 10), int(full * scale)):
                write(source, count)
                for out_format in formats:
                    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                        seconds, peak = pool.submit(measure, source, out_format).result()
                    written = out_format or "only read"
                    print(f"| {name} | {count:,} | {written} | {count / seconds:,.0f} | {peak:.0f} |")
        count = int(FILES * scale)
        for suffix, own_styles in [
            (".docx", True),
            *((x, False) for x in (".docx", ".pdf", ".rtf", ".html")),
        ]:
            name = f"{suffix[1:].upper()} files" + ", each of another template" * own_styles
            write_files(Path(folder, name), suffix, count, own_styles)
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                seconds, peak = pool.submit(measure, Path(folder, name), None).result()
            print(f"| {name} | {count:,} | only read | {count / seconds:,.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
