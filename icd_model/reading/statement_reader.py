"""Reads as a coder does: the statements of diagnoses first, then the body for what they omit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from math import exp

import numpy as np

from icd_model.codes.guidelines import guidelines, is_symptom
from icd_model.models.evidence.ranking.scored import probability
from icd_model.numerics.arrays import Floats, Matrix
from icd_model.reading import admission
from icd_model.reading.admission import SURE, Possible
from icd_model.reading.candidates import CandidateFinder
from icd_model.reading.linking import Link, link_phrases
from icd_model.reading.mentions import unlisted_role
from icd_model.reading.phrase import Body, Phrase
from icd_model.reading.reader import Reading
from icd_model.reading.statements import Form, Statement, statements_of
from icd_model.reading.weights import Weights
from icd_model.records.documents import Span
from icd_model.records.findings import Alternative, Details, Finding, finding_of
from icd_model.records.results import NOT_THE_PATIENTS, Setting
from icd_model.text.context.cues import Section
from icd_model.text.tokeniser import SENTENCE

LEANING = 0.5
"""Added to the log odds, since F1 is best where a code is given at about two chances in five."""
_FAINTEST, _FAINTEST_MENTION = -4.5, 0.3
"""The least log odds of a link, and the least score of a mention."""
_RIVAL = -2.5
"""From these log odds, another link of a statement may be the one that a side belongs to."""
_WHOLE, _LISTED = 0.8, -0.3
"""A link that explains this share of a title has at least those log odds of being reported."""
_KEPT = 0.12
"""From this score, a finding that is not admitted stays for the rules, which may find a reason for it."""
_MOST_MENTIONS, _MOST_STATEMENTS, _REACH, _ALTERNATIVES = 60, 400, 6, 4
_BESIDE_A_LIST = {Section.NARRATIVE, Section.COURSE, Section.PAST, Section.SOCIAL}
"""Where an inpatient's further conditions may stand, in a report that lists its diagnoses."""
_NEVER = {Section.ALLERGIES, Section.MEDICATIONS, Section.FAMILY, Section.OTHER}
_UNCODED_WORDS = 25


