"""Early stopping."""

import copy
from collections.abc import Callable

from torch import nn


def keep_best_epoch(
    network: nn.Module,
    run_epoch: Callable[[int], None],
    measure: Callable[[], float],
    epochs: int,
    patience: int,
) -> tuple[int, float]:
    """Leaves the network as it was after its best epoch, and gives that epoch and its measure."""
    best_epoch, best, state = 0, -1.0, {}
    for epoch in range(1, epochs + 1):
        run_epoch(epoch)
        # A network that gets nothing right yet has not stopped improving: it has not begun.
        if (reached := measure()) > best or not best:
            best_epoch, best, state = epoch, reached, copy.deepcopy(network.state_dict())
        elif epoch - best_epoch >= patience:
            break
    network.load_state_dict(state)
    return best_epoch, best
