"""Words as bags of character n-grams, so that a typo or another ending changes only a few of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, chain

import torch
from torch import Tensor

_LONGEST_WORD = 40


@dataclass(frozen=True)
class Source:
    """A batch of texts, each ending in an empty word on which the decoder can rest."""

    subwords: Tensor
    starts: Tensor
    """(distinct words,): where each word's ids start in `subwords`."""
    words: Tensor
    """(texts, words): the index of each distinct word, padded with the empty one."""
    lengths: Tensor
    """(texts,), on the CPU, as packing needs."""


class Subwords:
    def __init__(self, pieces: Sequence[str], encoder: str) -> None:
        self._encoder = encoder
        self._ids = {piece: at for at, piece in enumerate(pieces)}
        self._of_word = lru_cache(maxsize=200_000)(self._look_up)

    def source(self, texts: Sequence[Sequence[str]], device: str) -> Source:
        distinct = {word: at for at, word in enumerate(dict.fromkeys(chain([""], *texts)))}
        ids = [self._of_word(word) for word in distinct]
        width = 1 + max(map(len, texts))
        padded = [[distinct[word] for word in text] + [0] * (width - len(text)) for text in texts]
        return Source(
            subwords=torch.tensor(list(chain(*ids)), dtype=torch.long, device=device),
            starts=torch.tensor([0, *accumulate(map(len, ids[:-1]))], device=device),
            words=torch.tensor(padded, device=device),
            lengths=torch.tensor([1 + len(text) for text in texts]),
        )

    def _look_up(self, word: str) -> list[int]:
        return [self._ids[piece] for piece in _pieces(word, self._encoder) if piece in self._ids]


def commonest_pieces(texts: Iterable[Sequence[str]], limit: int, encoder: str) -> list[str]:
    counts: Counter[str] = Counter()
    for word, count in Counter(chain.from_iterable((*text, "") for text in texts)).items():
        counts.update(dict.fromkeys(_pieces(word, encoder), count))
    return [piece for piece, _ in counts.most_common(limit)]


def _pieces(word: str, encoder: str) -> list[str]:
    marked = f"<{word[:_LONGEST_WORD]}>"
    if encoder == "cnn":
        return list(marked)
    return [marked, *(marked[at : at + n] for n in (3, 4, 5) for at in range(len(marked) - n + 1))]
