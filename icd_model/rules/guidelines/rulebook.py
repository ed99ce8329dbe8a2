"""The rules in their order, and which of them a site follows."""

from icd_model.codes.spelling import System
from icd_model.reading.axes import Axes
from icd_model.reading.reader import Reading
from icd_model.records.practice import Practice
from icd_model.records.results import Setting
from icd_model.rules.guidelines import additions, combinations, completion, overlap, presence, tumours
from icd_model.rules.guidelines.case import Case, Rule
from icd_model.rules.procedures.integral import INTEGRAL_STEPS

RULES = (
    Rule("special-chapters", "I.C.15, I.C.16", presence.special_chapters),
    Rule("doubt", "II.H, IV.H", presence.doubt),
    Rule("metastases", "I.C.2.b", tumours.metastases),
    Rule("history", "I.C.21.c.4", presence.history),
    Rule("family-history", "I.C.21.c.4", presence.family_history),
    Rule("sections", "III, IV.J", presence.sections),
    Rule("specific", "I.B.2, I.B.13", completion.specific),
    Rule("complete", "I.B.2, I.A.5", completion.complete),
    Rule("adverse-effects", "I.C.19.e.5.a", additions.adverse_effects),
    Rule("poisoning", "I.C.19.e.5.b", additions.poisoning),
    Rule("gestation", "I.C.21.c.11", additions.gestation),
    Rule("diabetes-type", "I.C.4.a.2", overlap.diabetes_type),
    Rule("combinations", "I.A.15, I.B.9", combinations.combinations),
    Rule("trimester", "I.C.15.a.3", completion.trimester),
    Rule("one-a-condition", "I.B.2, I.B.12", overlap.one_a_condition),
    Rule("instructions", "I.A.13, I.B.7", additions.instructions),
    Rule("organisms", "I.C.1.b, I.C.1.d", combinations.organisms),
    Rule("integral-symptoms", "I.B.5", overlap.integral_symptoms),
    Rule("excludes1", "I.A.12.a", overlap.excludes1),
    Rule("body-mass", "I.B.14", additions.body_mass),
    Rule("allergies", "I.C.21.c.3", additions.allergies),
    Rule("long-term-drugs", "I.C.21.c.3", additions.long_term_drugs),
)


class Rulebook:
    def __init__(self, axes: Axes, practice: Practice) -> None:
        self._axes = axes
        self._followed = [
            (rule, record.precision if practice.is_measured else 1.0)
            for rule in RULES
            if (record := practice.rules.get(rule.name)) and record.is_followed
        ]
        if practice.reads_statements and axes.naming.hierarchy.code_set.system is System.PCS:
            self._followed = [(INTEGRAL_STEPS, 1.0)]

    def decide(self, reading: Reading, setting: Setting) -> Case:
        case = Case(reading, self._axes, setting)
        for rule, most in self._followed:
            case.findings.apply(rule.edits(case), most)
        return case