class StatementReader:
    def __init__(self, finder: CandidateFinder, weights: Weights, habits: Mapping[str, float]) -> None:
        self.finder, self.weights, self._axes, self._habits = finder, weights, finder.axes, habits

    def read(self, readings: Sequence[Reading], setting: Setting) -> None:
        possible, features = self.possible(readings, setting)
        odds = self.log_odds(possible, features)
        if self._habits:
            keys = (admission.habits_of(x) for own in possible for x in own)
            odds += np.array([sum(self._habits.get(x, 0) for x in own) for own in keys], np.float32)
        self.admit(readings, possible, odds)

    def listed_phrases(self, reading: Reading) -> list[Phrase]:
        report = reading.report
        statements = statements_of(report.analysis, report.number)
        if len(statements) > _MOST_STATEMENTS:
            # A wording that is only repeated gives way, and one that is still left over goes to review.
            text = report.analysis.passages[report.number].text
            new = set({text[x.span.start : x.span.end]: x for x in reversed(statements)}.values())
            statements.sort(key=lambda x: (x not in new, not report.is_in_summary(x.span)))
            if (left := statements[_MOST_STATEMENTS]) in new and left.span not in reading.uncoded:
                reading.uncoded.append(left.span)
            statements = sorted(statements[:_MOST_STATEMENTS], key=lambda x: x.span.start)
        body = _body_of(reading)
        phrases = [Phrase(report, statement, self._axes.naming, body) for statement in statements]
        final = [x for x in phrases if x.is_final]
        # A surgeon's final word is often `Same`, or `Pending pathology`.
        if not final or final[0].gives_no_diagnosis:
            for phrase in phrases:
                phrase.is_final |= phrase.statement.section is Section.PROVISIONAL
        return phrases

    def possible(self, readings: Sequence[Reading], setting: Setting) -> tuple[list[list[Possible]], Matrix]:
        """Each report's possible findings, and the features of them all. Denials are settled here."""
        listed = [self.listed_phrases(x) for x in readings]
        found = [list(self._findings(*x)) for x in zip(readings, listed, self._links(listed), strict=True)]
        for reading, phrases in zip(readings, listed, strict=True):
            reading.uncoded.extend(x.statement.span for x in phrases if _wants_a_code(x))
        mentions = [dict(self._mentions(*x, setting)) for x in zip(readings, listed, found, strict=True)]
        for reading, own, spans, links in zip(readings, found, mentions, self._links(mentions), strict=True):
            links = [
                [x for x in each if Span.overlaps(y.span_of(x.best.words), spans[y])][:1]
                for y, each in zip(spans, links, strict=True)
            ]
            own += self._findings(reading, list(spans), links)
            _spread_doubts(own)
        rows = [
            row for x, own in zip(readings, found, strict=True) for row in admission.describe(x, own, setting)
        ]
        return found, np.array(rows, np.float32).reshape(len(rows), len(admission.COLUMNS))

    def log_odds(self, possible: Sequence[list[Possible]], features: Matrix) -> Floats:
        """Of being reported. Where a title is plainly one name, the question is only which code."""
        odds = self.weights.log_odds("admission", features, admission.COLUMNS)
        is_plain = np.array([_is_a_whole_title(x) for own in possible for x in own], bool)
        return np.where(is_plain, np.maximum(odds, _LISTED), odds)

    def admit(self, readings: Sequence[Reading], possible: Sequence[list[Possible]], odds: Floats) -> None:
        scores = iter(probability(odds + LEANING).tolist())
        for reading, own in zip(readings, possible, strict=True):
            for each, score in zip(own, scores, strict=False):
                each.finding.score, each.finding.assigned = score, score >= 0.5
            kept = [
                x.finding for x in own if x.finding.score > _KEPT or x.phrase.statement.form is Form.TITLE
            ]
            reading.findings[:0] = kept
            settled = [x.evidence[0] for x in reading.findings if x.assigned or x.context in NOT_THE_PATIENTS]
            reading.uncoded[:] = [x for x in reading.uncoded if not any(Span.overlaps(x, y) for y in settled)]
            reading.findings.extend(_set_aside(reading, [x for x in kept if x.assigned]))

    def _links(self, phrases: Sequence[Sequence[Phrase] | dict[Phrase, Span]]) -> list[list[list[Link]]]:
        every = [x for own in phrases for x in own]
        links = iter(link_phrases(every, self.finder.find(every), self.weights) if every else ())
        return [list(islice(links, len(own))) for own in phrases]

    def _mentions(
        self, reading: Reading, listed: list[Phrase], found: list[Possible], setting: Setting
    ) -> Iterator[tuple[Phrase, Span]]:
        """The words around each mention in the body that there might be a reason to report."""
        report, sure = reading.report, [x for x in found if _is_the_last_word(x)]
        if sure and setting == "outpatient" and any(x.finding.context != "uncertain" for x in sure):
            return
        body = _body_of(reading)
        known, taken = {x.finding.code[:3] for x in sure}, [x.statement.span for x in listed]
        for code in reading.suggested[:_MOST_MENTIONS]:
            if code.score < _FAINTEST_MENTION or code.code[:3] in known or (sure and is_symptom(code.code)):
                continue
            for mention in report.mentions(finding_of(code)):
                is_placed = mention.section in _BESIDE_A_LIST if sure else mention.section not in _NEVER
                if is_placed and not any(Span.overlaps(mention.span, x) for x in taken):
                    places, (_, starts, ends, _) = report.extent(mention.span, SENTENCE, _REACH), report.words
                    statement = Statement(
                        Span(starts[places[0]], ends[places[-1]]), mention.section, Form.MENTION
                    )
                    yield Phrase(report, statement, self._axes.naming, body), mention.span
                    taken.append(mention.span)
                    break

    def _findings(
        self, reading: Reading, phrases: list[Phrase], links: list[list[Link]]
    ) -> Iterator[Possible]:
        for phrase, own in zip(phrases, links, strict=True):
            own = [link for link in own if link.log_odds > _FAINTEST]
            for rank, link in enumerate(own):
                rivals = (
                    sum(x.best.words for x in own if x is not link and x.log_odds > _RIVAL) & ~link.best.words
                )
                for finding in reading.report.contexts.apply(self._built(phrase, link, rivals)):
                    if finding.context == "affirmed" and (
                        doubted := link.best.explained & phrase.doubted_words
                    ):
                        mention = reading.report.contexts.mention(phrase.span_of(doubted))
                        finding.context, finding.cue = "uncertain", mention.cue
                    if finding.context == "uncertain" and not (
                        phrase.is_final and reading.report.lists_diagnoses
                    ):
                        _settle(reading, finding)
                    if phrase.statement.form is Form.MENTION:
                        finding.role = unlisted_role(reading.report, finding)
                    if finding.assigned:
                        yield Possible(finding, phrase, link, rank)
                    elif link.log_odds > SURE:
                        reading.findings.append(finding)

    def _built(self, phrase: Phrase, link: Link, rivals: int) -> list[Finding]:
        """One for each side, with its complete code."""
        axes, report, best = self._axes, phrase.report, link.best
        span, describe = phrase.span_of(best.explained & best.clause), axes.naming.hierarchy.code_set.describe
        words, side, later = best.explained, None, ""
        if best.variant.has_sides:
            is_apart = best.variant.codes[0] in guidelines().sided_apart
            side, giving = phrase.side_of(best.words, rivals)
            side, giving = (None, 0) if is_apart and rivals and not giving & best.clause else (side, giving)
            words |= giving
            is_paired = {"right", "left"} <= {*map(axes.naming.side_of, best.variant.codes)}
            if not (side := side or axes.naming.side_of(best.base)) and is_paired and not is_apart:
                side, later = phrase.side_elsewhere(best.explained)
        markers, whole = report.markers_beside([span]), phrase.span_of(words)
        written = " ".join(report.passage.text[whole.start : whole.end].split()) + f" ({later})" * bool(later)
        alternatives = tuple(
            Alternative(code, describe(code), _chance(odds))
            for x, odds in link.rivals[:_ALTERNATIVES]
            for code in [axes.with_encounter(axes.on_side(x.variant, side, x.base)[0], markers)]
            if odds > _FAINTEST
        )
        return [
            Finding(
                code, describe(code), _chance(link.log_odds), (span,), details=Details(markers, side=side),
                words=written, missing=axes.missing(code), alternatives=alternatives, is_built=True,
            )
            for code in (axes.with_encounter(x, markers) for x in axes.on_side(best.variant, side, best.base))
        ]  # fmt: skip


