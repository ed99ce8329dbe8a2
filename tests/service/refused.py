"""A file for each refusal of the readers, with a marker in every cell that a message could quote."""

import json

from tests.formats.files import workbook, write, zipped
from tests.formats.saving import as_pdf


def refused_files(folder, m):
    """Each is refused whether or not its labels are read."""
    attachment = {"contentType": m, "data": m}
    reference = {"resourceType": "DocumentReference", "id": m, "content": [{"attachment": attachment}]}
    texts = {
        "headless.csv": f"{m} Apellido;Neumonía y {m}\nOtro Nombre;Cáncer\n",
        "header-like.csv": f"Informe;{m};Paciente {m}\ntos;a;b\n",
        "no-text.csv": f"id;{m}\n1;2\n",
        "two-ids.csv": f"caso;registro;texto;{m}\n1;2;{m};3\n",
        "same-id.csv": f"id;texto\n{m};tos\n{m};{m}\n",
        "other-patient.csv": f"episodio;nhc;texto\n1;{m}1;tos\n1;{m}2;asma\n",
        "empty-id.csv": f"id;texto\n;{m}\n",
        "wide.csv": f"id;texto\n1;tos;{m}\n2;tos\n",
        "open-quote.csv": f'id;texto\n1;"{m}\n2;tos\n',
        "swallowing.csv": f'id;texto\n1;"{m}\n2;{m}"\n',
        "error-cell.csv": f"id;texto\n{m};#N/A\n",
        "stray.csv": f"id;texto\n1;ñ ñ {m}\n2;".encode() + f"º {m}\n".encode("latin-1"),
        "line.csv": f"DocID;LineID;RawText\n{m};{m};{m}\n",
        "line-twice.csv": f"DocID;LineID;RawText\n{m};1;{m}\n{m};1;tos\n",
        "iris-code.csv": f"CertificateKey;LineNb;TextLine;CodeLine\n{m};0;{m};{m}\n",
        "broken.jsonl": f'{{"{m}\n',
        "fields.jsonl": json.dumps({m: m}),
        "types.jsonl": json.dumps({"id": m, "lines": [{"number": m, m: m}]}),
        "same-id.jsonl": f"{json.dumps({'id': m, 'text': m})}\n" * 2,
        "fhir.ndjson": json.dumps(reference),
        "damaged.pdf": f"%PDF-1.4 {m}",
        "locked.pdf": as_pdf(m, encrypt="x"),
        "deep.rtf": "{\\rtf1" + "{" * 50_000 + m,
        "deep.html": "<div>" * 5000 + m,
        "binary.txt": f"{m}\0",
    }
    return [
        *(write(folder / name, content) for name, content in texts.items()),
        workbook(folder / "formula.xlsx", S=[["id", "texto"], [m, f'="{m}"']]),
        workbook(
            folder / "sheet.xlsx", A=[["id", "texto"], [1, "tos"]], B=[[m, f"{m} x"], [m, f"{m} con tos"]]
        ),
        zipped(folder / "damaged.docx", {"word/document.xml": f"<{m} {m}"}),
        zipped(folder / "member.zip", {"a.txt": m, "b.xml": m}),
        zipped(
            folder / "clash.zip",
            {"a.csv": f"id;texto\n{m};tos\n", "b.jsonl": json.dumps({"id": m, "text": m})},
        ),
    ]


def refused_labels(folder, m):
    """These are refused only where labels are read."""
    short = f"{m[:6]}7"
    return [
        write(folder / "code.csv", f"id;texto;códigos\n{m};tos;{short}\n"),
        write(folder / "code.jsonl", json.dumps({"id": m, "text": m, "codes": [f"{m} fiebre"]})),
        zipped(folder / "label.zip", {"a.txt": m, "labels.csv": f"id;code\n{m};R05\n"}),
        zipped(folder / "brat.zip", {"a.txt": "tos", "a.ann": f"T1\tR05 0 3\t{m}"}),
    ]
