"""Listening scenes, mixed from recordings of speech, music and noise."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from edge_ssl.audio.samples import resample
from tools.hearing.generated import coloured, machine, tune
from tools.hearing.recordings import Recordings
from tools.mixing import RATE, at_level, babble, excerpt
from tools.pretrain import street
from tools.pretrain.synthesis import between

SCENES = ("speech", "speech_in_noise", "noise", "music")
SNR_DB, CLEAN_SNR_DB, LEVEL_DB = (0, 12), (28, 50), (-50, -18)
BUSKER_SNR_DB = (6, 25)
SPEED_SPREADS = {"speech": 0.08, "music": 0.2, "noise": 0.3}
STREET = (street.idling, street.traffic, street.air_conditioner, street.jackhammer, street.drill)


@dataclass
class Mixer:
    """Room, bandwidth and level are drawn in the same way for every scene, after it is mixed."""

    recordings: Recordings
    rng: np.random.Generator

    def scene(self, name: str, seconds: float) -> np.ndarray:
        rng, kind = self.rng, name.split("_")[0]
        sound = self._noise(seconds) if kind == "noise" else self._source(kind, seconds)
        if name == "speech_in_noise":
            sound = sound + at_level(self._noise(seconds), -rng.uniform(*SNR_DB))
        return at_level(self._heard(sound), rng.uniform(*LEVEL_DB)).clip(-1, 1).astype(np.float32)

    def _source(self, kind: str, seconds: float) -> np.ndarray:
        sound = excerpt(getattr(self.recordings, kind), seconds + 0.1, self.rng)
        return at_level(sound[: round(seconds * RATE)], 0)

    def _noise(self, seconds: float) -> np.ndarray:
        kind = self.rng.choice(["recorded", "babble", "steady"], p=[0.6, 0.25, 0.15])
        if kind == "babble":
            return self._babble(seconds)
        return self._source("noise", seconds) if kind == "recorded" else self._hiss(seconds)

    def _babble(self, seconds: float) -> np.ndarray:
        return babble(self.recordings.speech, self.rng.integers(8, 16), seconds, self.rng)

    def _hiss(self, seconds: float) -> np.ndarray:
        white = self.rng.normal(size=round(seconds * RATE))
        return at_level(signal.lfilter([1], [1, -self.rng.uniform(0, 0.99)], white), 0)

    def _heard(self, sound: np.ndarray) -> np.ndarray:
        rng = self.rng
        sound = sound + at_level(self._hiss(len(sound) / RATE), -rng.uniform(*CLEAN_SNR_DB))
        if rng.random() < 0.6:
            time = np.arange(round(rng.uniform(0.15, 0.7) * RATE))
            room = rng.normal(size=len(time)) * 1e-3 ** (time / len(time))
            room *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(room)
            room[0] = 1
            sound = signal.oaconvolve(np.float32(sound), np.float32(room))[: len(sound)]
        band = [rng.uniform(30, 300), min(rng.uniform(3400, 10_000), 7600)]
        return signal.sosfilt(signal.butter(4, band, "bandpass", fs=RATE, output="sos"), sound)


class TrainingMixer(Mixer):
    """It varies each recording's speed and colour, and makes up what the recordings lack."""

    def _source(self, kind: str, seconds: float) -> np.ndarray:
        rng = self.rng
        if kind == "music" and rng.random() < 0.15:
            sound = tune(seconds, rng)
        else:
            speed = np.exp(rng.normal(0, SPEED_SPREADS[kind]))
            sound = _at_speed(super()._source(kind, seconds * speed), seconds)
        sound = coloured(sound, 5, rng)
        if kind == "music" and rng.random() < 0.25:
            return sound + at_level(self._noise(seconds), -rng.uniform(*BUSKER_SNR_DB))
        return sound

    def _noise(self, seconds: float) -> np.ndarray:
        shares = {
            super()._noise: 0.58,
            self._two_noises: 0.08,
            self._narrow: 0.08,
            self._babble: 0.05,
            self._machine: 0.06,
            self._street: 0.07,
            self._hum: 0.03,
            self._children: 0.05,
        }
        return at_level(self.rng.choice([*shares], p=[*shares.values()])(seconds), 0)

    def _two_noises(self, seconds: float) -> np.ndarray:
        return self._noise(seconds) + at_level(self._noise(seconds), -self.rng.uniform(0, 12))

    def _narrow(self, seconds: float) -> np.ndarray:
        """From a rumble to a cricket."""
        lowest = between(self.rng, 30, 4500)
        band = [lowest, min(lowest * self.rng.uniform(1.5, 8), 7900)]
        sections = signal.butter(2, band, "bandpass", fs=RATE, output="sos")
        return signal.sosfilt(sections, self._source("noise", seconds))

    def _street(self, seconds: float) -> np.ndarray:
        sound = street.outdoors(self.rng, self.rng.choice(STREET)(self.rng))
        return np.resize(sound, round(seconds * RATE))

    def _machine(self, seconds: float) -> np.ndarray:
        return machine(seconds, self.rng)

    def _hum(self, seconds: float) -> np.ndarray:
        """Mains, or a motor that it drives: as steady as no player is."""
        rng = self.rng
        hertz = rng.choice([50, 60, 100, 120, rng.uniform(25, 200)]) * rng.uniform(0.99, 1.01)
        orders = np.arange(1, min(rng.choice([4, 8, 16, 40, 120]), int(RATE / 2 / hertz)))
        strengths = orders ** -rng.uniform(0, 1.5) * rng.lognormal(0, rng.random(), len(orders))
        strengths[1::2] *= rng.choice([1, 1, 0.1])
        cycle = np.fft.irfft(np.r_[0, strengths * np.exp(7j * rng.random(len(orders)))], 8192)
        turns = np.arange(round(seconds * RATE)) * hertz / RATE
        hum = at_level(np.interp(turns % 1 * len(cycle), range(len(cycle)), cycle), 0)
        return hum + at_level(self._hiss(seconds), -rng.uniform(5, 70))

    def _children(self, seconds: float) -> np.ndarray:
        """Played faster, a few adults sound like a playground."""
        rng, speed = self.rng, self.rng.uniform(1.4, 2.4)
        voices = babble(self.recordings.speech, rng.integers(3, 10), seconds * speed, rng)
        around = at_level(super()._noise(seconds), -rng.uniform(3, 20))
        return coloured(_at_speed(voices, seconds), 5, rng) + around

    def _heard(self, sound: np.ndarray) -> np.ndarray:
        """Files are often cleaner than any room."""
        return sound if self.rng.random() < 0.15 else super()._heard(sound)


def _at_speed(sound: np.ndarray, seconds: float) -> np.ndarray:
    rate = round(len(sound) / seconds, -2)
    return np.resize(resample(np.float32(sound), rate, RATE), round(seconds * RATE))
