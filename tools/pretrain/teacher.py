"""Google's YAMNet in PyTorch, with the weights of its TFLite file, to score patches in bulk."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

PATCH_FRAMES, WINDOW, HOP, FFT = 96, 400, 160, 512
CLASSES = 521
_STRIDED = {0, 3, 7, 11, 23}  # among MobileNet's 27 convolutions, of which the odd are depthwise
_CONVOLUTIONS = 27


class Yamnet:
    def __init__(self, path: Path) -> None:
        self._weights = {name: torch.as_tensor(array) for name, array in np.load(path).items()}
        is_native = torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported()
        self._type = torch.bfloat16 if is_native else torch.float32
        self._layers = [
            (kernel.to(self._type, memory_format=torch.channels_last), bias.to(self._type))
            for number in range(_CONVOLUTIONS)
            for kernel, bias in [self._layer(number)]
        ]

    def _layer(self, number: int) -> tuple[Tensor, Tensor]:
        order = (3, 0, 1, 2) if number % 2 else (0, 3, 1, 2)
        return self._weights[f"kernel{number}"].permute(order), self._weights[f"bias{number}"]

    def mel_magnitudes(self, samples: Tensor) -> Tensor:
        """`(n, samples)` to `(n, frames, 64)`, before the logarithm."""
        frames = samples.unfold(1, WINDOW, HOP) * self._weights["window"]
        spectra = torch.fft.rfft(frames, FFT)
        return (spectra.real.square() + spectra.imag.square()).sqrt() @ self._weights["mel"].T

    def __call__(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Mel magnitudes `(n, PATCH_FRAMES, 64)` to embeddings `(n, 1024)` and 521 scores."""
        x = (patches + self._weights["mel_offset"]).log().clamp(max=5.3)[:, None].to(self._type)
        for number, (kernel, bias) in enumerate(self._layers):
            groups = len(kernel) if number % 2 else 1
            if number in _STRIDED:
                x = functional.conv2d(
                    functional.pad(x, (0, 1, 0, 1)), kernel, bias, 2, 0, 1, groups
                )
            else:
                x = functional.conv2d(x, kernel, bias, 1, number % 2, 1, groups)
            x = x.clamp_(0, 6).contiguous(memory_format=torch.channels_last)
        embeddings = x.float().mean(dim=(2, 3))
        last = (self._weights[f"{part}{_CONVOLUTIONS}"] for part in ("kernel", "bias"))
        return embeddings, functional.linear(embeddings, *last).sigmoid()
