"""A Hugging Face encoder. Only training fetches it: a model keeps its own copy."""

import copy
import tempfile
from collections.abc import Sequence
from itertools import batched
from pathlib import Path
from typing import Any, Literal, Self

import torch
from torch import Tensor
from torch.nn.functional import normalize

from icd_model.errors import UserError
from icd_model.models.encoders.protocol import Loss

type Pooling = Literal["mean", "first"]

_PREFIX = "encoder."
_MOST_TOKENS = 32
_AT_ONCE = 256
_RATE = 3e-5


class PretrainedEncoder:
    def __init__(self, source: str | Path, pooling: Pooling, device: str) -> None:
        """Code and pickles that come with a model are never run."""
        try:
            from transformers import AutoModel, AutoTokenizer
            from transformers.utils import logging
        except ImportError:
            raise UserError("A pretrained encoder needs transformers. Install icdflow[encoders].") from None
        logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._tokeniser: Any = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            network = AutoModel.from_pretrained(source, trust_remote_code=False, dtype=torch.float32)
        except (OSError, ValueError):
            raise UserError(
                f"The encoder {source} cannot be loaded. Give ngrams, a Hugging Face name or a folder."
            ) from None
        if self._tokeniser.pad_token is None or network.config.is_encoder_decoder:
            raise UserError(f"{source} generates text. Give an encoder, such as a BERT.")
        self._network: Any = network.to(device).eval()
        self._pooling, self._device = pooling, device
        self._half: torch.dtype | None = torch.float16
        self._optimiser: torch.optim.Optimizer | None = None

    @property
    def can_learn(self) -> bool:
        return self._device == "cuda"

    @torch.inference_mode()
    def encode(self, texts: Sequence[str]) -> Tensor:
        """Texts of a length go together, so that little is padded."""
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        found = torch.empty(len(texts), self._network.config.hidden_size, device=self._device)
        for part in batched(order, _AT_ONCE):
            found[list(part)] = self._finite_vectors([texts[at] for at in part])
        return found

    def learn(self, texts: Sequence[str], loss: Loss, pace: float) -> None:
        self._optimiser = self._optimiser or torch.optim.AdamW(self._network.parameters())
        self._optimiser.param_groups[0]["lr"] = _RATE * pace
        has_range = self._device == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        torch.autograd.backward(loss(self._vectors(texts, torch.bfloat16 if has_range else None)))
        self._optimiser.step()
        self._optimiser.zero_grad()

    def settle(self) -> Self:
        """For coding. In double precision, what a batch changes is lost when the vectors are rounded."""
        self._optimiser = None
        if self._device == "cpu":
            self._network.double()
        return self

    def copy(self) -> Self:
        other = copy.copy(self)
        other._network, other._optimiser = copy.deepcopy(self._network), None
        return other

    def save(self, folder: Path) -> None:
        with tempfile.TemporaryDirectory(dir=folder.parent) as own:
            copy.deepcopy(self._network).float().save_pretrained(own)
            self._tokeniser.save_pretrained(own)
            for file in Path(own).iterdir():
                file.rename(folder / (_PREFIX + file.name))

    @classmethod
    def load(cls, folder: Path, pooling: Pooling, device: str) -> Self:
        with tempfile.TemporaryDirectory() as own:
            for file in folder.glob(f"{_PREFIX}*"):
                Path(own, file.name.removeprefix(_PREFIX)).symlink_to(file.resolve())
            return cls(own, pooling, device).settle()

    def _finite_vectors(self, texts: Sequence[str]) -> Tensor:
        """Some encoders overflow in half precision, and from then on compute in full."""
        vectors = self._vectors(texts, self._half)
        if self._half and not vectors.isfinite().all():
            self._half = None
            vectors = self._vectors(texts, None)
        if not vectors.isfinite().all():
            raise UserError("The encoder gives values that are not numbers. Choose another encoder.")
        return vectors

    def _vectors(self, texts: Sequence[str], on_cuda: torch.dtype | None) -> Tensor:
        tokens = self._tokeniser(
            list(texts), padding=True, padding_side="right", truncation=True, max_length=_MOST_TOKENS,
            return_tensors="pt",
        ).to(self._device)  # fmt: skip
        with torch.autocast(self._device, on_cuda, enabled=self._device == "cuda" and on_cuda is not None):
            states = self._network(**tokens).last_hidden_state
        is_first = self._pooling == "first"
        pooled = states[:, 0] if is_first else (states * tokens["attention_mask"][..., None]).sum(dim=1)
        return normalize(pooled.double()).float()
