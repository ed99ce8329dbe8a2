"""A torch network in a model's folder, with the names that its rows stand for."""

from pathlib import Path

import msgspec
from safetensors.torch import load_file, save
from torch import Tensor, nn

_WEIGHTS = "weights.safetensors"
_NAMES = "names.json"


def write_network(folder: Path, network: nn.Module, names: msgspec.Struct) -> None:
    """In single precision, in which it was trained."""
    weights = {name: tensor.cpu().float() for name, tensor in network.state_dict().items()}
    (folder / _WEIGHTS).write_bytes(save(weights))
    (folder / _NAMES).write_bytes(msgspec.json.encode(names))


def read_network[T](folder: Path, names: type[T]) -> tuple[dict[str, Tensor], T]:
    return load_file(folder / _WEIGHTS), msgspec.json.decode((folder / _NAMES).read_bytes(), type=names)
