"""The two questions that a language model is asked, and the shape of its answers."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal, NamedTuple

import msgspec

from icd_model.codes.spelling import System
from icd_model.languages.language import load_language
from icd_model.records.findings import Role
from icd_model.records.passages import Passage
from icd_model.records.results import Setting


class Stated(msgspec.Struct, frozen=True):
    quote: str
    words: str
    role: Role
    certainty: Literal["established", "suspected", "excluded"]
    code: str


class Listing(msgspec.Struct, frozen=True):
    findings: Annotated[list[Stated], msgspec.Meta(max_length=80)]


class Chosen(msgspec.Struct, frozen=True):
    finding: int
    code: str


class Choices(msgspec.Struct, frozen=True):
    choices: Annotated[list[Chosen], msgspec.Meta(max_length=80)]


class Question[Answer](NamedTuple):
    instructions: str
    """The same for many documents, so that a server can cache them."""
    message: str
    """From one document alone."""
    answer: type[Answer]


class _Texts(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    guard: str
    diagnoses: str
    inpatient: str
    outpatient: str
    procedures: str
    line: str
    choosing: str
    systems: dict[System, str]


class Prompts:
    def __init__(self, system: System, language: str) -> None:
        self._system, self._texts = system, _texts()
        name = next(iter(load_language(language).names.split()), "").title()
        self._fields = {
            "system": self._texts.systems[system],
            "language": name or f"the language whose ISO code is {language}",
        }

    def listing(self, passage: Passage, part: str, setting: Setting) -> Question[Listing]:
        """A line comes with no more of the patient than it needs, so that equal lines are asked once."""
        texts = self._texts
        if passage.line is not None:
            own, patient = texts.line, ["an infant"] * is_infant(passage)
        else:
            own = texts.procedures if self._system is System.PCS else texts.diagnoses
            patient = [passage.sex or "", "" if passage.age is None else f"aged {round(passage.age, 2):g}"]
        about = ", ".join(filter(None, patient))
        return self._question(own, f"Patient: {about}.\n\n{part}" if about else part, Listing, setting)

    def choosing(self, doubts: Iterable[tuple[str, str, Mapping[str, str]]]) -> Question[Choices]:
        """Each doubt is a finding's name, the text around its quotation, and titles by their codes."""
        lines: list[str] = []
        for number, (words, around, titles) in enumerate(doubts, 1):
            lines += f"{number}. {_one_line(words)}", f'"{_one_line(around)}"'
            lines += (f"{code} {title}" for code, title in titles.items())
        return self._question(self._texts.choosing, "\n".join(lines), Choices)

    def _question[T](
        self, template: str, message: str, answer: type[T], setting: Setting = "inpatient"
    ) -> Question[T]:
        own = template.format(**self._fields, setting=getattr(self._texts, setting))
        # Servers take `<|...|>` in a message for the start of another speaker's turn.
        return Question(f"{own}\n\n{self._texts.guard}", message.replace("<|", "< |"), answer)


def is_infant(passage: Passage) -> bool:
    return passage.age is not None and passage.age < 1


@cache
def prompt_version() -> str:
    content = msgspec.json.encode([_texts(), schema_of(Listing), schema_of(Choices)])
    return hashlib.sha256(content).hexdigest()[:8]


def schema_of(answer: type) -> dict[str, Any]:
    return _schemas()[answer]


@cache
def _schemas() -> dict[type, dict[str, Any]]:
    return {x: _schema(x) for x in (Listing, Choices)}


def _schema(answer: type) -> dict[str, Any]:
    """With no references and no further properties, as the strictest servers want it."""
    [root], parts = msgspec.json.schema_components([answer], ref_template="{name}")

    def plain(node: Any) -> Any:
        if not isinstance(node, dict):
            return node
        own = {key: plain(x) for key, x in parts.get(node.get("$ref", ""), node).items() if key != "title"}
        if "enum" in own:
            own["type"] = "string"
        return own | {"additionalProperties": False} if own.get("type") == "object" else own

    found: dict[str, Any] = plain(root)
    return found


@cache
def _texts() -> _Texts:
    return msgspec.toml.decode((files(__package__) / "prompts.toml").read_bytes(), type=_Texts)


def _one_line(text: str) -> str:
    return " ".join(text.split())
