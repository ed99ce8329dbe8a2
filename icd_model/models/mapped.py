"""A model's files, mapped into memory, so that every process which loads them shares one copy."""

import mmap
from collections.abc import Buffer
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

_LENGTH = 8


class _Tensor(msgspec.Struct):
    dtype: str
    shape: tuple[int, ...]
    data_offsets: tuple[int, int]


def mapped(path: Path) -> Buffer:
    """It lasts though the file be deleted. It is writable, as compiled loops expect, but only in private."""
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)


def mapped_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """Those of a safetensors file. That library's own reader copies them, unless torch is imported."""
    content = np.frombuffer(mapped(path), np.uint8)
    start = _LENGTH + int.from_bytes(content[:_LENGTH].tobytes(), "little")
    header = msgspec.json.decode(content[_LENGTH:start].tobytes(), type=dict[str, _Tensor])
    return {
        name: content[start:][slice(*x.data_offsets)].view(_dtype(x.dtype)).reshape(x.shape)
        for name, x in header.items()
    }


def _dtype(name: str) -> str:
    return "?" if name == "BOOL" else f"<{name[0].lower()}{int(name[1:]) // 8}"
