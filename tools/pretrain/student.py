"""An encoder of `edge_ssl.training.architectures` in PyTorch, with the heads it learns through."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.nn import functional

from edge_ssl.arrays import Array
from edge_ssl.training.architectures import INPUT_SCALE, NORM_EPSILON, WINDOW_STEPS, Layer

SPATIAL_DROPOUT = 0.01


def _zero_sum(kernel: Tensor) -> Tensor:
    """The stem's constraint, as in `ContrastConv`."""
    spectral, temporal = kernel.chunk(2)
    spectral = spectral - spectral.mean((1, 2), keepdim=True)
    return torch.cat([spectral, temporal - temporal.mean(1, keepdim=True)])


class Student(nn.Module):
    def __init__(self, layers: tuple[Layer, ...], heads: dict[str, int]) -> None:
        super().__init__()
        self.layers, self.matrices, self.norms = layers, nn.ParameterList(), nn.ModuleList()
        inputs = 1
        for layer in layers:
            columns, inputs = math.prod(layer.size) * inputs, layer.width
            self.matrices.append(torch.randn(layer.width, columns) / columns**0.5)
            self.norms.append(nn.BatchNorm2d(layer.width, NORM_EPSILON, momentum=0.02))
            nn.init.constant_(self.norms[-1].weight, 0.3 if layer.shortcut else 1)
        self.heads = nn.ModuleDict({name: nn.Linear(2 * inputs, n) for name, n in heads.items()})

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        """`(n, frames, bands)` to each head's `(n, windows, outputs)`."""
        with torch.autocast("cuda", torch.bfloat16, enabled=features.is_cuda):
            pooled = self._pooled(features)
            return {name: head(pooled).float() for name, head in self.heads.items()}

    def _pooled(self, features: Tensor) -> Tensor:
        x, inputs = (features * INPUT_SCALE)[..., None].permute(0, 3, 1, 2), []
        for number, layer in enumerate(self.layers):
            inputs.append(x)
            kernel = self.matrices[number].view(layer.width, *layer.size, -1)
            kernel = (kernel if number else _zero_sum(kernel)).permute(0, 3, 1, 2)
            if any(padding := (*layer.band_padding, layer.past_frames, 0)):
                x = functional.pad(x, padding)
            x = self.norms[number](functional.conv2d(x, kernel, stride=layer.stride))
            x = (x + inputs[-layer.shortcut] if layer.shortcut else x).relu()
            if 2 <= number < len(self.layers) - 1:
                x = functional.dropout2d(x, SPATIAL_DROPOUT, self.training)
        windows = x.float().mean(3).transpose(1, 2).unflatten(1, (-1, WINDOW_STEPS))
        return torch.cat([windows.mean(2), windows.amax(2)], dim=2)

    def _named(self) -> dict[str, Tensor]:
        """Under the names, and in the layout, of `edge_ssl.training`."""
        named = {}
        for number, (matrix, norm) in enumerate(zip(self.matrices, self.norms, strict=True)):
            parts = (matrix.T, norm.weight, norm.bias, norm.running_mean, norm.running_var)
            names = (f"{number}/{name}" for name in ("matrix", "gamma", "beta", "mean", "variance"))
            named |= dict(zip(names, parts, strict=True))
        for name, head in self.heads.items():
            named |= {f"{name}/kernel": head.weight.T, f"{name}/bias": head.bias}
        return {name: tensor.detach() for name, tensor in named.items()}

    def named_arrays(self) -> dict[str, Array]:
        return {name: tensor.half().cpu().numpy() for name, tensor in self._named().items()}

    def take(self, arrays: Mapping[str, Array]) -> None:
        """The weights that it has a place for."""
        for name, tensor in self._named().items():
            if name in arrays:
                tensor.copy_(torch.as_tensor(arrays[name]))
