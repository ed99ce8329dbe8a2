"""Builds a certificate's external causes: one for its injuries, and one for its substances."""

from collections.abc import Sequence

from icd_model.causes.chain import PART_II, intent_of
from icd_model.codes.code_set import CodeSet
from icd_model.codes.ranges import covers, looked_up
from icd_model.reading.line_titles import A_TITLE
from icd_model.records.documents import Manner, Span
from icd_model.rules.external.harms import INJURIES, POISONS, Death, Placed
from icd_model.rules.external.knowledge import knowledge
from icd_model.rules.external.mechanisms import mechanism_of, mechanism_with, poisoning_by
from icd_model.rules.external.open_lines import EXTERNAL, OpenLine
from icd_model.rules.external.terms import Kind, named
from icd_model.rules.external.transport import transport_code

_NEEDS_NO_INJURY = {"suicide", "homicide", "legal-intervention", "war"}

type Words = Sequence[tuple[OpenLine, Span]]


def add_external_causes(death: Death, mechanism: str | None, code_set: CodeSet, is_taught: bool) -> None:
    known, guesses = knowledge(), death.assigned(EXTERNAL)
    if any(code.reason == A_TITLE and _fits(code.code, death.manner) for _, code in guesses):
        return
    explains = known.mechanisms[known.widest(mechanism)].explains if mechanism else ""
    hurt = death.assigned(f"{INJURIES} {explains}")
    poisons = [(line, code) for line, code in death.assigned(POISONS) if not covers(explains, code.code)]
    is_vague = not mechanism or known.mechanisms[mechanism].vague
    poisoning = poisoning_by(x.code for _, x in [x for x in poisons if x[0].number < PART_II] or poisons)
    if not poisoning and is_vague:
        poisoning = poisoning_by(harm.code for harm in death.described_poisons())
    if poisoning and is_vague and (not hurt or (poisoning, mechanism) == ("gases", "asphyxia")):
        mechanism, hurt, poisons = None, [], [*hurt, *poisons]
    if guesses and not (death.described if is_taught else mechanism or poisoning):
        guessed, intent = mechanism_with(guesses[0][1].code) or ("unspecified", None)
        if death.intent in {None, intent}:
            return
        mechanism = mechanism or (None if poisoning and not hurt else guessed)
    for _, code in guesses:
        code.assigned, code.reason = False, "the external cause is built from intent and mechanism"
    manner = death.intent or "accident"
    if mechanism or (hurt and death.intent) or (not poisoning and manner in _NEEDS_NO_INJURY):
        code_ = _for_injuries(death, mechanism or "unspecified", manner, [code.code for _, code in hurt])
        _place(
            death,
            hurt,
            _words_for(death, mechanism),
            _with_place(code_, code_set),
            f"{manner}; {mechanism or 'unspecified'}",
        )
    if poisoning:
        if _is_incidental(death, hurt, poisons) and manner != "undetermined":
            manner = "accident"
        code_ = _with_place(known.code_of(poisoning, manner), code_set)
        _place(death, poisons, [], code_, f"{manner}; {poisoning}")


def _fits(code: str, manner: Manner | None) -> bool:
    """Whether the manner of death leaves an external cause its intent."""
    built = mechanism_with(code)
    return not built or intent_of(manner) in {None, built[1]}


def _for_injuries(death: Death, mechanism: str, manner: Manner, injuries: Sequence[str]) -> str:
    known = knowledge()
    code = known.code_of(mechanism, manner)
    if manner == "accident" and known.widest(mechanism) == "transport":
        code = transport_code([*death.described, *death.written])
    elif code == known.code_of("unspecified", "accident") and any(
        covers(known.fractures, x) for x in injuries
    ):
        code = known.code_of("fracture", manner)
    is_late = bool(injuries) and all(covers("T90-T95", x) for x in injuries)
    return (is_late and looked_up(known.sequelae, code)) or code


def _is_incidental(death: Death, hurt: Sequence[Placed], poisons: Sequence[Placed]) -> bool:
    """The intent is that of the injury, if the substances only contributed."""
    is_in_part_1 = any(line.number < PART_II for line, _ in poisons)
    return not is_in_part_1 and (
        any(line.number < PART_II for line, _ in hurt) or mechanism_of(death.described, (), False) is not None
    )


def _with_place(code: str, code_set: CodeSet) -> str:
    """Some tables give the place of occurrence a fourth character, which is then that for an unknown one."""
    return f"{code}.9" if f"{code}.9" in code_set and "W19.9" in code_set else code


def _place(death: Death, harms: Sequence[Placed], words: Words, code: str, reason: str) -> None:
    """It follows its harms on the lowest line of part I that has them or its words, or else everything."""
    for line in dict.fromkeys(line for line, _ in words):
        line.explain([])
    places = [*((line, x.evidence[0]) for line, x in harms if x.evidence), *words]
    places = [x for x in places if x[0].number < PART_II] or places
    last = next((line for line in reversed(death.lines) if line.terms), death.lines[0])
    line = max((own for own, _ in places), key=lambda own: own.number, default=last)
    spans = sorted({span for own, span in places if own is line}, key=lambda span: -span.start)
    line.assign(code, tuple(spans), "by intent and mechanism: " + reason.replace("_", " ").replace("-", " "))


def _words_for(death: Death, mechanism: str | None) -> Words:
    widest = mechanism and knowledge().widest(mechanism)
    return [
        (line, term.span)
        for line in death.lines
        for term in line.terms
        if term.has(Kind.INTENT, Kind.VICTIM, Kind.TRAFFIC) or widest in named([term], Kind.MECHANISM)
    ]
