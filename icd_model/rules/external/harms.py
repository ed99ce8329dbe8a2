"""Gives a certificate's lines the codes of their injuries and substances."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

from icd_model.causes.chain import PART_II, intent_of
from icd_model.codes.ranges import covers, looked_up
from icd_model.records.documents import Manner
from icd_model.records.results import RankedCode
from icd_model.rules.external.injuries import injuries_in
from icd_model.rules.external.knowledge import knowledge
from icd_model.rules.external.mechanisms import DRUGS, mechanism_of
from icd_model.rules.external.open_lines import OpenLine
from icd_model.rules.external.substances import (
    UNNAMED_DRUG,
    UNNAMED_POISON,
    Harm,
    harm_of,
    substances_in,
    unnamed_in,
)
from icd_model.rules.external.terms import Kind, Term, named

INJURIES, POISONS = "S00-T35 T66-T75 T79 T90-T95", "T36-T65"

type Placed = tuple[OpenLine, RankedCode]


@dataclass
class Death:
    lines: Sequence[OpenLine]
    described: Sequence[Term]
    """The description of the injury."""
    manner: Manner | None

    @cached_property
    def written(self) -> list[Term]:
        return [term for line in self.lines for term in line.terms]

    @cached_property
    def intent(self) -> Manner | None:
        """The manner, or else what the words say. None if nothing shows that the death was not natural."""
        said = named([*self.described, *self.written], Kind.INTENT)
        return intent_of(self.manner) or (cast("Manner", said[0]) if said else None)

    def assigned(self, ranges: str) -> list[Placed]:
        return [(line, code) for line in self.lines for code in line.assigned(ranges)]

    def described_poisons(self) -> list[Harm]:
        drugs = [Harm(UNNAMED_DRUG, ()) for term in self.described if term.has(Kind.DRUGS)]
        harms = [harm_of(term) for term in self.described if term.has(Kind.SUBSTANCE)]
        return harms if any(covers(DRUGS, harm.code) for harm in harms) else [*drugs[:1], *harms]


def add_harms(death: Death) -> str | None:
    """Returns the mechanism of the injuries."""
    is_violent = bool(death.intent or mechanism_of(death.described, death.written, is_violent=False))
    is_poisoning = bool(death.described_poisons()) or any(x.has(Kind.POISONING) for x in death.written)
    for line in death.lines:
        line.add_harms([*substances_in(line.terms, is_poisoning), *injuries_in(line.terms, is_violent)])
    is_hurt = bool(death.assigned(INJURIES))
    mechanism = mechanism_of(death.described, death.written, is_hurt or bool(death.intent))
    if mechanism and death.manner == "natural" and not is_hurt and not death.described:
        mechanism = mechanism if knowledge().mechanisms[knowledge().widest(mechanism)].injury else None
    _add_unnamed(death, mechanism)
    if mechanism:
        _add_implied(death, mechanism)
    _settle_bleedings(death, mechanism)
    return mechanism


def _add_unnamed(death: Death, mechanism: str | None) -> None:
    """A poisoning whose lines name no substance has the description's, or one that was used, or none."""
    for line in death.lines if not death.assigned(DRUGS) else ():
        line.add_harms(list(unnamed_in(line.terms)))
    if death.assigned(POISONS) or not death.intent:
        return
    described = death.described_poisons()[:1] or [Harm(UNNAMED_POISON, ())]
    if first := next((x for x in death.lines if x.spans(Kind.POISONING)), None):
        first.add_harms([x._replace(evidence=tuple(first.spans(Kind.POISONING))) for x in described])
    elif death.described_poisons() and not mechanism:
        for line in death.lines:
            used = [harm_of(term) for term in line.terms if term.has(Kind.SUBSTANCE)]
            line.add_harms([x for x in used if covers(DRUGS, x.code) == covers(DRUGS, described[0].code)])


def _add_implied(death: Death, mechanism: str) -> None:
    """The injuries that a mechanism's own words name. A vague word names that of the death's mechanism."""
    table = knowledge().mechanisms
    main = table[knowledge().widest(mechanism)]
    for line in death.lines:
        for term in line.terms:
            for own in (table[name] for name in named([term], Kind.MECHANISM)):
                if own.injury and not (own.vague and main.explains):
                    is_its_word = own is table["asphyxia"] and main.injury
                    line.add_harms([Harm(main.injury if is_its_word else own.injury, (term.span,))])


def _settle_bleedings(death: Death, mechanism: str | None) -> None:
    """A bleeding is traumatic after a force, and is not in a natural death that had none."""
    known = knowledge()
    if mechanism:
        is_forced = known.mechanisms[known.widest(mechanism)].force
    else:
        is_forced = bool(death.intent) and not death.assigned(POISONS) and not death.described_poisons()
    for line, code in death.assigned("I00-K99") if is_forced else ():
        is_disease = line.number >= PART_II and covers(known.common_in_disease, code.code)
        if (
            not is_disease
            and not line.spans(Kind.NATURAL)
            and (injury := looked_up(known.traumatic, code.code))
        ):
            line.replace(code, injury, "traumatic, as the circumstances show")
    for line, code in death.assigned(INJURIES) if death.manner == "natural" and not is_forced else ():
        if not line.spans(Kind.NATURE) and (disease := known.spontaneous.get(code.code)):
            line.replace(code, disease, "not traumatic, since the death was natural")
