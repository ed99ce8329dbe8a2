"""The stage that gives every cause on a certificate's line its code."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from icd_model.codes.mortality import in_a_newborn
from icd_model.codes.spelling import System
from icd_model.languages.certificates import line_words
from icd_model.languages.folders import folded_phrases
from icd_model.pipeline.batch import Batch, CodedPassage
from icd_model.pipeline.scoring import Analyse
from icd_model.reading.context import contexts_of
from icd_model.reading.line_causes import LineCauses, add_cause, is_apart
from icd_model.reading.line_choice import LineChoice
from icd_model.reading.line_names import Covid, SharedNouns, share, without_vague_infections
from icd_model.reading.line_titles import Titles
from icd_model.records.results import NOT_THE_PATIENTS, RankedCode
from icd_model.storage.artifact import TrainedModel
from icd_model.text.analysis import Analysis
from icd_model.text.phrases import PhraseFinder, longest

_RIVALS = 10
_NEONATAL = 28 / 365.25


class ReadLines:
    def __init__(self, trained: TrainedModel, causes: LineCauses | None, analyse: Analyse) -> None:
        manifest, self._causes, self._analyse = trained.manifest, causes, analyse
        language, practice = manifest.language, manifest.certificates
        self._model, self._is_taught = trained.model, practice.taught
        self._asks_again = practice.several_a_line and trained.model.abilities.codes_part_of_a_line
        is_of_deaths = manifest.system is System.WHO and practice.several_a_line
        self._code_set, self._choice = trained.code_set, None
        if causes and is_of_deaths and not practice.taught:
            self._choice = LineChoice(
                causes, folded_phrases(line_words(language).metastatic), trained.code_set
            )
        self._covid, self._nouns = Covid(language, trained.code_set), SharedNouns(language)
        self._covid_names = PhraseFinder((x, None) for x in self._covid.phrases if is_of_deaths)
        self._shares_nouns = is_of_deaths and self._asks_again and not practice.taught

    @cached_property
    def _titles(self) -> Titles:
        return Titles(self._code_set)

    def __call__(self, batch: Batch) -> None:
        every = {n: coded for n, coded in enumerate(batch.passages) if coded.passage.line is not None}
        lines = {
            n: x
            for n, x in every.items()
            if not (self._choice and self._titles.assign(x.passage.text, x.codes))
        }
        for number, coded in lines.items():
            coded.codes = self._read(batch, batch.analysis, number, coded.codes)
        if not every or not (causes := self._causes):
            return
        if self._shares_nouns:
            self._share_nouns(batch, list(lines.values()))
        for coded in lines.values():
            coded.uncoded = causes.unexplained(coded.passage.text, coded.codes)
        for number, found in self._covid_names.find(batch.analysis).items():
            if number in lines:
                coded, contexts = lines[number], contexts_of(batch.analysis, number)
                denying = NOT_THE_PATIENTS if batch.context == "apply" else ()
                spans = {x.span: contexts.mention(x.span).context in denying for x in longest(found)}
                self._covid.add(coded.passage.text, coded.codes, spans, self._is_taught)
                coded.uncoded = causes.unexplained(coded.passage.text, coded.codes)
        if self._asks_again:
            self._add_causes(batch, causes)
        if self._choice:
            _recode_newborns(list(every.values()), self._choice)

    def _read(
        self, batch: Batch, analysis: Analysis, number: int, codes: list[RankedCode]
    ) -> list[RankedCode]:
        if batch.context == "apply" and analysis.scopes_of(number):
            codes = contexts_of(analysis, number).apply(codes)
        if self._causes:
            self._causes.abstain(analysis.passages[number].text, codes)
        if self._choice:
            self._choice.choose(analysis.passages[number].text, codes, is_part=analysis is not batch.analysis)
        return codes

    def _asked(self, batch: Batch, parts: Sequence[tuple[CodedPassage, str]]) -> Iterator[list[RankedCode]]:
        """The codes of each text, as if it were the whole of that line."""
        if parts:
            passages = [x.passage._replace(document=n, text=text) for n, (x, text) in enumerate(parts)]
            analysis = self._analyse.passages(passages)
            for number, found in enumerate(self._model.predict(analysis, _RIVALS if self._choice else 0)):
                yield self._read(batch, analysis, number, found)

    def _share_nouns(self, batch: Batch, lines: Sequence[CodedPassage]) -> None:
        lists = [(coded, own) for coded in lines for own in self._nouns.find(coded.passage.text)]
        asked = self._asked(batch, [(x, y.text_in(x.passage.text)) for x, own in lists for y in own])
        for coded, own in lists:
            share(coded.passage.text, coded.codes, [(shared, next(asked)) for shared in own])

    def _add_causes(self, batch: Batch, causes: LineCauses) -> None:
        """The model is asked again about the words that no code explains."""
        parts = [(x, y) for x in batch.passages for y in x.uncoded if is_apart(x.passage.text, y, x.codes)]
        asked = self._asked(batch, [(x, x.passage.text[y.start : y.end]) for x, y in parts])
        further = []
        for (coded, span), found in zip(parts, asked, strict=True):
            if add_cause(coded.codes, found, span):
                coded.uncoded = causes.unexplained(coded.passage.text, coded.codes)
                further.append(coded)
        for coded in further:
            without_vague_infections(coded.codes)


def _recode_newborns(lines: Sequence[CodedPassage], choice: LineChoice) -> None:
    """An infant whose age is only in years is taken for a newborn if it has a perinatal condition."""
    infants = [x for x in lines if x.passage.age is not None and x.passage.age < 1]
    perinatal = {x.passage.document for x in infants if any(y.assigned and y.code[0] == "P" for y in x.codes)}
    for coded in infants:
        age = coded.passage.age or 0
        if 0 < age < _NEONATAL or (not age and coded.passage.document in perinatal):
            choice.recode(coded.codes, in_a_newborn, "the code for a newborn")
