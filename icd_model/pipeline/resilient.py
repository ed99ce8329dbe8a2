"""Coding that goes on whatever one document does, and however little room a GPU has."""

import sys
from collections.abc import Callable, Sequence

from icd_model.errors import ReaderError
from icd_model.records.documents import Document
from icd_model.records.results import Result

type Code = Callable[[Sequence[Document]], list[Result]]

_AT_ONCE = 8192
_OF_MEMORY = (
    "CUDA error: out of memory",
    "CUBLAS_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_ALLOC_FAILED",
    "CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
    # cuDNN says these when it has no room for its handle, or for the workspace of any algorithm.
    "CUDNN_STATUS_NOT_INITIALIZED",
    "unable to find an engine",
    "Unable to find a valid cuDNN algorithm",
)


class ResilientCoder:
    def __init__(self, describe: Callable[[Exception], str], leave_gpu: Callable[[], bool]) -> None:
        """`leave_gpu` moves the model to the CPU, and says whether it was on a GPU."""
        self._describe, self._leave_gpu = describe, leave_gpu
        self.at_once = _AT_ONCE

    def outcomes(self, code: Code, documents: Sequence[Document]) -> list[Result | str]:
        """Each document's result, or the reason why it has none."""
        outcomes: list[Result | str] = []
        while some := documents[len(outcomes) : len(outcomes) + self.at_once]:
            outcomes += self._code_or_halve(code, some)
        return outcomes

    def _code_or_halve(self, code: Code, documents: Sequence[Document]) -> Sequence[Result | str]:
        try:
            return code(documents)
        except ReaderError:
            raise
        except Exception as error:
            torch = sys.modules.get("torch")
            is_full = is_out_of_memory(error)
            if torch and isinstance(error, torch.AcceleratorError) and not is_full:
                raise SystemExit("CUDA has failed, and works again only in a new process.") from None
            reason = self._describe(error)
        # Out here the traceback has let go of its tensors.
        half = len(documents) // 2
        if torch and is_full:
            self.at_once = min(self.at_once, half) or 1
            has_left = not half and self._leave_gpu()
            torch.cuda.empty_cache()
            if has_left:
                self.at_once = _AT_ONCE
                return self._code_or_halve(code, documents)
        if not half:
            return [reason]
        return [*self.outcomes(code, documents[:half]), *self.outcomes(code, documents[half:])]


def is_out_of_memory(error: Exception) -> bool:
    """torch's allocator, CUDA itself, cuBLAS and cuDNN each report a full GPU in their own way."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(error, RuntimeError):
        return False
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in _OF_MEMORY)
