"""Reads the manifests of earlier model formats."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

_UNTRAINED = 0.5


class _Rankers(msgspec.Struct):
    thresholds: dict[str, float]


def gained_from_gpu(kind: str, settings: dict[str, Any]) -> bool:
    """Formats 1 and 2 did not record it."""
    kinds = {kind, *map(str.strip, settings.get("members", "").split(","))}
    return not kinds.isdisjoint({"attention", "seq2seq"}) or settings.get("encoder", "none") != "none"


def upgraded_manifest(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Format 1 had one set of thresholds. Those for acceptance stay with the kind of passage measured.

    Only `evidence` recorded that. The others are taken to be for certificates if their table is WHO's.
    """
    old = stored["report"]
    kinds = ["lines", "reports"] if stored["system"] == "who" else ["reports", "lines"]
    assigned = dict.fromkeys(kinds, old["threshold"])
    if stored["kind"] == "evidence":
        # Loading checks the file next, and says if it is damaged.
        with suppress(OSError, ValueError, msgspec.DecodeError):
            trained = msgspec.json.decode((folder / "words.json").read_bytes(), type=_Rankers).thresholds
            assigned = {kind: trained.get(kind, _UNTRAINED) for kind in kinds}
            kinds.sort(key=lambda kind: trained.get(kind) != old["threshold"])
    mainly, other = kinds
    report = {
        mainly: {"assigned": assigned[mainly], "acceptance": old["acceptance"]},
        other: {"assigned": assigned[other]},
    }
    return stored | {"report": report | {"mainly": mainly, "figures": old["figures"]}}
