"""Decisions, steadied into scenes."""

from collections import deque

from edge_ssl.runtime.decision import Decision
from firmware_sim.hearing_aid.programs import QUIET, Programs

MEMORY = 0.88  # of the running scores, for each decision
MARGIN = 0.25  # by which a scene must lead the present one
_QUIET_STEPS = 8


class SceneTracker:
    def __init__(self, programs: Programs) -> None:
        self._device = programs.device
        self._scores = dict.fromkeys(programs.scenes, 0.0)
        self._levels: deque[float] = deque(maxlen=_QUIET_STEPS)
        self.scene = QUIET if QUIET in programs.scenes else next(iter(programs.scenes))
        self._since = -float("inf")

    def push(self, decision: Decision) -> bool:
        """Returns whether `scene` has changed."""
        self._levels.append(decision.level_db + self._device.full_scale_db_spl)
        quiet = max(self._levels) < self._device.quiet_db_spl
        heard = {QUIET: 1.0} if quiet else decision.scores
        for scene, score in self._scores.items():
            self._scores[scene] = MEMORY * score + (1 - MEMORY) * heard.get(scene, 0)
        leader = max(self._scores, key=self._scores.__getitem__)
        leads = self._scores[leader] - self._scores[self.scene] >= MARGIN
        if leads and decision.time - self._since >= self._device.dwell_seconds:
            self.scene, self._since = leader, decision.time
            return True
        return False
