"""A mortality office in the console, with no shell."""

import openpyxl
import pytest
from playwright.sync_api import expect

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.records.documents import Term
from icd_model.training.options import TrainOptions
from icd_service.coders.registry import create_coder
from infra.database import transaction
from tests.service.making import fresh, query, retrain
from tests.web.browsing import WAIT, attach, click, fill, pick, press, tick_only
from tests.web.console import finished, listed, make_account, with_token
from tests.web.test_access import run

TABLE = {
    "A41.9": "Sepsis",
    "C34.9": "Lung cancer",
    "C50.9": "Breast cancer",
    "I10": "Hypertension",
    "J18.9": "Pneumonia",
    "T40.4": "Poisoning by other synthetic narcotics",
    "X42": "Accidental poisoning by narcotics",
}
INJURY = "Took <b>pills</b> at Zzyzx"
HEADER = (
    "id,sex,age,CauseOfDeathTextA,CauseOfDeathCodeA,CauseOfDeathTextB,manner_of_death,how_injury_occurred\n"
)
DEATHS = (
    f"{HEADER}first,female,70,Pneumonia,,Lung cancer,Natural,\n"
    "second,male,81,Sepsis,,Pneumonia,Natural,\n"
    f'third,male,33,Fentanyl toxicity,"T404,X42",,Accident,{INJURY}\n'
    + "".join(f"other-{n},female,70,Breast cancer,,,Natural,\n" for n in range(5))
)


@pytest.fixture(scope="module")
def causes(stack):
    options = TrainOptions(language="en", model="tfidf", device="cpu")
    with transaction() as session:
        table, terms = build_code_set(System.WHO, "test", TABLE), [Term("mammary tumour", ("C509",))]
        coder = create_coder(session, fresh("causes"), options, table, dictionary=terms)
        coder.audit_share, coder.evaluate_cron = 0.0, None
    retrain(coder.name)
    return coder


def on_a_line(page, code):
    return page.locator(f'.codes:not(.cause) .code[data-code="{code}"]').first


def finish(page, path):
    while page.locator('.code[data-state="pending"]').count():
        page.locator('.code[data-state="pending"] [data-action="accept"]').first.click()
    press(page, "Control+Enter")
    page.wait_for_url(lambda url: path not in url)


def test_an_office_goes_from_an_upload_to_a_published_table(page, client, causes):
    page.goto("/jobs")
    attach(page, "file", "deaths.csv", DEATHS)
    tick_only(page, causes)
    page.locator("form:has([name=file]) button.primary").click()
    expect(page.locator("#deaths tr", has_text="Neoplasms")).to_contain_text("6", timeout=WAIT)
    job = int(page.url.rpartition("/")[2])
    paths, proposed = listed(job), page.locator('.cause .code[data-state="pending"]')

    page.goto(paths["first"])
    on_a_line(page, "C34.9").get_by_label("Reject").click()
    for _ in ("as the line changes", "and in the draft"):
        expect(proposed.locator(".symbol")).to_have_text("J18.9")
        expect(page.locator(".cause .reason:visible")).to_have_count(1)
        page.wait_for_function("import('/static/draft.js').then((draft) => draft.isKept())")
        page.reload()
    page.locator(".lines tr", has_text="Lung cancer").click()
    pick(page, "n", "mammary tumour")
    expect(proposed.locator(".symbol")).to_have_text("C50.9")
    reason = proposed.locator(".reason").text_content()
    finish(page, paths["first"])
    found = client.post(f"/review/{job}/codes/search", json={"coder": causes.name, "words": "mammary tumour"})
    assert [match["code"] for match in found.json()] == ["C50.9"]

    page.goto(paths["second"], wait_until="networkidle")
    held = []
    page.route("**/cause", lambda route: held.append(route))
    with page.expect_request("**/cause"):
        on_a_line(page, "J18.9").get_by_label("Reject").click()
    proposed.get_by_label("Accept").click()
    held[0].continue_()
    # The cause was accepted before the answer came, which is no choice between the two.
    expect(proposed.locator(".symbol")).to_have_text("A41.9")
    page.unroute("**/cause")
    page.locator('.cause [data-code="J18.9"]').get_by_label("Accept").click()
    expect(page.locator('.cause [data-state="accepted"] .warning')).to_contain_text("rejected on its line")
    on_a_line(page, "J18.9").get_by_label("Accept").click()
    on_a_line(page, "A41.9").get_by_label("Underlying cause").click()
    finish(page, paths["second"])
    page.goto(paths["third"])
    expect(page.locator(".circumstances dd")).to_have_text(["Accident", INJURY])
    first, second, third, *_ = client.get(f"/api/jobs/{job}/results").json()["documents"]
    assert [x["results"][0]["underlying_cause"]["reason"] for x in (first, second)] == [
        reason,
        "chosen by a reviewer",
    ]
    assert third["circumstances"] == {"manner": "accident", "injury": INJURY, "pregnant": None}
    for kind in ("jsonl", "csv", "doris"):
        assert INJURY in client.get(f"/api/jobs/{job}/export", params={"format": kind}).text
    assert "Zzyzx" not in str(query("SELECT results::text FROM result WHERE job_id = :job", job=job))

    page.goto(f"/dashboard?coder={causes.name}")
    corrected = [row.split() for row in page.locator("#corrected tbody tr").all_inner_texts()]
    assert {row[0]: row[-2:] for row in corrected} == {
        "C34.9": ["1", "0"], "C50.9": ["0", "1"], "J18.9": ["1", "0"], "A41.9": ["0", "1"],
    }  # fmt: skip

    page.goto(f"/jobs/{job}")
    page.get_by_role("link", name="Make a table").click()
    page.get_by_label("List").select_option("european")
    page.get_by_label("Sex").check()
    fill(page, hide_below="3")
    click(page, "Show the table")
    expect(page.locator("#table tr", has_text="breast").locator(".number")).to_have_text(["6", "0"])
    expect(page.locator(".plot rect")).to_have_text(["Malignant neoplasm of breast: 6"])
    with page.expect_download() as download:
        click(page, "Excel")
    with download.value.path().open("rb") as file:
        header, *rows = openpyxl.load_workbook(file).active.values
    assert [(row[0], row[-1]) for row in rows if "All causes" in row] == [("female", 6), ("male", "hidden")]
    same = client.get(f"/api/jobs/{job}/deaths?list=european&by=sex&hide_below=3").json()
    assert (same["header"], same["rows"]) == (
        list(header),
        [["" if x is None else x for x in row] for row in rows],
    )

    page.goto(f"/jobs/{job}")
    page.get_by_role("link", name="Drug deaths").click()
    expect(page.locator("#table tr", has_text="Synthetic opioids").locator(".number")).to_have_text("1")
    expect(page.locator(".plot").last.locator("rect")).to_have_text(["fentanyl: 1"])


