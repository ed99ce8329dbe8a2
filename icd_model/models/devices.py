"""Where torch computes."""

from icd_model.errors import UserError


def choose_device(name: str) -> str:
    """`cpu` or `cuda`, for `auto`, `cpu` or `cuda`."""
    if name == "cpu":
        return name
    if name not in {"auto", "cuda"}:
        raise UserError(f"Unknown device {name!r}. Use auto, cpu or cuda.")
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if name == "cuda":
        raise UserError("No CUDA device is available to torch. Use --device cpu.")
    return "cpu"


def limit_threads(threads: int) -> None:
    import torch

    torch.set_num_threads(threads)
