"""Stand-ins for an encoder's linear layers: one to fine-tune through, and one to run quickly."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


def replace_layers(model: nn.Module, kind: type[nn.Module], replacement: Callable[[Any], nn.Module]) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, kind):
                setattr(parent, name, replacement(child))


class _Wrapper(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer

    @property
    def weight(self) -> Tensor:  # T5 reads its layers' dtype from here
        return self.layer.weight


class Adapter(_Wrapper):
    """A frozen linear layer and a low-rank correction to it: y = W x + up · down · x."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__(layer)
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    def forward(self, x: Tensor) -> Tensor:
        y = self.layer(x)
        return torch.addmm(y.flatten(0, -2), (x @ self.down.T).flatten(0, -2), self.up.T).view_as(y)

    def merged(self) -> nn.Linear:
        self.layer.weight.data += self.up.data @ self.down.data
        return self.layer


class Packed(_Wrapper):
    """A frozen linear layer whose weights are laid out for oneDNN once. A plain one lays them out on every call.

    These are the operators that `torch.compile` uses on a CPU, without its need for a compiler. A copy is plain again.
    """

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer)
        self.packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight, 64)

    @staticmethod
    def suits(weight: Tensor) -> bool:
        x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        return x86 and weight.is_cpu and weight.dtype == torch.float32

    def forward(self, x: Tensor) -> Tensor:
        return _onednn_linear(self.packed, self.layer.bias, x)

    def __deepcopy__(self, memo: dict[int, Any]) -> nn.Linear:
        return copy.deepcopy(self.layer, memo)


def use_onednn(model: nn.Module) -> None:
    """Have a frozen model's linear layers use oneDNN, with no second copy of their weights.

    Beam search multiplies a few rows at a time, which takes the default library twice as long on some processors.
    """
    for layer in model.modules():
        if type(layer) is nn.Linear and Packed.suits(layer.weight):
            layer.forward = partial(_onednn_linear, layer.weight.detach(), layer.bias)  # type: ignore[method-assign]


def _onednn_linear(weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
