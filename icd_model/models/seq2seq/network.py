"""The encoder and the decoder. B texts, n words, T steps, C codes, d dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from icd_model.models.seq2seq.characters import CharacterCnn
from icd_model.models.seq2seq.settings import Seq2SeqSettings
from icd_model.models.seq2seq.subwords import Source

END = 0
"""The output that ends a sequence, and the input that starts one. Code k is output k + 1."""


class Memory(NamedTuple):
    keys: Tensor
    values: Tensor
    padding: Tensor
    summary: Tensor


class Encoder(nn.Module):
    """A batch to keys and values (B, n, d), a padding mask (B, n) and the decoder's first state (1, B, d)."""

    def __init__(self, pieces: int, settings: Seq2SeqSettings) -> None:
        super().__init__()
        size = settings.dimension
        self.subwords: CharacterCnn | nn.EmbeddingBag
        if settings.encoder == "cnn":
            self.subwords = CharacterCnn(pieces, size)
        else:
            self.subwords = nn.EmbeddingBag(pieces, size, mode="mean", sparse=True)
            nn.init.normal_(self.subwords.weight, std=0.1)
        self.norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(settings.dropout)
        self.recurrent = nn.GRU(size, size // 2, batch_first=True, bidirectional=True)

    def forward(self, source: Source) -> Memory:
        words = self.dropout(self.norm(self.subwords(source.subwords, source.starts))[source.words])
        packed = pack_padded_sequence(words, source.lengths, batch_first=True, enforce_sorted=False)
        outputs, last = self.recurrent(packed)
        keys, _ = pad_packed_sequence(outputs, batch_first=True)
        padding = torch.arange(keys.shape[1]) >= source.lengths[:, None]
        # Values are mostly the word itself, so attention must go where a code's words are, and is evidence.
        return Memory(keys, words + keys, padding.to(keys.device), torch.cat(tuple(last), dim=1)[None])


class Decoder(nn.Module):
    """The outputs so far (B, T) to logits of the next (B, T, C + 1), attention (B, T, n) and a state."""

    categories: Tensor

    def __init__(self, codes: Sequence[str], settings: Seq2SeqSettings) -> None:
        super().__init__()
        size = settings.dimension
        groups = ["", *(code[:3] for code in codes)]
        rows = {group: row for row, group in enumerate(dict.fromkeys(groups))}
        self.register_buffer("categories", torch.tensor([rows[group] for group in groups]), persistent=False)
        # A code's vector is its own plus its category's, from which a rare code borrows.
        self.own = nn.Parameter(0.05 * torch.randn(len(groups), size))
        self.shared = nn.Parameter(0.05 * torch.randn(len(rows), size))
        self.dropout = nn.Dropout(settings.dropout)
        self.recurrent = nn.GRU(size, size, batch_first=True)
        self.query = nn.Linear(size, size)
        self.finished = nn.Linear(2 * size, 1)

    def forward(self, previous: Tensor, memory: Memory, state: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        codes = self.own + self.shared[self.categories]
        outputs, state = self.recurrent(self.dropout(codes[previous]), state)
        affinity = self.query(outputs) @ memory.keys.mT / codes.shape[1] ** 0.5
        attention = affinity.masked_fill(memory.padding[:, None], -torch.inf).softmax(dim=2)
        read = self.dropout(attention @ memory.values)
        end = self.finished(torch.cat([outputs, read], dim=2)) + read @ codes[:1].T
        return torch.cat([end, read @ codes[1:].T], dim=2), attention, state


class Network(nn.Module):
    def __init__(self, pieces: int, codes: Sequence[str], settings: Seq2SeqSettings) -> None:
        super().__init__()
        self.encoder = Encoder(pieces, settings)
        self.decoder = Decoder(codes, settings)
