"""Low-rank adapters, which stand in for an encoder's linear layers while it is fine-tuned."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn


def replace_layers(model: nn.Module, kind: type[nn.Module], replacement: Callable[[Any], nn.Module]) -> None:
    for parent in list(model.modules()):
        for name, child in parent.named_children():
            if isinstance(child, kind):
                setattr(parent, name, replacement(child))


class Adapter(nn.Module):
    """A frozen linear layer and a low-rank correction to it: y = W x + up · down · x."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(rank, layer.in_features) * layer.in_features**-0.5)
        self.up = nn.Parameter(torch.zeros(layer.out_features, rank))

    @property
    def weight(self) -> Tensor:  # T5 reads its layers' dtype from here
        return self.layer.weight

    def forward(self, x: Tensor) -> Tensor:
        y = self.layer(x)
        return torch.addmm(y.flatten(0, -2), (x @ self.down.T).flatten(0, -2), self.up.T).view_as(y)

    def merged(self) -> nn.Linear:
        self.layer.weight.data += self.up.data @ self.down.data
        return self.layer
