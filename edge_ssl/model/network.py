"""The encoder, running in LiteRT with its state."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.frontend import STEP_FRAMES, Settings
from edge_ssl.model.parts import Encoder, require


def open_interpreter(tflite: bytes) -> Any:
    """An interpreter on one thread. 32-bit Arm installs have tflite-runtime in place of LiteRT."""
    package = "ai_edge_litert" if find_spec("ai_edge_litert") else "tflite_runtime"
    module = import_module(f"{package}.interpreter")
    return module.Interpreter(model_content=tflite, num_threads=1)


class Network:
    def __init__(self, encoder: Encoder) -> None:
        self._width = encoder.width
        self._interpreter = open_interpreter(encoder.tflite)
        self._interpreter.allocate_tensors()
        inputs = self._interpreter.get_input_details()
        outputs = self._interpreter.get_output_details()
        self._features, *self._states = (inputs[at] for at in encoder.inputs)
        self._embedding, *self._next_states = (outputs[at] for at in encoder.outputs)
        self._carried = [
            (state["index"], following["index"])
            for state, following in zip(self._states, self._next_states, strict=True)
        ]
        self.reset()

    def check(self, frontend: Settings) -> None:
        """Raise ValueError unless the network is the one that its manifest describes."""
        step = [1, STEP_FRAMES, frontend.bands, 1]
        require(list(self._features["shape"]) == step, "its encoder takes other features")
        require(list(self._embedding["shape"]) == [1, self._width], "its embedding differs")
        self(np.zeros((STEP_FRAMES, frontend.bands), np.int8))

    def reset(self) -> None:
        for state in self._states:
            zeros = np.full(state["shape"], state["quantization"][1], np.int8)
            self._interpreter.set_tensor(state["index"], zeros)

    def __call__(self, features: Array) -> Array:
        """int8 `(STEP_FRAMES, bands)` to int8 `(1, width)`."""
        interpreter = self._interpreter
        interpreter.set_tensor(self._features["index"], features[None, :, :, None])
        interpreter.invoke()
        # Inputs and outputs may share memory, so every output is read before any input is set.
        embedding: Array = interpreter.get_tensor(self._embedding["index"])
        states = [(state, interpreter.get_tensor(following)) for state, following in self._carried]
        for state, values in states:
            interpreter.set_tensor(state, values)
        return embedding
