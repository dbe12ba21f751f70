"""Decisions, steadied into scenes."""

from collections import deque

import numpy as np

from edge_ssl.arrays import normalized
from edge_ssl.runtime.decision import Decision
from firmware_sim.hearing_aid.programs import QUIET, Programs

EVIDENCE = 6.0  # what a rival must gather; a clear decision gives it about 0.7
MARGIN = 0.3  # of a rival's lead in a decision, which never counts
CONFUSION_MARGIN, CONFUSION_MEMORY = 9.0, 0.99
# A scene that ends this soon was a mistake, and is then harder to go back to.
MISTAKE_SECONDS, REGRET_MARGIN, REGRET_MEMORY = 10.0, 0.55, 0.9997
# A program's `hold_seconds` begin so far under the level's recent peak, which falls each step.
HELD_DB, PEAK_FALL_DB = 20.0, 0.4
STOPPED_DB = -110.0  # digital silence, through which nothing is held
_LEVEL_STEPS = 7


class SceneTracker:
    """Each rival of the present scene sums its lead over it, as in Page's CUSUM test.

    Two scenes that the model has lately torn between need a wider margin, so a sound on their
    border stays with one of them.
    """

    def __init__(self, programs: Programs) -> None:
        self._device, self._scenes = programs.device, list(programs.scenes)
        self._holds = {s: programs.programs[p].hold_seconds for s, p in programs.scenes.items()}
        self._evidence = np.zeros(len(self._scenes))
        self._confusion, self._regret = np.zeros((2, len(self._scenes), len(self._scenes)))
        self._levels: deque[float] = deque(maxlen=_LEVEL_STEPS)
        self.scene = QUIET if QUIET in self._scenes else self._scenes[0]
        self._since = self._sounded = self._peak_db = -float("inf")

    def push(self, decision: Decision) -> bool:
        """Returns whether `scene` has changed."""
        if (heard := self._heard(decision)) is None:
            return False
        # Sharpened, so that a modest model is followed as quickly as a confident one.
        unclaimed = max(1 - sum(heard.values()), 0)  # a detector may hear none of its classes
        squares = normalized(np.square([*heard.values(), unclaimed]), 1)
        shares = dict(zip(heard, squares[:-1], strict=True))
        scores = np.array([shares.get(scene, 0) for scene in self._scenes])
        self._confusion += (1 - CONFUSION_MEMORY) * (np.outer(scores, scores) - self._confusion)
        now = self._scenes.index(self.scene)
        self._regret *= REGRET_MEMORY
        margins = MARGIN + np.maximum(CONFUSION_MARGIN * self._confusion[now], self._regret[now])
        lead = scores - scores[now] - margins
        self._evidence = np.clip(self._evidence + lead, 0, 2 * EVIDENCE)
        dwelt = decision.time - self._since >= self._device.dwell_seconds
        if not (dwelt and self._evidence.max() >= EVIDENCE):
            return False
        winner = int(self._evidence.argmax())
        if decision.time - self._since < MISTAKE_SECONDS:
            self._regret[winner, now] = REGRET_MARGIN
        self.scene, self._since = self._scenes[winner], decision.time
        self._evidence[:] = 0
        return True

    def _heard(self, decision: Decision) -> dict[str, float] | None:
        """Each scene's score, or None while the present one is held through a soft stretch."""
        self._levels.append(decision.level_db)
        level_db = max(self._levels)
        if level_db > self._peak_db - HELD_DB:
            self._sounded = decision.time
        elif level_db > STOPPED_DB and decision.time - self._sounded < self._holds[self.scene]:
            return None
        self._peak_db = max(self._peak_db - PEAK_FALL_DB, level_db)
        is_quiet = level_db + self._device.full_scale_db_spl < self._device.quiet_db_spl
        return {QUIET: 1.0} if is_quiet else decision.scores
