"""The rules in their order, and which of them a site follows."""

from icd_model.codes.spelling import System
from icd_model.reading.axes import Axes
from icd_model.reading.reader import Reading
from icd_model.records.practice import Practice
from icd_model.records.results import Setting
from icd_model.rules.guidelines import (
    additions,
    combinations,
    completion,
    complications,
    encounters,
    injuries,
    medication,
    newborns,
    overlap,
    pregnancy,
    presence,
    strokes,
    tumours,
)
from icd_model.rules.guidelines.case import Case, Rule
from icd_model.rules.procedures.rules import procedure_rules

RULES = (
    Rule("special-chapters", "I.C.15.a.2, I.C.16.a.1", newborns.special_chapters),
    Rule("doubt", "II.H, IV.H", presence.doubt),
    Rule("metastases", "I.C.2.d", tumours.metastases),
    Rule("late-effects", "I.C.9.d", strokes.late_effects),
    Rule("history", "I.C.21.c.4", presence.history),
    Rule("current-cancer", "I.C.2.m", tumours.current_cancer),
    Rule("family-history", "I.C.21.c.4", presence.family_history),
    Rule("sections", "III, IV.J", presence.sections),
    Rule("devices", "I.B.16, I.C.19.g", complications.devices),
    Rule("conversions", "I.C.21.c.13", complications.conversions),
    Rule("delivery", "I.C.15.b.4, I.C.15.b.5", pregnancy.delivery),
    Rule("aftercare", "I.C.21.c.7, I.C.21.c.8", encounters.aftercare),
    Rule("encounter", "I.C.2.e.2, IV.M, IV.P, IV.Q", encounters.encounter),
    Rule("poisoning", "I.C.19.e.5.b", medication.poisoning),
    Rule("indication", "IV.D, IV.K", encounters.indication),
    Rule("pathology", "IV.K, IV.N", tumours.pathology),
    Rule("primary-site", "I.C.2.b, I.C.2.d", tumours.primary_site),
    Rule("companions", "I.B.6, I.B.7", additions.companions),
    Rule("specific", "I.B.2, I.B.13", completion.specific),
    Rule("complete", "I.B.2, I.A.5", completion.complete),
    Rule("both-sides", "I.B.13", completion.both_sides),
    Rule("dominance", "I.C.6.a, I.C.9.d.1", strokes.dominance),
    Rule("consciousness", "I.B.2", injuries.consciousness),
    Rule("superficial", "I.C.19.b.1", injuries.superficial),
    Rule("adverse-effects", "I.C.19.e.5.a, I.C.19.e.5.c", medication.adverse_effects),
    Rule("newborn", "I.C.16.a, I.C.16.d, I.C.16.e", newborns.newborn),
    Rule("gestation", "I.C.15.a.7, I.C.21.c.11", pregnancy.gestation),
    Rule("diabetes-type", "I.C.4.a.2, I.C.4.a.6", overlap.diabetes_type),
    Rule("obstetric-conditions", "I.C.15.a.1", pregnancy.conditions),
    Rule("combinations", "I.A.15, I.B.9", combinations.combinations),
    Rule("uncomplicated", "I.C.15.b.1, I.C.15.n", pregnancy.uncomplicated),
    Rule("trimester", "I.C.15.a.3, I.C.15.a.6", pregnancy.trimester),
    Rule("one-a-condition", "I.B.2, I.B.12", overlap.one_a_condition),
    Rule("instructions", "I.A.13, I.B.7", additions.instructions),
    Rule("organisms", "I.C.1.b, I.C.1.d", combinations.organisms),
    Rule("integral-symptoms", "I.B.5, I.B.6", overlap.integral_symptoms),
    Rule("abnormal-findings", "IV.P", encounters.abnormal_findings),
    Rule("excludes1", "I.A.12.a", overlap.excludes1),
    Rule("body-mass", "I.B.14", additions.body_mass),
    Rule("allergies", "I.C.21.c.3", medication.allergies),
    Rule("long-term-drugs", "I.C.21.c.3", medication.long_term_drugs),
)
OF_CODES = frozenset(("doubt", "both-sides", "combinations", "one-a-condition", "instructions", "excludes1"))
"""Those that a language model's findings pass through. The others make up for reading that it does itself."""


class Rulebook:
    def __init__(self, axes: Axes, practice: Practice) -> None:
        self._axes = axes
        self._followed = [
            (rule, record.precision if practice.is_measured else 1.0)
            for rule in RULES
            if (record := practice.rules.get(rule.name)) and record.is_followed
        ]
        if practice.reads_statements and axes.naming.hierarchy.code_set.system is System.PCS:
            self._followed = [(rule, 1.0) for rule in procedure_rules(practice.substitutes)]

    def decide(self, reading: Reading, setting: Setting) -> Case:
        case = Case(reading, self._axes, setting)
        for rule, most in self._followed:
            case.findings.apply(rule.edits(case), most)
        return case
