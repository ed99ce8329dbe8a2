"""A server of chat completions that knows the answers to some texts, and can be made to misbehave."""

import json
import re
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from icd_model.codes.code_set import build_code_set
from icd_model.codes.spelling import System
from icd_model.training.llm.trial import bundled_reports

TITLES = {
    "E11.9": "Type 2 diabetes mellitus without complications",
    "I10": "Essential (primary) hypertension",
    "I11.0": "Hypertensive heart disease with heart failure",
    "I50.9": "Heart failure, unspecified",
    "J18.1": "Lobar pneumonia, unspecified organism",
    "J18.9": "Pneumonia, unspecified organism",
    "K35.80": "Unspecified acute appendicitis",
    "M10.9": "Gout, unspecified",
    "R05.9": "Cough, unspecified",
    "Z87.891": "Personal history of nicotine dependence",
}
_OF_TRIAL = {code: f"Category {code}" for x in bundled_reports() for code in x.diagnoses.split()}
CODE_SET = build_code_set(System.CM, "invented", _OF_TRIAL | TITLES)


def finding(quote, code, role="listed", certainty="established", words=None):
    return {
        "quote": quote,
        "words": words or TITLES.get(code, quote),
        "role": role,
        "certainty": certainty,
        "code": code,
    }


KNOWN = {
    x["quote"]: x
    for x in (
        finding("pneumonia", "J18.9"),
        finding("high blood pressure", "I10"),
        finding("weak pump", "I50.9"),
        finding("the disease of kings", "M10.9", words="regal malady"),
        finding("gave up smoking", "Z87.891", "history"),
    )
}


def knowing(body, known=KNOWN):
    """The answer of a model that knows those phrases and the bundled reports, and stands by its codes."""
    message = body["messages"][-1]["content"]
    if body["response_format"]["json_schema"]["name"] == "Choices":
        codes = {x["words"]: x["code"] for x in known.values()}
        names = re.findall(r"^(\d+)\. (.*)$", message, re.M)
        return {"choices": [{"finding": int(n), "code": codes.get(x, x.split()[-1])} for n, x in names]}
    for report in (x for x in bundled_reports() if message in x.texts.values()):
        return {
            "findings": [
                finding(message[:200].split()[0], x, words=f"Category {x}") for x in report.diagnoses.split()
            ]
        }
    return {"findings": [x for quote, x in known.items() if quote in message]}


def completion(answer, finish="stop"):
    content = answer if isinstance(answer, str) else json.dumps(answer)
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    return {"choices": [{"message": {"content": content}, "finish_reason": finish}], "usage": usage}


class Served:
    """`respond` gives a status and a body for a request. It may be replaced, and may block."""

    def __init__(self):
        self.requests, self.keys, self.port = [], set(), 0
        self.respond = lambda body: (200, completion(knowing(body)))
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def start(self):
        served = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                served.requests.append(body)
                served.keys.add(self.headers["authorization"])
                status, answer = served.respond(body)
                with suppress(OSError):
                    if status:
                        self.send_response(status)
                        self.end_headers()
                        self.wfile.write(json.dumps(answer).encode())

            def log_message(self, *_):
                pass

        class Listener(ThreadingHTTPServer):
            request_queue_size = 128

        self._server = Listener(("127.0.0.1", self.port), Handler)
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    def messages(self, containing=""):
        return [text for x in self.requests if containing in (text := x["messages"][-1]["content"])]
