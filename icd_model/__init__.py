"""ICD-10 coding as a plain library, with no server. `docs/python.md` shows how to use it.

Each name is imported when it is first used, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from icd_model.api.files import read, score, write
    from icd_model.api.model import Model, code, load, predict
    from icd_model.api.tabulation import tabulate
    from icd_model.api.training import train
    from icd_model.errors import RequestsWaiting, UserError
    from icd_model.records.documents import Document, Label, Line
    from icd_model.records.readers import ReaderUsage
    from icd_model.records.results import RankedCode, Result

_MODULES = {
    "api.files": ("read", "score", "write"),
    "api.model": ("Model", "code", "load", "predict"),
    "api.tabulation": ("tabulate",),
    "api.training": ("train",),
    "records.documents": ("Document", "Label", "Line"),
    "errors": ("RequestsWaiting", "UserError"),
    "records.readers": ("ReaderUsage",),
    "records.results": ("RankedCode", "Result"),
}

__all__ = [
    "Document", "Label", "Line", "Model", "RankedCode", "ReaderUsage", "RequestsWaiting", "Result",
    "UserError", "code", "load", "predict", "read", "score", "tabulate", "train", "write",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
