import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from icd_model.codes.spelling import System
from icd_model.errors import UserError
from icd_model.formats.detect import ReadOptions
from icd_model.formats.export.options import ExportOptions, Format, Rows
from icd_model.formats.export.writers import write_results
from icd_model.metrics.runs import score_run
from icd_model.metrics.scores import Estimate, paired_difference, summarise
from icd_model.metrics.tallies import tally
from icd_model.records.documents import Document, Label, Span
from icd_model.records.results import RankedCode, Result
from tests.formats.files import ALIGNED_HEADER, read, write

CODES = [f"A{number:02}.{digit}" for number in range(100) for digit in range(10)] + ["B01", "B02", "B03"]


def values(gold, run, *names, system=None, **options):
    metrics = score_run(gold, run, system, ReadOptions(**options)).metrics
    return pytest.approx([metrics[name].value for name in names])


def ranked(*codes):
    return [RankedCode(code, "", 0.5, True) for code in codes]


def coded(*codes):
    return Document("a", "", labels=tuple(map(Label, codes)))


@pytest.mark.filterwarnings("ignore")
def test_map_equals_trectools(tmp_path):
    from trectools import TrecEval, TrecQrel, TrecRun

    chance = random.Random(0)
    gold = {f"d{n}": chance.sample(CODES[:30], chance.randint(0, 6)) for n in range(40)} | {
        "deep": ["B01", "A00.0"]
    }
    run = {key: chance.choices(CODES[:30], k=20) for key in list(gold)[3:]} | {"deep": CODES}
    qrels = [f"{key} 0 {code} 1\n" for key, codes in gold.items() for code in codes]
    rows = [
        f"{key} Q0 {code} {rank} {-rank} x\n"
        for key, codes in run.items()
        for rank, code in enumerate(dict.fromkeys(codes), 1)
    ]
    theirs = TrecEval(
        TrecRun(str(write(tmp_path / "run", "".join(rows)))),
        TrecQrel(str(write(tmp_path / "qrels", "".join(qrels)))),
    )
    files = [
        write(
            tmp_path / name,
            "".join(f"{key}\t{spell(code)}\n" for key, codes in table.items() for code in codes),
        )
        for name, table, spell in [("gold.tsv", gold, str.lower), ("run.tsv", run, str.upper)]
    ]
    assert values(*files, "map") == [theirs.get_map(trec_eval=False)]


@pytest.mark.parametrize(
    ("name", "options", "expected_map"),
    [
        ("r.jsonl", {}, (1 + 2 / 3) / 2 / 2),
        ("r.csv", {"language": "es", "assigned_only": False}, (1 + 2 / 3) / 2 / 2),
        ("r.xlsx", {"assigned_only": False}, (1 + 2 / 3) / 2 / 2),
        ("r.csv", {"rows": Rows.DOCUMENT}, 1 / 2 / 2),
        ("r.tsv", {"assigned_only": True}, 1 / 2),
    ],
)
def test_every_export_can_be_scored(tmp_path, name, options, expected_map):
    gold = write(tmp_path / "gold.csv", "id,text,codes\n007,x,I10 R05 0016\n=b,x,E11.9\nc,x,\n")
    codes = {
        "007": [*ranked("I10", "J18.9"), RankedCode("R05", "", 0.1, False)],
        "=b": [],
        "c": ranked("I10"),
    }
    results = [(x, [Result(x.id, "m", codes[x.id], System.CM)]) for x in read(gold)]
    write_results(results, tmp_path / name, ExportOptions(**options))
    assert values(gold, tmp_path / name, "map", "precision", "recall", "f1") == [
        expected_map,
        1 / 2,
        1 / 3,
        0.4,
    ]


def test_a_run_of_two_systems_needs_one_chosen(tmp_path):
    gold = write(tmp_path / "gold.jsonl", '{"id": "a", "codes": ["I10", "0016"]}')
    run = write(tmp_path / "run.jsonl", '{"id": "a", "codes": [{"code": "I10"}, {"code": "3E01"}, "0016"]}')
    with pytest.raises(UserError, match="Choose one with --system"):
        score_run(gold, run)
    assert values(gold, run, "map", "precision", system=System.PCS) == [0.5, 0.5]


