"""The words that give a mention its context, read from one data file for each language."""

from importlib.resources import files

_FOLDER = files(__package__) / "languages"


def missing_cues_notice(language: str) -> str | None:
    if (_FOLDER / f"{language}.toml").is_file():
        return None
    return f"There are no context cues for the language {language!r}: every mention counts as affirmed."
