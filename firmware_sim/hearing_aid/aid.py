"""The whole aid. The classifier runs beside the audio path, never in it, so it adds no delay."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.runtime.stream import Step, Stream
from firmware_sim.hearing_aid.fitting import Audiogram
from firmware_sim.hearing_aid.path import FRAMES_AT_ONCE, AudioPath
from firmware_sim.hearing_aid.programs import Programs
from firmware_sim.hearing_aid.scenes import SceneTracker


@dataclass(frozen=True)
class Switch:
    """From `time` on, in seconds, the aid takes the scene to be this one."""

    time: float
    scene: str
    program: str


class HearingAid:
    """One or two `ears`, left first, that share a scene.

    With `fixed`, that program stays on whatever the scene. `on_step` sees each step too.
    """

    def __init__(
        self,
        stream: Stream,
        ears: Sequence[Audiogram],
        programs: Programs,
        *,
        fixed: str | None = None,
        link: bool = True,
        on_step: Callable[[Step], None] | None = None,
    ) -> None:
        self.ears, self.programs, self.fixed, self.link = ears, programs, fixed, link
        self.sample_rate = round(stream.sample_rate)
        self._stream, self._on_step, self._tracker = stream, on_step, SceneTracker(programs)
        self.switches = [self._switch(0.0)]
        first = programs.programs[self.switches[0].program]
        self.path = AudioPath(self.sample_rate, ears, programs.device, first, link=link)
        self._period = FRAMES_AT_ONCE * self.path.hop  # how often the program may change
        self._waiting: list[Array] = []

    def __call__(self, block: Array) -> Array:
        """Float `(n, 1)` or `(n, ears)` to `(n, ears)`. The block size changes nothing."""
        heard, first = [], self._period - sum(map(len, self._waiting))
        for part in np.split(block, range(first, len(block), self._period)):
            heard.append(self.path(part))
            self._waiting.append(part.clip(-1, 1))
            if sum(map(len, self._waiting)) == self._period:
                self.follow(np.concatenate(self._waiting))
                self._waiting.clear()
        return np.concatenate(heard)

    def follow(self, block: Array) -> list[Switch]:
        """Let the classifier alone hear these samples. `path` may be running on another thread."""
        before = len(self.switches)
        for step in self._stream.steps(block):
            if self._on_step:
                self._on_step(step)
            if (decision := step.decision) and self._tracker.push(decision):
                self.switches.append(switch := self._switch(round(self._stream.seconds, 3)))
                self.path.gains.program = self.programs.programs[switch.program]
        return self.switches[before:]

    def _switch(self, time: float) -> Switch:
        scene = self._tracker.scene
        return Switch(time, scene, self.fixed or self.programs.scenes[scene])
