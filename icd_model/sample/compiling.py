"""Has every hot loop compiled, by training on the samples and coding with them."""

import tempfile

import icd_model
from icd_model.sample import certificates, reports


def compile_loops() -> None:
    report, lines = reports(), certificates("fr")
    models = {
        report.uncoded: icd_model.train(
            report.train,
            codes=report.diagnoses,
            system="cm",
            language=report.language,
            spans=False,
            device="cpu",
        ),
        lines.uncoded: icd_model.train(
            lines.train, codes=lines.table, system="who", language=lines.language, device="cpu"
        ),
    }
    for source, model in models.items():
        with tempfile.TemporaryDirectory() as folder:
            model.save(folder)
            icd_model.load(folder).code(icd_model.read(source))
