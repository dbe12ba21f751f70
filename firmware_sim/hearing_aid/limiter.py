"""A true-peak limiter: it holds the waveform that a converter draws between the samples."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_ssl.arrays import Array
from firmware_sim.hearing_aid.gains import amplitude

CELL_SECONDS = 0.00025  # a cell of samples has one peak, and its gain is a straight line
OVERSAMPLING = 8
_RAMP_CELLS, _HOLD_CELLS, _INTERPOLATION_CELLS = 4, 8, 4
_MOST_INTERPOLATED_SAMPLES = 24
_RECOVERY_DB_PER_CELL = 0.25
_MARGIN_DB = 0.05


def _interpolator(cell: int, reach: int) -> Array:
    """From a cell and `reach` samples on each side to the cell oversampled: a windowed sinc."""
    lags = np.subtract.outer(
        np.arange(cell * OVERSAMPLING) / OVERSAMPLING, np.arange(-reach, cell + reach)
    )
    window = np.i0(4 * np.sqrt(np.maximum(1 - (lags / reach) ** 2, 0))) / np.i0(4)
    return np.asarray(np.sinc(lags) * window * (np.abs(lags) < reach), np.float32)


class Limiter:
    """Turns down just ahead of a peak, so that it bends the wave and does not cut it.

    An ear also follows the other one's reduction, where that exceeds its `slack_db`.
    Its interpolator is short, so give it no power above `bandwidth`, a share of the sample rate.
    """

    def __init__(self, limit_dbfs: float, cell: int, slack_db: Array) -> None:
        self._limit = 10 ** ((limit_dbfs - _MARGIN_DB) / 20)
        self._cell, self._slack_db, ears = cell, slack_db[:, None], len(slack_db)
        self._reach = min(_INTERPOLATION_CELLS * cell, _MOST_INTERPOLATED_SAMPLES)
        self.delay = _RAMP_CELLS * cell + self._reach
        self.bandwidth = 0.5 - 0.9 / self._reach
        self._interpolator = _interpolator(cell, self._reach)
        self._harmless = self._limit / np.abs(self._interpolator).sum(axis=1).max()
        self._samples = np.zeros((ears, self.delay + self._reach), np.float32)
        self._needed_db = np.zeros((ears, _RAMP_CELLS + _HOLD_CELLS))
        self._held_db = np.zeros((ears, _RAMP_CELLS))

    def __call__(self, block: Array) -> Array:
        """`(ears, n)` in whole cells, to as many samples `delay` later."""
        count = block.shape[1]
        samples = np.hstack((self._samples, block))
        self._samples, delayed = samples[:, count:], samples[:, self._reach : self._reach + count]
        ahead = samples[:, _RAMP_CELLS * self._cell :]
        if np.abs(ahead).max() < self._harmless and not (
            self._needed_db.any() or self._held_db.any()
        ):
            return delayed
        corners = self._gains(self._excess_db(ahead))
        along = np.arange(self._cell, dtype=np.float32) / self._cell
        gains = corners[:, :-1, None] + np.diff(corners)[..., None] * along
        return np.asarray((delayed * gains.reshape(delayed.shape)).clip(-self._limit, self._limit))

    def _excess_db(self, samples: Array) -> Array:
        """`(ears, cells)`: how far each cell is over the limit."""
        spans = sliding_window_view(samples, self._interpolator.shape[1], axis=1)[:, :: self._cell]
        between = np.tensordot(self._interpolator, spans, (1, 2))
        peaks = np.abs(between, out=between).max(axis=0)
        excess_db = 20 * np.log10(np.maximum(peaks / self._limit, 1))
        return np.asarray(np.maximum(excess_db, excess_db[::-1] - self._slack_db))

    def _gains(self, excess_db: Array) -> Array:
        """At the cells' edges: the excess held, let go slowly, and ramped into."""
        count = excess_db.shape[1]
        needed = np.hstack((self._needed_db, excess_db))
        highest = sliding_window_view(needed, count, axis=1).max(axis=1)
        fall = _RECOVERY_DB_PER_CELL * np.arange(1, count + 1)
        falling = np.maximum(np.maximum.accumulate(highest + fall, axis=1), self._held_db[:, -1:])
        held = np.hstack((self._held_db, falling - fall))
        self._needed_db, self._held_db = needed[:, count:], held[:, count:]
        return np.asarray(sliding_window_view(amplitude(-held), count + 1, axis=1).mean(axis=1))
