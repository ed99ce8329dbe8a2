"""Tells where a cancer began from where it has spread to."""

from itertools import product

from icd_model.documents import Span
from icd_model.rules.guidelines.case import Case, share_words
from icd_model.rules.guidelines.tables import Words, looked_up, phrases, tables
from icd_model.text.folding import fold_phrase
from icd_model.text.tokeniser import SENTENCE

_REACH = 8


def metastases(case: Case, words: Words) -> None:
    """`Cancer metastatic to the liver` holds the words of liver cancer, and is none."""
    if not case.words_beginning(words.spread):
        return
    for code in case.assigned("C00-C76"):
        mentions, wanted = case.mentions(code), looked_up(tables().secondary, code.code)
        if wanted and mentions and all(_is_destination(case, x.span, words) for x in mentions):
            case.exchange(code, wanted, "the site that it has spread to")
    for primary, secondary in product(case.assigned("C00-C76"), case.assigned("C77-C78 C79.0-C79.8")):
        same_site = looked_up(tables().secondary, primary.code) or ""
        if secondary.code[:5] == same_site[:5] and not secondary.reason and share_words(primary, secondary):
            case.drop(secondary, f"the site of {primary.code}")


def _is_destination(case: Case, span: Span, words: Words) -> bool:
    if {*phrases(words.toward)}.isdisjoint(fold_phrase(case.passage.text[span.start : span.end]).split()):
        return False
    return any(x.startswith(tuple(phrases(words.spread))) for x in case.around(span, SENTENCE, _REACH))
