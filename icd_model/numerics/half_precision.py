"""Products of bfloat16 matrices, at the speed of ordinary ones."""

from collections.abc import Callable, Sequence
from typing import Any, override

import torch
from torch.overrides import TorchFunctionMode

_PRODUCTS = {torch.Tensor.matmul, torch.addmm}


class WidenedProducts(TorchFunctionMode):
    """Multiplies in single precision and rounds the result, as processors with bfloat16 instructions do.

    Most processors have none, and torch's own way then takes ten times as long.
    """

    @override
    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Sequence[type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        if func in _PRODUCTS and args[0].dtype is torch.bfloat16 and args[0].is_cpu:
            return func(*(matrix.float() for matrix in args), **kwargs or {}).bfloat16()
        return func(*args, **kwargs or {})
