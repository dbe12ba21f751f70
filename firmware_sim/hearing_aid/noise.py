"""Noise reduction: a Wiener-like gain for each bin, over a noise floor from minimum statistics."""

import numpy as np

from edge_ssl.arrays import Array

SEGMENT_FRAMES = 48
_FLOOR_SEGMENTS = 32  # three seconds, in which a talker pauses in every bin
_SMOOTHING_FRAMES = 6
_HALVED_AT = 8  # times the floor, a bin's amplitude is halved

_KEPT = np.exp(-1 / _SMOOTHING_FRAMES)
_LAGS = np.subtract.outer(np.arange(SEGMENT_FRAMES), np.arange(-1, SEGMENT_FRAMES))
# A one-pole filter as a matrix, from its state and a segment's frames to its outputs.
_SMOOTHING = np.tril(_KEPT**_LAGS * np.r_[1, [1 - _KEPT] * SEGMENT_FRAMES], 1).astype(np.float32)


class NoiseReducer:
    """The floor is the lowest of the latest segments' mean powers."""

    def __init__(self, ears: int, bins: int) -> None:
        self._smooth, self._floor = np.zeros((2, 1, ears, bins), np.float32)
        self._means = np.zeros((_FLOOR_SEGMENTS, ears, bins), np.float32)
        self._frames = 0

    def __call__(self, powers: Array) -> Array:
        """Powers `(frames, ears, bins)` to gains between 0 and 1."""
        ends = range(self._frames_left, len(powers), SEGMENT_FRAMES)
        return np.concatenate([*map(self._within_a_segment, np.split(powers, ends))])

    @property
    def _frames_left(self) -> int:
        return SEGMENT_FRAMES - self._frames % SEGMENT_FRAMES

    def _within_a_segment(self, powers: Array) -> Array:
        count, inputs = len(powers), np.concatenate((self._smooth, powers))
        smooth = np.tensordot(_SMOOTHING[:count, : count + 1], inputs, 1)
        gains = smooth / (smooth + _HALVED_AT * self._floor)
        self._smooth = smooth[-1:]
        mean = self._means[self._frames // SEGMENT_FRAMES % _FLOOR_SEGMENTS]
        if self._frames_left == SEGMENT_FRAMES:
            mean[:] = 0
        mean += powers.sum(axis=0) / SEGMENT_FRAMES
        if count == self._frames_left:
            self._floor = self._means.min(axis=0)
        self._frames += count
        return np.asarray(gains)
