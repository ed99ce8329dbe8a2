"""Reads word vectors in word2vec's text or binary format."""

from collections.abc import Container, Iterator
from io import BufferedReader
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from icd_model.errors import UserError
from icd_model.languages.folding import fold

_COMMONEST = 50_000
"""Files list words by falling frequency; this many are kept for texts to come, wanted or not."""
_MAX_DIMENSION = 4096


def read_word2vec(path: Path, wanted: Container[str]) -> dict[str, NDArray[np.float32]]:
    """Vectors by folded word; of two spellings the commoner wins. A `.bin` file is binary."""
    found: dict[str, NDArray[np.float32]] = {}
    try:
        with path.open("rb") as file:
            for number, (written, vector) in enumerate(_entries(file, path.suffix.lower() == ".bin")):
                word = fold(written.decode(errors="replace"))
                if word in wanted or (number < _COMMONEST and word.isalnum()):
                    found.setdefault(word, vector)
    except OSError as error:
        raise UserError(f"Cannot read the vectors in {path}: {error.strerror}.") from None
    except ValueError:
        raise UserError(
            f"{path} is not a whole word2vec file. Give the text format, or the binary one named .bin."
        ) from None
    if not any(word in wanted for word in found):
        raise UserError(f"{path} has a vector for no word of the corpus. Check its language.")
    return found


def _entries(file: BufferedReader, binary: bool) -> Iterator[tuple[bytes, NDArray[np.float32]]]:
    count, dimension = map(int, file.readline(100).split())
    if not 0 < dimension <= _MAX_DIMENSION:
        raise ValueError
    for _ in range(count):
        if binary:
            word = b"".join(iter(lambda: file.read(1).strip(b" "), b"")).strip()
            vector = np.frombuffer(file.read(4 * dimension), dtype="<f4")
        else:
            word, *values = file.readline().rsplit(maxsplit=dimension)
            vector = np.array(values, dtype=np.float32)
        if len(vector) != dimension or not np.isfinite(vector).all():
            raise ValueError
        yield word, vector
