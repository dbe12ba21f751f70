"""Hum and hiss, which every microphone hears and no model should take for a class."""

from functools import cache

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.features.store import FrameStore
from edge_ssl.frontend import Settings, log_mel

_CLIPS, _SECONDS = 96, 2.5


def steady_sound(sample_rate: int, seconds: float, rng: np.random.Generator) -> Array:
    """Faint hiss of some colour, with mains hum over it half of the time."""
    time = np.arange(round(seconds * sample_rate)) / sample_rate
    hertz = np.fft.rfftfreq(len(time), 1 / sample_rate)
    tilt = (hertz + 50) ** -rng.choice([0, 0, 0.5, rng.random()])
    hiss = np.fft.irfft(np.fft.rfft(rng.normal(size=len(time))) * tilt, len(time))
    hiss /= hiss.std()
    if rng.random() < 0.5:
        return np.asarray(hiss * 10 ** (rng.uniform(-75, -45) / 20), np.float32)
    harmonics = np.arange(1, rng.choice([2, 4, 8, 16, 40]), rng.choice([1, 2]))[:, None]
    phases = 2 * np.pi * (rng.choice([50, 60]) * harmonics * time + rng.random(harmonics.shape))
    hum = np.sin(phases) * rng.uniform(0.3, 1, harmonics.shape) / harmonics ** rng.uniform(0.5, 2)
    levels = 10 ** (rng.uniform([-50, -115], [-20, -55]) / 20)
    return np.asarray(levels @ [hum.sum(axis=0), hiss], np.float32)


@cache
def steady_sounds(settings: Settings) -> FrameStore:
    rng = np.random.default_rng(0)
    sounds = (steady_sound(settings.sample_rate, _SECONDS, rng) for _ in range(_CLIPS))
    return FrameStore(log_mel(sound, settings)[2:-1] for sound in sounds)