def _body_of(reading: Reading) -> Body:
    found = defaultdict(list)
    for code in (x for x in reading.suggested if x.score >= _FAINTEST_MENTION):
        found[code.code[:3]].append(code)
    return found


def _is_the_last_word(possible: Possible) -> bool:
    """Whether a finding is so surely a final diagnosis that the body need not be searched for one."""
    phrase, finding = possible.phrase, possible.finding
    is_plain = phrase.statement.form is Form.TITLE or (finding.context != "historical" and finding.code < "Z")
    return phrase.is_final and is_plain and possible.link.log_odds > 0 and not phrase.gives_no_diagnosis


def _is_a_whole_title(possible: Possible) -> bool:
    phrase, link = possible.phrase, possible.link
    is_whole = phrase.weight_of(link.best.explained) >= _WHOLE * sum(phrase.weights)
    return is_whole and link.log_odds > SURE and not link.shared and _wants_a_code(phrase)


def _spread_doubts(found: Sequence[Possible]) -> None:
    """What the final word doubts is not established by the words that came before it."""
    final = [x.finding for x in found if x.phrase.is_final and x.link.log_odds > SURE]
    doubts = {x.code[:3]: x.cue for x in final if x.context == "uncertain"}
    for code in {x.code[:3] for x in final if x.context != "uncertain"}:
        doubts.pop(code, None)
    for finding in (x.finding for x in found if x.finding.code[:3] in doubts):
        if finding.context == "affirmed":
            finding.context, finding.cue = "uncertain", doubts[finding.code[:3]]


def _settle(reading: Reading, doubted: Finding) -> None:
    """The rest of the report may answer a doubt with a no."""
    report, own = reading.report, doubted.evidence[0]
    same = (finding_of(x) for x in reading.suggested if x.code[:3] == doubted.code[:3] and x.assigned)
    if denials := [x for y in same for x in report.mentions(y, ("negated",)) if x.span.start >= own.end]:
        doubted.context, doubted.cue, doubted.assigned = "negated", denials[0].cue, False
        doubted.evidence = denials[0].span, own


def _chance(log_odds: float) -> float:
    return round(1 / (1 + exp(-log_odds)), 4)


def _wants_a_code(phrase: Phrase) -> bool:
    """Whether a statement is a listed diagnosis, and not a remark."""
    statement = phrase.statement
    is_title = statement.form is Form.TITLE and phrase.is_final and len(phrase.words) <= _UNCODED_WORDS
    return (
        is_title
        and not phrase.gives_no_diagnosis
        and any(x.isalpha() and y for x, y in zip(phrase.words, phrase.said, strict=True))
    )


def _set_aside(reading: Reading, assigned: list[Finding]) -> Iterator[Finding]:
    """What the model found and no finding has, with the reason. A code that was read adds its mentions."""
    by_code = {x.code: x for x in reversed(reading.findings)}
    for finding in reading.report.contexts.apply([finding_of(x) for x in reading.suggested if x.assigned]):
        if (own := by_code.get(finding.code)) and own.assigned:
            own.evidence += tuple(
                x for x in finding.evidence if not any(Span.overlaps(x, y) for y in own.evidence)
            )
        elif finding.assigned:
            same = next(
                (x for x in assigned if any(Span.overlaps(x.evidence[0], y) for y in finding.evidence)), None
            )
            finding.assigned, finding.is_passed_over = False, same is None
            finding.reason = f"read as {same.code}" if same else "not among the diagnoses"
            if own and own.role == "listed" and not same:
                continue
            finding.role = unlisted_role(reading.report, finding)
            yield finding
        else:
            yield finding
