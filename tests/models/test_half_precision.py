import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from icd_model.numerics.half_precision import WidenedProducts


def step_of_muon(shape):
    weights = torch.nn.Parameter(torch.zeros(shape))
    weights.grad = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    torch.optim.Muon([weights], lr=1).step()
    return weights.detach()


@pytest.mark.parametrize("shape", [(96, 32), (32, 64)])
def test_muon_takes_the_same_step_with_no_product_in_half_precision(shape):
    multiplied = set()

    class Watching(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            if func.overloadpacket in (torch.ops.aten.mm, torch.ops.aten.addmm):
                multiplied.add(args[0].dtype)
            return func(*args, **kwargs or {})

    with Watching(), WidenedProducts():
        widened = step_of_muon(shape)
    assert multiplied == {torch.float32}
    assert torch.dist(widened, step_of_muon(shape)) < 0.02 * widened.norm()