def test_a_run_of_other_documents(tmp_path):
    with pytest.raises(UserError, match="none of the gold's documents"):
        score_run(write(tmp_path / "gold.tsv", "a\tI10\n"), write(tmp_path / "run.tsv", "b\tI10\n"))


@pytest.mark.parametrize(
    ("span", "f1"), [("20 40", 1), ("10 50", 1), ("9 40", 0.5), ("20 51", 0.5), ("21 40", 0.5)]
)
def test_evidence_may_have_ten_characters_to_spare(tmp_path, span, f1):
    gold = write(
        tmp_path / "devX.tsv", "a\tDIAGNOSTICO\ti10\tx\t20 25;35 40\na\tPROCEDIMIENTO\tb020\tx\t0 5\n"
    )
    run = write(tmp_path / "run.tsv", f"a\t{span}\tDIAGNOSTICO\ti10\na\t0 5\tPROCEDIMIENTO\tb020\n")
    assert values(gold, run, "f1") == [f1]


def test_only_the_best_span_counts():
    gold = Document("a", "", labels=(Label("I10", mentions=((Span(50, 55),),)),))
    assert (
        tally(gold, [RankedCode("I10", "", 1, True, evidence=(Span(0, 5), Span(50, 55)))]).evidence_right == 0
    )


def test_aligned_gold_is_scored_per_line_and_raw_per_certificate(tmp_path):
    rows = "1;2014;1;80;;1;a;;;1-1;;{}\n1;2014;1;80;;2;b;;;2-1;;{}\n2;2013;1;80;;1;c;;;1-1;;J189\n"
    gold = write(tmp_path / "gold.csv", ALIGNED_HEADER + rows.format("I219", "I10"))
    run = write(tmp_path / "run.csv", ALIGNED_HEADER + rows.format("I10", "I219"))
    assert values(gold, run, "f1", "first_code_accuracy") == [1 / 3, 1 / 3]
    assert values(gold, run, "precision", "recall", years="2013") == [1, 1]
    raw = tmp_path / "raw"
    write(raw / "CausesBrutes.csv", "DocID;YearCoded;LineID;RawText\n1;2014;1;a\n2;2013;1;c\n")
    write(raw / "Ident.csv", "DocID;YearCoded;PrimCauseCode\n1;2014;I219\n2;2013;C349\n")
    alone = write(
        raw / "CausesCalculees.csv",
        "DocID;YearCoded;LineID;Rank;StandardText;ICD10\n1;2014;5;1;;I219\n1;2014;5;2;;I10\n1;2014;6;1;;I10\n2;2013;1;1;;C349\n",
    )
    assert values(raw, run, "f1", "primary_cause_recall") == [2 / 3, 1 / 2]
    assert values(alone, run, "f1") == [2 / 3]
    write_results([(x, []) for x in read(raw)], run, ExportOptions(format=Format.CLEF_RAW))
    assert values(raw, run, "f1") == [0]


def test_the_interval_is_that_of_a_proportion():
    tallies = [tally(coded("I10"), ranked("I10" if n % 2 else "R05")) for n in range(400)]
    found = summarise(tallies)["recall"]
    assert (found.value, found.low, found.high) == pytest.approx((0.5, 0.451, 0.549), abs=0.006)


def test_pairing_finds_a_small_gain_that_separate_intervals_hide():
    old = [tally(coded("I10"), ranked("I10" if n < 100 else "R05")) for n in range(200)]
    new = [tally(coded("I10"), ranked("I10" if n < 110 else "R05")) for n in range(200)]
    assert summarise(new)["map"].low < summarise(old)["map"].high
    gain = paired_difference(new, old)
    assert 0 < gain.low < gain.value == pytest.approx(0.05)
    assert paired_difference(old, old, "f1") == Estimate(0, 0, 0)


some_codes = st.lists(st.sampled_from(CODES[:6]), max_size=5)


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.tuples(some_codes, some_codes), max_size=6))
def test_swapping_gold_and_run_swaps_precision_and_recall(pairs):
    forth = summarise((tally(coded(*gold), ranked(*run)) for gold, run in pairs), resamples=10)
    back = summarise((tally(coded(*run), ranked(*gold)) for gold, run in pairs), resamples=10)
    assert (forth["precision"].value, forth["f1"].value) == (back["recall"].value, back["f1"].value)
    assert all(0 <= x.low <= x.high <= 1 and 0 <= x.value <= 1 for x in forth.values())
