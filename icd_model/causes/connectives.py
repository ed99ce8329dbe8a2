"""Unfolds a chain that is written in one line, as in "sepsis due to pneumonia"."""

import re
from collections.abc import Sequence
from itertools import groupby

from icd_model.causes.chain import PART_II, Condition
from icd_model.languages.certificates import line_words
from icd_model.languages.folders import folded_phrases
from icd_model.languages.folding import fold_phrase
from icd_model.records.documents import Document
from icd_model.records.results import RankedCode


class Connectives:
    def __init__(self, language: str) -> None:
        words = line_words(language)
        self._steps = dict.fromkeys(folded_phrases(words.due_to), 1)
        self._steps |= dict.fromkeys(folded_phrases(words.leads_to), -1)
        phrases = "|".join(sorted(self._steps, key=len, reverse=True))
        self._pattern = re.compile(rf"\b(?:{phrases or '(?!)'})\b")

    def unfolded(
        self, document: Document, codes: Sequence[RankedCode]
    ) -> tuple[list[RankedCode], list[Condition]]:
        """For codes in reading order: the same with effects before causes, and the condition of each.

        A cause gets a line of its own below its effect, and the later lines of part I move down.
        """
        placed: list[tuple[int, RankedCode]] = []
        moved = 0
        for number, group in groupby(codes, lambda code: code.line or 0):
            own = list(group)
            depths = (
                self._depths(document, number, own) if len(own) > 1 and number < PART_II else [0] * len(own)
            )
            for depth, code in zip(depths, own, strict=True):
                placed.append(
                    (min(number + moved + depth, PART_II - 1) if number < PART_II else number, code)
                )
            moved += max(depths)
        if moved:
            placed.sort(key=lambda pair: pair[0])
        return [code for _, code in placed], [Condition(code.code, line) for line, code in placed]

    def _depths(self, document: Document, number: int, codes: Sequence[RankedCode]) -> list[int]:
        text = next((line.text for line in document.lines if line.number == number), "")
        depths, end = [], None
        depth = 0
        for code in codes:
            if code.evidence:
                between = text[end : code.evidence[0].start] if end is not None else ""
                if len(between) > 2 and (found := self._pattern.search(fold_phrase(between))):
                    depth += self._steps[found[0]]
                end = max(end or 0, code.evidence[0].end)
            depths.append(depth)
        return [depth - min(depths) for depth in depths]
