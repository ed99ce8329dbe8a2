"""What `--set` may change in a `seq2seq` model."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

type _Count = Annotated[int, Meta(ge=1)]


class Seq2SeqSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    encoder: Literal["ngrams", "cnn"] = "ngrams"
    """A word is the mean of its character n-grams, or what a convolution finds in its characters."""
    dimension: Annotated[int, Meta(ge=8, le=2048, multiple_of=2)] = 128
    epochs: _Count = 40
    patience: _Count = 5
    """Training stops after this many epochs with no better F."""
    rate: Annotated[float, Meta(gt=0, le=1)] = 3e-3
    batch: _Count = 32
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.3
    subwords: _Count = 100_000
    """How many of the commonest character n-grams have a vector."""
