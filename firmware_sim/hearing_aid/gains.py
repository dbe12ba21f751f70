"""Each bin's gain, frame by frame: the fitting, compression and noise reduction."""

from collections.abc import Sequence

import numpy as np

from edge_ssl.arrays import Array
from firmware_sim.hearing_aid.compressor import Compressor, band_shares
from firmware_sim.hearing_aid.fitting import Audiogram
from firmware_sim.hearing_aid.noise import NoiseReducer
from firmware_sim.hearing_aid.programs import Device, Program

_SILENT_POWER = 1e-16
_OVERLOAD_DB = 20  # the most that is left to the limiter, whose ramps would be too steep beyond it


def amplitude(db: Array) -> Array:
    return np.asarray(np.exp((db * (np.log(10) / 20)).astype(np.float32)))


def _faded_settings(program: Program) -> Array:
    compression = (program.knee_db_spl, program.ratio, program.attack_ms, program.release_ms)
    return np.array([program.gain_db, program.low_cut_db, program.noise_reduction_db, *compression])


class Gains:
    """Set `program`, from any thread, and every setting glides to its new value.

    With `link`, both ears are turned down alike, by what the louder one hears in each bin.
    """

    def __init__(
        self,
        hertz: Array,
        frame_seconds: float,
        ears: Sequence[Audiogram],
        device: Device,
        program: Program,
        link: bool,
    ) -> None:
        self._device, self._frame_seconds, self._link = device, frame_seconds, link
        self.fitting_db = np.stack([ear.nal_r_db(hertz) for ear in ears])
        self._fitting, self._shares = amplitude(self.fitting_db), band_shares(hertz)
        self._most_power = 10 ** ((device.limit_dbfs + _OVERLOAD_DB) / 10)
        followed = 1 if link else len(ears)
        self._compressor = Compressor(followed, 1000 * frame_seconds)
        self._noise_reducer = NoiseReducer(followed, len(hertz))
        self.program = self._goal = program
        self._from = self._to = self._now = _faded_settings(program)
        self._faded_frames = 0

    def __call__(self, powers: Array) -> Array:
        """Powers `(frames, ears, bins)`, with 1 as full scale, to the factors for those bins."""
        gain_db, low_cut_db, noise_reduction_db, *compression = self._glide(len(powers))
        powers = (powers.max(axis=1, keepdims=True) if self._link else powers) + _SILENT_POWER
        levels = 10 * np.log10(np.tensordot(powers, self._shares, 1) + _SILENT_POWER)
        bands_db = gain_db - self._compressor(levels + self._device.full_scale_db_spl, *compression)
        bands_db[..., :1] -= low_cut_db
        gains = amplitude(np.tensordot(bands_db.astype(np.float32), self._shares.T, 1))
        gains *= np.maximum(self._noise_reducer(powers), amplitude(-noise_reduction_db))
        gains = gains * self._fitting
        overload = (powers * gains**2).sum(axis=2, keepdims=True) / self._most_power
        return np.asarray(gains / np.sqrt(np.maximum(overload, 1)))

    def _glide(self, count: int) -> Array:
        """The settings of the next frames, as `(settings, frames, 1, 1)`."""
        if (program := self.program) is not self._goal:
            self._goal, self._faded_frames = program, 0
            self._from, self._to = self._now, _faded_settings(program)
        frames = self._faded_frames + np.arange(1, count + 1)[:, None]
        self._faded_frames += count
        faded = np.minimum(frames * self._frame_seconds / self._device.fade_seconds, 1)
        settings = self._from + (self._to - self._from) * faded
        self._now = settings[-1]
        return np.asarray(settings.T[..., None, None])
