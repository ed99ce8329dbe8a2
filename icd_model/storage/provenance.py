"""What made a model or a result. Cues, rules and vocabulary come from the installed package."""

import hashlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

_ROOT = Path(__file__).parents[1]
_DECIDING = ("causes", "codes", "languages", "models", "pipeline", "reading", "rules", "text", "training")
_SOURCES = {".py", ".toml", ".tsv", ".json", ".safetensors"}


@cache
def made_with() -> str:
    """The release, and a digest of all the code and data that can change an answer."""
    digest = hashlib.sha256()
    for path in sorted(x for name in _DECIDING for x in (_ROOT / name).rglob("*") if x.suffix in _SOURCES):
        digest.update(path.read_bytes())
    return f"{version('icdflow')}+{digest.hexdigest()[:12]}"
