"""From a stream's steps to what an adapter learns from, live or replayed."""

from collections import deque
from collections.abc import Iterable, Sequence

import numpy as np

from edge_ssl.adaptation import constant
from edge_ssl.adaptation.adapter import Adapter
from edge_ssl.adaptation.examples import RECENT_STEPS, heard_as, level_db, loudest, remembered
from edge_ssl.adaptation.memory import Memory
from edge_ssl.arrays import Array
from edge_ssl.runtime.engine import Engine
from edge_ssl.runtime.events import RELEASE
from edge_ssl.runtime.listening import Output
from edge_ssl.runtime.stream import Step, Stream

ROUND_WINDOWS = 48  # named windows between two corrections of the bands
CONSTANT_PER_MINUTE = 4
_SPACING_STEPS = 4  # between remembered windows, which would otherwise be near copies

Window = tuple[int, Array, Array]  # a label, an embedding and a spectrum


def _memory(windows: Sequence[Window]) -> Memory:
    return Memory.new(*map(np.array, zip(*windows, strict=True)))


class OnlineLearning(Output):
    """Follows one source. After each step the adapter works a little, and the engine keeps up."""

    def __init__(self, adapter: Adapter, engine: Engine, source: str = "") -> None:
        self._adapter, self._engine, self._source = adapter, engine, source
        self._named: list[Window] = []
        self._since_named = 0
        self._levels_db: list[Array] = []  # of this minute, one in every few steps
        self._constant: list[tuple[float, Window]] = []  # of this minute, each with its score
        self._steps = 0
        self._minute_levels = round(60 / adapter.base.frontend.step_seconds / _SPACING_STEPS)
        engine.use(adapter.model_for(source))

    def step(self, step: Step) -> None:
        adapter = self._adapter
        if adapter.self_training:
            self._watch_classes(step)
            self._steps += 1
            # To an exclusive model, a constant sound is some class too.
            if not (adapter.base.head.exclusive or self._steps % _SPACING_STEPS):
                self._watch_background(step)
        adapter.work()
        if self._engine.model is not (model := adapter.model_for(self._source)):
            self._engine.use(model)

    def end_round(self) -> None:
        if self._named:
            self._adapter.observe(self._source, _memory(self._named))
            self._named = []

    def _watch_classes(self, step: Step) -> None:
        self._since_named += 1
        if step.scores is None or self._since_named < _SPACING_STEPS:
            return
        base, head, best = self._adapter.base, step.model.head, int(step.scores.argmax())
        if best < len(base.classes) and step.scores[best] >= head.thresholds[best]:
            self._since_named = 0
            self._named.append((best, *remembered(step, base)))
            if len(self._named) == ROUND_WINDOWS:
                self.end_round()

    def _watch_background(self, step: Step) -> None:
        adapter, base = self._adapter, self._adapter.base
        self._levels_db.append(level_db(step, base))
        if step.scores is not None and not constant.is_alarm(step.model.classes, step.scores):
            shares = step.scores / step.model.head.event_thresholds
            if shares[best := int(shares.argmax())] >= RELEASE:
                embedding, spectrum = remembered(step, base)
                floors_db = adapter.state.place(self._source).floors_db
                if constant.is_constant(spectrum[None], floors_db)[0]:
                    self._constant.append((step.scores[best], (-1, embedding, spectrum)))
        if len(self._levels_db) == self._minute_levels:
            top = sorted(self._constant, key=lambda pair: pair[0])[-CONSTANT_PER_MINUTE:]
            windows = _memory([window for _, window in top]) if top else Memory.empty(base)
            adapter.end_minute(self._source, constant.floor_db(self._levels_db), windows)
            self._levels_db, self._constant = [], []


def replay(
    adapter: Adapter, clips: Iterable[tuple[Array, Sequence[str]]], source: str = ""
) -> None:
    """Each clip is its samples at the model's rate, and all that a person heard in it, if any."""
    front, engine = adapter.base.frontend, Engine(adapter.base)
    stream, learning = Stream(engine, front.sample_rate), OnlineLearning(adapter, engine, source)
    shortest = adapter.base.window_steps * front.step_samples
    for samples, labels in clips:
        stream.skip(0)
        # As in `classify`, a clip that is too short for a decision starts over.
        steps = stream.steps(np.resize(samples, max(len(samples), shortest)))
        if not labels:
            for step in steps:
                learning.step(step)
        elif example := loudest(recent := deque(steps, RECENT_STEPS), adapter.base):
            # A run of lessons is fitted once, after the last.
            adapter.teach(labels, example, instead_of=heard_as(recent), source=source)
    learning.end_round()
    adapter.finish()
