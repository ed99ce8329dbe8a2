"""The service's messages in the console's words."""

import re

_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z`])")
_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")
_LABELS = {"codes": "Code table", "coder": "Coders", "dev": "Dev dataset", "train": "Training dataset"}


def label_of(field: str) -> str:
    return _LABELS.get(field) or re.sub("[-_]", " ", field).capitalize()


def in_console_words(message: str) -> str:
    """Without the sentences that name a command, and with options as forms label them."""
    sentences = [sentence for sentence in _SENTENCE_END.split(message) if "`icdflow " not in sentence]
    return _FLAG.sub(lambda flag: f"“{label_of(flag[1])}”", " ".join(sentences) or message)
