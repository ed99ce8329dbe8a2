"""Takes a code's description apart: the words that name the disease, its filler, and its alternatives.

>>> from icd_model.languages.language import load_language
>>> Descriptions(load_language("en")).naming_words("Pneumonia, unspecified organism")
['pneumonia']
"""

import re
from collections.abc import Iterator

from icd_model.languages.folding import fold
from icd_model.languages.language import Language


class Descriptions:
    def __init__(self, language: Language) -> None:
        self.unspecified = re.compile(rf"\b(?:{language.unspecified})\b")
        self.other = re.compile(rf"\b(?:{language.other})\b")
        self._optional = re.compile(
            rf"\([^()]*\)|\[[^\[\]]*\]|\b(?:{language.unspecified}|{language.other}|{language.filler})\b"
        )
        joiner = "|".join(language.conjunctions.split()) or "(?!)"
        self._choice = re.compile(rf"((?:\w+, )*\w+),? (?:{joiner}) ([^,]+)")
        self._function_words, self._lettered = set(language.function_words.split()), language.lettered.split()

    def parts(self, folded: str) -> tuple[str, str]:
        """The words that a text must have, and those that it may."""
        required = self._optional.sub(" ", folded)
        return (
            (required, " ".join(self._optional.findall(folded))) if self._content(required) else (folded, "")
        )

    def naming_words(self, description: str) -> list[str]:
        """Its folded words, less filler and function words."""
        return self._content(self._optional.sub(" ", fold(description)))

    def words(self, description: str) -> tuple[list[str], list[str]]:
        """Its naming words, and those in its brackets."""
        bracketed = " ".join(re.findall(r"\(([^()]*)\)", description))
        return self.naming_words(description), self._content(fold(bracketed)) if bracketed else []

    def alternatives(self, folded: str, required: str) -> Iterator[str]:
        yield from re.findall(r"\[([^\[\]]{3,})\]", folded)
        if choice := self._choice.search(required):
            before, after = required[: choice.start()], required[choice.end() :]
            shared = choice[2].strip().partition(" ")[2]
            for option in choice[1].split(", "):
                yield f"{before} {option} {after}"
                if shared:
                    yield f"{before} {option} {shared} {after}"
            yield f"{before} {choice[2]} {after}"

    def _content(self, folded: str) -> list[str]:
        words = re.findall(r"\w+", folded)
        return [
            word
            for before, word in zip(["", *words], words, strict=False)
            if word not in self._function_words or (len(word) == 1 and before in self._lettered)
        ]
