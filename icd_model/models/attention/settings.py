"""What `--set` may change in an `attention` model."""

from typing import Annotated, Literal

import msgspec
from msgspec import Meta

type _Count = Annotated[int, Meta(ge=1)]


class AttentionSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    window: Annotated[int, Meta(ge=2, le=3)] = 2
    loss: Literal["weighted", "plain"] = "weighted"
    threshold: Annotated[float, Meta(ge=0, lt=1)] = 0.0
    """The paper's t: codes that score under it are left out of the ranking."""
    epochs: _Count = 30
    patience: _Count = 3
    """Training stops after this many epochs with no better MAP."""
    rate: Annotated[float, Meta(gt=0, le=1)] = 1e-3
    batch: _Count = 4
    dropout: Annotated[float, Meta(ge=0, lt=1)] = 0.2
    start: Literal["identity", "random"] = "identity"
    """From `identity`, each code attends to the words of its description before any training."""
    vectors: str = ""
    """A word2vec file. Without one, vectors are learned from the user's text."""
    encoder: str = "none"
    """The name or the folder of a Hugging Face encoder, whose vectors of the words then serve."""
    dimension: Annotated[int, Meta(ge=8, le=2048)] = 300
    """Of learned vectors; a file's vectors keep their own."""
    codes_per_step: _Count = 2500
    """With more codes than this, each step learns from its batch's gold codes and a sample of the rest."""

    def __post_init__(self) -> None:
        if self.encoder == "ngrams" or (self.vectors and self.encoder != "none"):
            raise ValueError(
                "encoder must be a Hugging Face encoder's name or folder, and cannot go with vectors"
            )
