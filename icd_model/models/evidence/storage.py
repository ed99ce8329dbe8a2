"""The model's knowledge and networks as safetensors."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
from safetensors.numpy import load_file, save_file

from icd_model.compiled import Array
from icd_model.models.evidence.history import SLOT
from icd_model.models.evidence.knowledge import Knowledge
from icd_model.models.evidence.ranker import Ranker

_FILE = "arrays.safetensors"


def save_arrays(folder: Path, knowledge: Knowledge, rankers: Mapping[str, Ranker]) -> None:
    arrays = dict(_flattened("knowledge", knowledge._replace(history=knowledge.history.view(np.int64))))
    for kind, ranker in rankers.items():
        arrays.update(_flattened(kind, ranker))
    save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, folder / _FILE)


def load_arrays(folder: Path, kinds: list[str]) -> tuple[Knowledge, dict[str, Ranker]]:
    arrays = load_file(folder / _FILE)
    knowledge: Knowledge = _rebuilt("knowledge", Knowledge, arrays)
    rankers = {kind: _rebuilt(kind, Ranker, arrays) for kind in kinds}
    return knowledge._replace(history=knowledge.history.view(SLOT)), rankers


def _flattened(name: str, value: Any) -> Iterator[tuple[str, Array]]:
    if isinstance(value, np.ndarray):
        yield name, value
    else:
        for field, inner in value._asdict().items():
            yield from _flattened(f"{name}.{field}", inner)


def _rebuilt(name: str, shape: Any, arrays: Mapping[str, Array]) -> Any:
    if name in arrays:
        return arrays[name]
    return shape(
        *(_rebuilt(f"{name}.{field}", inner, arrays) for field, inner in get_type_hints(shape).items())
    )
