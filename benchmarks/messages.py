"""The rate and peak memory of reading HL7 v2, CDA and FHIR, at two sizes to show that time is linear.

python -m benchmarks.messages [--scale 0.1]
"""

import argparse
import base64
import json
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks.files import measure

NOTES = 20_000
_LINE = "A man of 67 came with fever, cough and dyspnea, and was given an antibiotic."
_LINES = 30


def write_hl7(folder: Path, notes: int, a_stay: int = 4) -> None:
    with (folder / "notes.hl7").open("w") as file:
        for note in range(notes):
            stay = note // a_stay
            file.write(f"MSH|^~\\&|EHR|H|||20260301||MDM^T02|{note}|P|2.5\rPID|1||{stay}||Roe||19590101|M\r")
            file.write(f"PV1|1|I{'|' * 17}V{stay}\rTXA|1|PR{'|' * 10}N{note}\r")
            lines = _LINES if a_stay < _LINES else 1
            file.writelines(f"OBX|{line}|TX|||{_LINE} Note {note}.||||||F\r" for line in range(lines))


def write_cda(folder: Path, notes: int) -> None:
    for note in range(notes):
        text = f"<paragraph>{_LINE} Note {note}.</paragraph>" * (_LINES // 5)
        sections = f"<component><section><title>Course</title><text>{text}</text></section></component>" * 5
        (folder / f"{note}.xml").write_text(
            f'<ClinicalDocument xmlns="urn:hl7-org:v3"><id extension="N{note}"/><componentOf>'
            f'<encompassingEncounter><id extension="V{note // 4}"/></encompassingEncounter></componentOf>'
            f"<component><structuredBody>{sections}</structuredBody></component></ClinicalDocument>"
        )


def write_fhir(folder: Path, notes: int) -> None:
    with (folder / "DocumentReference.ndjson").open("w") as file:
        for note in range(notes):
            data = base64.b64encode(f"{_LINE} Note {note}.\n".encode() * _LINES).decode()
            resource = {
                "resourceType": "DocumentReference",
                "id": f"N{note}",
                "content": [{"attachment": {"contentType": "text/plain", "data": data}}],
                "context": {"encounter": [{"reference": f"Encounter/V{note // 4}"}]},
            }
            print(json.dumps(resource), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="The share of the full size to run.")
    scale = parser.parse_args().scale
    cases: list[tuple[str, Callable[[Path, int], None], int]] = [
        ("HL7 v2", write_hl7, NOTES),
        ("HL7 v2, a line a note, all in one stay", partial(write_hl7, a_stay=NOTES), 5000),
        ("CDA", write_cda, NOTES // 2),
        ("FHIR", write_fhir, NOTES),
    ]
    print("| Input | Notes | A second | Peak MB |\n|---|---|---|---|")
    for name, write, full in cases:
        for count in (int(full * scale / 10), int(full * scale)):
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, get_context("spawn")) as pool,
            ):
                write(Path(folder), count)
                seconds, peak = pool.submit(measure, Path(folder), None).result()
            print(f"| {name} | {count:,} | {count / seconds:,.0f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
