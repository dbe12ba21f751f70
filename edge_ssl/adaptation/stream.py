"""A stream that feeds an adapter, and follows the model as it changes."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from edge_ssl.adaptation.adapter import Adapter
from edge_ssl.arrays import Array
from edge_ssl.frontend.units import spectrum_db
from edge_ssl.runtime.decision import GATE_DB, Decision
from edge_ssl.runtime.engine import Engine
from edge_ssl.runtime.stream import Stream

RECENT_WINDOWS = 240  # about a minute
SHOWN_STEPS = 32
_SPACING_STEPS = 4  # between remembered windows, which would otherwise be near copies


@dataclass(frozen=True)
class Window:
    """What a decision was made from."""

    decision: Decision
    pooled: Array
    steps: tuple[Array, ...]  # each one's features
    offsets_db: Array  # the correction that they were made with

    def remembered(self, scale: float) -> tuple[Array, Array]:
        """Its embedding and spectrum, as a `Memory` holds them."""
        spectrum = spectrum_db(np.concatenate(self.steps)) - self.offsets_db
        return np.rint(self.pooled / scale).astype(np.uint8), spectrum.astype(np.float16)


class AdaptiveStream(Stream):
    """With `learning` off, it learns from people alone. With `working` off, updates wait.

    Only a `teachable` stream keeps its `recent` windows, which take a megabyte.
    """

    engine: Engine

    def __init__(
        self,
        adapter: Adapter,
        sample_rate: float,
        *,
        gate_db: float | None = GATE_DB,
        learning: bool = True,
        teachable: bool = True,
    ) -> None:
        super().__init__(Engine(adapter.model), sample_rate, gate_db=gate_db)
        self.adapter, self.learning, self.working = adapter, learning, True
        self.recent: deque[Window] = deque(maxlen=RECENT_WINDOWS * teachable)
        self.frames: deque[Array] = deque(maxlen=adapter.model.window_steps)
        self.shown: deque[Array] = deque(maxlen=SHOWN_STEPS)  # as `frames`, but silence counts too
        self._offsets_db = adapter.state.offsets_db
        self._since_remembered = 0

    def teach(self, label: str, windows: list[Window], count: int = 8) -> None:
        """Of the windows of one sound, learn the loudest few."""
        scale = self.adapter.original.encoder.scale
        embeddings, spectra = map(
            np.array, zip(*(w.remembered(scale) for w in windows), strict=True)
        )
        loudness = np.log10((10 ** (spectra.astype(float) / 10)).sum(axis=1))
        loud = np.flatnonzero(loudness > loudness.max() - 1)  # within 10 dB
        chosen = np.unique(loud[np.linspace(0, len(loud) - 1, count).astype(int)])
        self.adapter.teach(label, embeddings[chosen], spectra[chosen])

    def _step(self) -> Decision | None:
        if self.working:
            self.adapter.work()
        if self.engine.model is not self.adapter.model:
            self.engine.use(self.adapter.model)
            self._offsets_db = self.adapter.state.offsets_db
        before = self.engine.features
        decision = super()._step()
        if (features := self.engine.features) is before:  # the gate has skipped this step
            self.shown.append(np.full_like(features, -128))
        else:
            self.frames.append(features)
            self.shown.append(features)
        if decision and decision.best:
            self._note(Window(decision, self.engine.pooled, tuple(self.frames), self._offsets_db))
        return decision

    def _note(self, window: Window) -> None:
        self.recent.append(window)
        self._since_remembered += 1
        decision = window.decision
        if (
            self.learning
            and decision.label == decision.best
            and self._since_remembered >= _SPACING_STEPS
        ):
            self._since_remembered = 0
            scores = np.array(list(decision.scores.values()))
            self.adapter.observe(scores, *window.remembered(self.adapter.original.encoder.scale))
