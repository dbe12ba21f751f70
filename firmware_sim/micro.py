"""The encoder, running in TFLite Micro."""

from bisect import bisect_left
from contextlib import suppress

import numpy as np
from tflite_micro import runtime

from edge_ssl.arrays import Array
from edge_ssl.model import Encoder
from edge_ssl.quiet import quiet

_LARGEST_ARENA = 4 << 20


def arena_bytes(encoder: Encoder) -> int:
    """The smallest arena that works on this host. Micro only prints that, so it is searched for."""

    def enough(size: int) -> bool:
        with suppress(RuntimeError):
            runtime.Interpreter.from_bytes(encoder.tflite, arena_size=size)
            return True
        return False

    sizes = range(4096, _LARGEST_ARENA, 16)
    with quiet():
        return sizes[bisect_left(sizes, True, key=enough)]


class MicroNetwork:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._micro = runtime.Interpreter.from_bytes(encoder.tflite, arena_size=_LARGEST_ARENA)
        self.reset()

    def reset(self) -> None:
        details = map(self._micro.get_input_details, self._encoder.inputs[1:])
        self.states = [
            np.full(one["shape"], one["quantization_parameters"]["zero_points"][0], np.int8)
            for one in details
        ]

    def __call__(self, features: Array) -> Array:
        """int8 `(frames, bands)` to int8 `(width,)`."""
        inputs = [features[None, :, :, None], *self.states]
        for values, at in zip(inputs, self._encoder.inputs, strict=True):
            self._micro.set_input(values, at)
        self._micro.invoke()
        embedding, *self.states = (
            self._micro.get_output(at).copy() for at in self._encoder.outputs
        )
        return np.asarray(embedding[0])
