"""What every encoder must do."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol, Self

from torch import Tensor

type Loss = Callable[[Tensor], Tensor]


class Encoder(Protocol):
    @property
    def can_learn(self) -> bool:
        """Whether teaching it is quick enough on its device."""

    def encode(self, texts: Sequence[str]) -> Tensor:
        """(texts, width), of length 1 or 0. A text's vector owes nothing to the others."""

    def learn(self, texts: Sequence[str], loss: Loss, pace: float) -> None:
        """One step down the loss of the texts' vectors. `pace` scales its own rate."""

    def copy(self) -> Self: ...

    def save(self, folder: Path) -> None:
        """The files' names start with `encoder.`."""
