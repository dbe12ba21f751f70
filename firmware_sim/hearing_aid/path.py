"""The audio path: a short filter bank, then a limiter. It is causal, and works block by block."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edge_ssl.arrays import Array
from firmware_sim.hearing_aid.gains import CENTRES_HZ, Gains, band_shares
from firmware_sim.hearing_aid.programs import Device, Program

HOP_SECONDS, OVERLAP = 0.002, 4
_LOOKAHEAD_SECONDS, _RECOVERY_DB_PER_SECOND = 0.001, 100.0


class Limiter:
    """Turns down just ahead of a peak, so that it bends the wave and does not cut it."""

    def __init__(self, limit_dbfs: float, sample_rate: int) -> None:
        # A little under, so that rounding to any sample format stays within the limit.
        self._limit = 10 ** (limit_dbfs / 20) - 2**-15
        self.delay = max(round(_LOOKAHEAD_SECONDS * sample_rate), 1)
        self._recovery = _RECOVERY_DB_PER_SECOND / sample_rate
        self._samples, self._needed, self._held = np.zeros((3, self.delay))

    def __call__(self, block: Array) -> Array:
        if not len(block):
            return block
        count, delay = len(block), self.delay
        samples = np.append(self._samples, block)
        needed = np.append(self._needed, -20 * np.log10(np.maximum(np.abs(block) / self._limit, 1)))
        self._samples, self._needed = samples[count:], needed[count:]
        if not (needed.any() or self._held.any()):
            return samples[:count]
        lowest = np.min([needed[lag : lag + count] for lag in range(delay + 1)], axis=0)
        ramp = self._recovery * np.arange(1, count + 1)
        recovered = np.minimum(np.minimum.accumulate(lowest - ramp), self._held[-1]) + ramp
        held = np.append(self._held, np.minimum(recovered, 0).round(9))
        self._held = held[count:]
        gain_db = np.convolve(held, np.full(delay + 1, 1 / (delay + 1)), "valid")
        return np.asarray(
            np.clip(samples[:count] * 10 ** (gain_db / 20), -self._limit, self._limit)
        )


class AudioPath:
    """Gives as many samples as it takes, `delay` samples late, the wait for a hop included."""

    def __init__(
        self, sample_rate: int, fitting_db: Array, device: Device, program: Program
    ) -> None:
        self._hop = max(round(HOP_SECONDS * sample_rate), 2)
        size = OVERLAP * self._hop
        self._window = np.sqrt(np.hanning(size + 1)[:-1])
        self._shares = band_shares(np.fft.rfftfreq(size, 1 / sample_rate))
        self.gains = Gains(fitting_db, device, program, self._hop / sample_rate)
        self.latest_gains_db = np.zeros(len(CENTRES_HZ))
        self._limiter = Limiter(device.limit_dbfs, sample_rate)
        self.delay = size + self._limiter.delay
        self._input, self._output = np.zeros(size - self._hop), np.zeros(self._hop)
        self._tail = np.zeros((OVERLAP - 1, self._hop))

    def __call__(self, block: Array) -> Array:
        self._input = np.append(self._input, np.clip(block, -16, 16))
        if len(self._input) >= len(self._window):
            frames = sliding_window_view(self._input, len(self._window))[:: self._hop]
            self._output = np.append(self._output, self._filter(frames))
            self._input = self._input[len(frames) * self._hop :]
        ready, self._output = np.split(self._output, [len(block)])
        return self._limiter(ready)

    def _filter(self, frames: Array) -> Array:
        count, size = frames.shape
        spectra = np.fft.rfft(frames * self._window)
        gains_db = self.gains(np.abs(spectra) ** 2 @ self._shares * (4 / size**2))
        self.latest_gains_db = gains_db.mean(axis=0)
        spectra *= np.exp(gains_db @ self._shares.T * (np.log(10) / 20))
        pieces = (np.fft.irfft(spectra, size) * (self._window * 2 / OVERLAP)).reshape(
            count, OVERLAP, -1
        )
        summed = np.concatenate([self._tail, np.zeros((count, self._hop))])
        for part in range(OVERLAP):
            summed[part : part + count] += pieces[:, part]
        self._tail = summed[count:]
        return summed[:count].ravel()
