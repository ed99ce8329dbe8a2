"""The rules in their order, and which of them a site follows."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter

from msgspec.structs import replace

from icd_model.codes.code_set import CodeSet
from icd_model.codes.hierarchy import Hierarchy
from icd_model.documents import Document
from icd_model.labels import codes_of
from icd_model.practice import Practice, Record
from icd_model.results import RankedCode, Setting
from icd_model.rules.checks.exclusions import Exclusions
from icd_model.rules.guidelines import additions, overlap, presence, tumours
from icd_model.rules.guidelines.case import Case
from icd_model.rules.guidelines.completion import complete, trimester
from icd_model.rules.guidelines.naming import Naming
from icd_model.rules.guidelines.principal import principal_odds, propose_principal
from icd_model.rules.guidelines.specificity import Specifier
from icd_model.rules.guidelines.tables import Words, words_of
from icd_model.text.analysis import Analysis


class Rulebook:
    def __init__(self, code_set: CodeSet, language: str, practice: Practice | None = None) -> None:
        """With no practice it can only measure one."""
        self._hierarchy, self._words = Hierarchy(code_set), words_of(language)
        naming = Naming(self._hierarchy, language, self._words)
        self._rules: dict[str, Callable[[Case, Words], None]] = {
            "special-chapters": presence.special_chapters,
            "doubt": presence.doubt,
            "metastases": tumours.metastases,
            "history": presence.history,
            "family-history": presence.family_history,
            "sections": presence.sections,
            "specific": Specifier(self._hierarchy, naming),
            "complete": partial(complete, naming),
            "adverse-effects": additions.adverse_effects,
            "poisoning": additions.poisoning,
            "gestation": additions.gestation,
            "diabetes-type": overlap.diabetes_type,
            "combinations": overlap.combinations,
            "trimester": trimester,
            "one-a-condition": partial(overlap.one_a_condition, naming),
            "instructions": additions.instructions,
            "organisms": overlap.organisms,
            "integral-symptoms": overlap.integral_symptoms,
            "excludes1": partial(overlap.excludes1, Exclusions(code_set)),
            "body-mass": additions.body_mass,
            "allergies": additions.allergies,
            "long-term-drugs": additions.long_term_drugs,
        }
        self._practice = practice = practice or Practice()
        self._followed = [
            (self._rules[name], record.precision if practice.is_measured else 1.0)
            for name, record in practice.rules.items()
            if record.is_followed and name in self._rules
        ]

    def decide(
        self, analysis: Analysis, number: int, codes: list[RankedCode], setting: Setting | None
    ) -> list[RankedCode]:
        """One report's codes: the principal one, the others that are assigned, and then the rest."""
        case = Case(analysis, number, codes, self._hierarchy, setting or self._practice.setting)
        for rule, case.most in self._followed:
            rule(case, self._words)
        propose_principal(case, self._words, self._practice.principal_odds)
        assigned = sorted(case.assigned(), key=attrgetter("principal", "score"), reverse=True)
        return assigned + [code for code in case.codes if not code.assigned]

    def measure(
        self,
        analysis: Analysis,
        held_out: Sequence[list[RankedCode]],
        documents: Sequence[Document],
        setting: Setting,
    ) -> Practice:
        """Tries each rule after those that were kept, on the codes that a model gave to labelled reports."""

        def cases(names: Iterable[str]) -> list[Case]:
            copies = ([replace(code) for code in codes if code.assigned] for codes in held_out)
            fresh = [Case(analysis, at, codes, self._hierarchy, setting) for at, codes in enumerate(copies)]
            for name in names:
                for case in fresh:
                    self._rules[name](case, self._words)
            return fresh

        records: dict[str, Record] = {}
        current = cases([])
        for name, rule in self._rules.items():
            record = records[name] = Record()
            for case, document in zip(current, documents, strict=True):
                before, gold = {code.code for code in case.assigned()}, codes_of(document)
                rule(case, self._words)
                after = {code.code for code in case.assigned()}
                record.added_right += len((after - before) & gold)
                record.added_wrong += len(after - before - gold)
                record.dropped_right += len((before - after) & gold)
                record.dropped_wrong += len(before - after - gold)
            if not record.is_followed:
                current = cases(name for name, own in records.items() if own.is_followed)
        odds = principal_odds(documents, self._hierarchy.code_set.system)
        return Practice(setting, records, bool(documents), odds)
