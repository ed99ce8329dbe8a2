"""A server that is slow, busy, wrong or gone."""

import threading
import time

import pytest

from icd_model import UserError
from icd_model.reading.llm.server import check_address
from icd_model.records.results import assigned_codes
from tests.llm.serving import completion, knowing

TEXT = "DIAGNOSES: Gout. She has a weak pump."


def failing(served, *faults):
    """Gives each fault in turn, and then answers."""
    waiting = list(faults)
    served.respond = lambda body: waiting.pop(0)() if waiting else (200, completion(knowing(body)))


@pytest.mark.parametrize(
    "fault",
    [
        lambda: (429, {}),
        lambda: (503, {}),
        lambda: (500, {}),
        lambda: (200, "not a completion"),
        lambda: (200, completion('{"findings":[{"quo', "length")),
        lambda: (200, completion("I am sorry, but no.")),
        lambda: time.sleep(1.2) or (200, {}),
    ],
)
def test_a_passing_fault_is_retried(model, served, monkeypatch, fault):
    monkeypatch.setenv("ICDFLOW_READER_SECONDS", "1")
    failing(served, fault)
    [result] = model.code(TEXT)
    assert assigned_codes(result.codes) == {"I50.9"} and not result.reader.failed


def test_an_answer_that_was_cut_off_gets_more_room(model, served):
    failing(served, lambda: (200, completion("{", "length")))
    model.code(TEXT)
    assert served.requests[1]["max_tokens"] == 2 * served.requests[0]["max_tokens"]


def test_a_restart_of_the_server_is_waited_out(model, served):
    model.code("pneumonia")
    served.stop()
    threading.Timer(0.4, served.start).start()
    assert assigned_codes(model.code(TEXT)[0].codes) == {"I50.9"}


def test_a_text_that_the_server_has_no_room_for_is_read_in_smaller_parts(model, served):
    def respond(body):
        if len(body["messages"][-1]["content"]) > 2000:
            return 400, {"error": {"message": "This model's maximum context length is 512 tokens."}}
        return 200, completion(knowing(body))

    served.respond = respond
    [result] = model.code("pneumonia. " + "He slept well. " * 300 + "a weak pump")
    assert assigned_codes(result.codes) == {"J18.9", "I50.9"}


@pytest.mark.parametrize("status", [500, 503])
def test_a_document_that_still_fails_gets_the_built_in_codes_and_says_so(model, served, monkeypatch, status):
    monkeypatch.setenv("ICDFLOW_READER_PATIENCE", "0.3")
    served.respond = lambda body: (
        (status, {"error": str(body)}) if "Gout" in str(body) else (200, completion(knowing(body)))
    )
    failed, read = model.code([TEXT, "pneumonia"])
    assert (assigned_codes(failed.codes), failed.reader.failed, failed.status) == (
        {"M10.9"},
        True,
        "needs-review",
    )
    assert "built-in reader coded it" in failed.notes[0] == failed.codes[0].warnings[0].message
    assert not read.reader.failed and model.predictor.asker.usage.failures == 1


@pytest.mark.parametrize(
    ("status", "said"), [(401, "ICDFLOW_READER_KEY"), (404, "does not serve"), (307, "307")]
)
def test_a_wrong_key_or_name_stops_the_run_and_quotes_nothing(model, served, status, said):
    served.respond = lambda body: (status, {"error": {"message": str(body)}})
    with pytest.raises(UserError, match=said) as raised:
        model.code(TEXT)
    assert "Gout" not in repr(raised.value) and raised.value.__context__ is None


def test_the_address_and_the_key_are_only_the_readers_own_variables(model, served, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    monkeypatch.setenv("OPENAI_BASE_URL", served.url)
    monkeypatch.delenv("ICDFLOW_READER_URL")
    with pytest.raises(UserError, match="Set ICDFLOW_READER_URL"):
        model.code(TEXT)
    assert not served.requests
    monkeypatch.setenv("ICDFLOW_READER_URL", served.url)
    monkeypatch.setenv("ICDFLOW_READER_KEY", "ours")
    model.code(TEXT)
    assert served.keys == {"Bearer ours"}


def test_a_server_that_never_answered_is_a_wrong_address(model, served):
    served.stop()
    with pytest.raises(UserError, match="cannot be reached"):
        model.code(TEXT)
    served.start()


def test_plain_http_stays_within_private_networks():
    """These addresses are only looked at. Nothing connects to them."""
    for url in ("http://127.0.0.1:1/v1", "http://[::1]/v1", "http://10.1.2.3/v1", "https://100.0.0.1/v1"):
        assert check_address(url)
    for url in ("http://100.0.0.1/v1", "http://169.254.0.1/v1", "ftp://10.1.2.3", "10.1.2.3:80", "http://[x"):
        with pytest.raises(UserError, match="ICDFLOW_READER_URL"):
            check_address(url)
