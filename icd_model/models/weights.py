"""A torch network in a model's folder, with the names that its rows stand for."""

from pathlib import Path

import msgspec
from safetensors.torch import load_file, save
from torch import Tensor, nn

_WEIGHTS = "weights.safetensors"
_NAMES = "names.json"


def write_network(folder: Path, network: nn.Module, names: msgspec.Struct, prefix: str = "") -> None:
    """In single precision, in which it was trained."""
    weights = {name: tensor.cpu().float() for name, tensor in network.state_dict().items()}
    (folder / (prefix + _WEIGHTS)).write_bytes(save(weights))
    (folder / (prefix + _NAMES)).write_bytes(msgspec.json.encode(names))


def read_network[T](folder: Path, names: type[T], prefix: str = "") -> tuple[dict[str, Tensor], T]:
    return load_file(folder / (prefix + _WEIGHTS)), msgspec.json.decode(
        (folder / (prefix + _NAMES)).read_bytes(), type=names
    )
