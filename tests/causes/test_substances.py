"""Drug deaths by substance."""

import pytest

import icd_model
from icd_model.formats.deaths import Death, Poison
from icd_model.records.documents import Document, Line, Span
from icd_model.records.results import RankedCode, Result, UnderlyingCause
from icd_model.tabulation.cause_lists import depths_of, read_list

DEATHS = [
    (
        "X44",
        "Fentanyl, acetylfentanyl and cocaine toxicity",
        {"T40.4": "fentanyl, acetylfentanyl", "T40.5": "cocaine"},
    ),
    ("X62", "Fentanly and heroin overdose", {"T40.4": "fentanyl", "T40.1": "heroin"}),
    ("X44", "Drug and alcohol overdose at Zzyzx", {"T50.9": "overdose at Zzyzx", "T51.0": None}),
    ("X42", "", {"T40.4": None}),
    ("V89.2", "Crash, with cocaine intoxication", {"T40.5": "cocaine"}),
]


def coded():
    documents, results = [], []
    for number, (cause, text, terms) in enumerate(DEATHS):
        documents.append(Document(str(number), text, (Line(1, text),)))
        codes = [RankedCode(code, "", 1.0, True, line=1, term=term) for code, term in terms.items()]
        codes.append(RankedCode("T40.3", "", 0.1, False, line=1, term="methadone"))
        results.append(
            Result(str(number), "model", codes, underlying_cause=UnderlyingCause(cause, 1.0, 1, ""))
        )
    return documents, results


def counts(run, **options):
    table = icd_model.tabulate(run, list="substances", **options)
    return {row[1]: row[3] for row in table.rows if row[3]}


def test_a_drug_death_counts_once_in_each_class_and_under_each_name():
    assert counts(coded()[1]) == {
        "All drug deaths": 4,
        "Any opioid": 3,
        "Heroin": 1,
        "heroin": 1,
        "Synthetic opioids other than methadone": 3,
        "acetylfentanyl": 1,
        "fentanyl": 2,
        "Cocaine": 1,
        "cocaine": 1,
        "Alcohol, in a drug death": 1,
        "No drug specified": 1,
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [("a.jsonl", {}), ("a.csv", {"format": "doris"}), ("a.csv", {}), ("a.xlsx", {"rows": "document"})],
)
def test_every_export_gives_the_same_counts(tmp_path, name, options):
    documents, results = coded()
    for document, result in zip(documents, results, strict=True):
        for code in result.codes:
            code.evidence = (Span(0, len(document.text)),)
    icd_model.write(tmp_path / name, documents, results, **options)
    found = counts(tmp_path / name)
    assert found | {"ethanol": 0} == counts(results) | {"ethanol": 0}


def test_small_counts_are_hidden_and_two_codings_are_compared():
    def deaths(*names):
        return [Death(str(n), "X42", poisons=(Poison("T40.4", x),)) for n, x in enumerate(names)]

    new, old = deaths(*["fentanilo"] * 9, "tramadol"), deaths(*["fentanilo"] * 8, "tramadol", "tramadol")
    hidden = counts(new, hide_below=3)
    assert (hidden["All drug deaths"], hidden["fentanilo"], hidden["tramadol"]) == (10, "hidden", "hidden")
    compared = icd_model.tabulate(new, list="substances", against=old)
    assert [row[3:5] for row in compared.rows if row[1] == "tramadol"] == [[1, 2]]


def test_the_depth_of_a_group_is_that_of_its_number():
    groups = read_list("european")
    assert depths_of(groups) == [group.key.count(".") for group in groups]
