"""`adapt`: recordings played through the device's own adaptation."""

from collections.abc import Iterable

import numpy as np

from edge_ssl.adaptation.adapter import Adapter
from edge_ssl.adaptation.stream import AdaptiveStream
from edge_ssl.arrays import Array


def replay(adapter: Adapter, clips: Iterable[tuple[Array, str]]) -> None:
    """Each clip is its samples at the model's rate, and a person's label or an empty string."""
    front = adapter.original.frontend
    stream = AdaptiveStream(adapter, front.sample_rate)
    shortest = adapter.original.window_steps * front.step_samples
    for samples, label in clips:
        stream.skip(0)
        stream.recent.clear()
        stream.learning = stream.working = not label  # a run of lessons is fitted once
        # As in `classify`, a clip that is too short for a decision starts over.
        stream.push(np.resize(samples, max(len(samples), shortest)))
        if label and stream.recent:
            stream.teach(label, list(stream.recent))
    adapter.finish()
