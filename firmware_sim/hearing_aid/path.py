"""The audio path: a short filter bank, then a limiter. It is causal, and works block by block."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_ssl.arrays import Array
from firmware_sim.hearing_aid.fitting import Audiogram
from firmware_sim.hearing_aid.gains import Gains
from firmware_sim.hearing_aid.limiter import CELL_SECONDS, Limiter
from firmware_sim.hearing_aid.programs import Device, Program

HOP_CELLS, OVERLAP = 8, 4
FRAMES_AT_ONCE = 192  # 0.4 s. In a file, the program changes only between such stretches
_LOUDEST_SAMPLE = 16


class AudioPath:
    """Gives as many samples as it takes, `delay` samples late, the wait for a hop included.

    With `link`, the ears are turned down together, so the level difference between them survives.
    """

    def __init__(
        self,
        sample_rate: int,
        ears: Sequence[Audiogram],
        device: Device,
        program: Program,
        *,
        link: bool = True,
    ) -> None:
        cell = max(int(CELL_SECONDS * sample_rate), 1)
        self.hop = HOP_CELLS * cell
        size = OVERLAP * self.hop
        self._window = np.sqrt(np.hanning(size + 1)[:-1], dtype=np.float32)
        hertz = np.fft.rfftfreq(size, 1 / sample_rate)
        self.gains = Gains(hertz, self.hop / sample_rate, ears, device, program, link)
        # What an ear's limiter takes back of its greater gain is no reason to turn the other down.
        slack_db = (self.gains.fitting_db[::-1] - self.gains.fitting_db).max(axis=1).clip(0)
        self._limiter = Limiter(device.limit_dbfs, cell, slack_db + (0 if link else np.inf))
        self._passed_bins = int(self._limiter.bandwidth * size)
        self.delay = size - 1 + self._limiter.delay
        self._input = np.zeros((len(ears), size - self.hop), np.float32)
        self._output = np.zeros((len(ears), self.hop - 1), np.float32)
        self._tail = np.zeros((OVERLAP - 1, len(ears), self.hop), np.float32)

    def __call__(self, block: Array) -> Array:
        """`(n, ears)`, or `(n, 1)` for all of them, to float32 `(n, ears)`."""
        samples = np.broadcast_to(block.T, (len(self._input), len(block)))
        samples = samples.clip(-_LOUDEST_SAMPLE, _LOUDEST_SAMPLE)
        self._input = np.hstack((self._input, samples), dtype=np.float32)
        made = [self._output]
        while self._input.shape[1] >= len(self._window):
            frames = sliding_window_view(self._input, len(self._window), axis=1)[:, :: self.hop]
            frames = frames.swapaxes(0, 1)[:FRAMES_AT_ONCE]
            made.append(self._limiter(self._filter(frames)))
            self._input = self._input[:, len(frames) * self.hop :]
        ready, self._output = np.hsplit(np.hstack(made), [len(block)])
        return ready.T

    def _filter(self, frames: Array) -> Array:
        """Weighted overlap-add, from `(frames, ears, size)` to `(ears, frames * hop)`."""
        count, ears, size = frames.shape
        spectra = np.fft.rfft(frames * self._window, norm="forward")
        spectra *= self.gains(4 * (spectra.real**2 + spectra.imag**2))
        spectra[..., self._passed_bins :] = 0
        # NumPy stays in float32, which is several times faster, only where it has to scale.
        pieces = np.fft.irfft(spectra, size) * (self._window * (2 * size / OVERLAP))
        summed = np.concatenate([self._tail, np.zeros((count, ears, self.hop), np.float32)])
        for part, piece in enumerate(np.split(pieces, OVERLAP, axis=2)):
            summed[part : part + count] += piece
        self._tail = summed[count:]
        return summed[:count].swapaxes(0, 1).reshape(ears, -1)