def test_the_options_of_a_table_and_their_mistakes(client, causes):
    def job_of(code):
        document = {
            "id": "7",
            "lines": [{"number": 1, "codes": [code]}],
            "circumstances": {"manner": "natural"},
        }
        sent = client.post("/api/jobs", json={"coders": [causes.name], "documents": [document]})
        return finished(client, sent.raise_for_status().json()["id"])

    old, new = job_of("I10"), job_of("C349")
    path = f"/jobs/{new['id']}/deaths"
    own = {"list": "own", "groups": "Pulmón, etc.\tC33-C34\r\nPressure\tI10, I15", "against": old["id"]}
    rows = client.get(f"/api{path}", params=own).json()["rows"]
    assert [row[1:5] for row in rows[1:]] == [
        ["Pulmón, etc.", "C33-C34", 1, 0],
        ["Pressure", "I10, I15", 0, 1],
    ]
    assert "Pulmón" in client.get(path, params=own | {"by": "age"}).raise_for_status().text
    for wrong in ({"list": "own"}, {"list": "/etc/hostname"}, {"by": "ward"}, own | {"groups": "Lung;lungs"}):
        assert [client.get(start + path, params=wrong).status_code for start in ("", "/api")] == [422, 422]
    limited = make_account()
    run("account", "limit", limited.name, "--dataset", new["dataset"])
    with with_token(limited) as caller:
        answers = [caller.get(f"/api{path}", params={"against": x["id"]}).status_code for x in (new, old)]
    assert answers == [200, 404]


def test_try_it_takes_part_ii_and_the_circumstances(page, causes):
    page.goto("/try")
    tick_only(page, causes)
    expect(page.get_by_label("Part II", exact=True)).to_be_hidden()
    page.get_by_label("This is a death certificate").check()
    fill(page, text="Pneumonia", part_2="Hypertension", injury="None known", age="0.5")
    page.get_by_label("Manner of death").select_option("natural")
    click(page, "Find codes")
    expect(on_a_line(page, "I10")).to_have_attribute("data-line", "6")
    expect(page.locator(".cause .code")).to_contain_text(["J18.9"])
    expect(page.locator(".cause .warning")).to_contain_text("infant")
    expect(page.locator(".circumstances dd")).to_have_text(["Natural", "None known"])
