"""Generated music and machines. A few recordings of each are too few to learn the kind from."""

import numpy as np
from scipy import signal

from tools.mixing import RATE, at_level

Rng = np.random.Generator
SCALES = ([0, 2, 4, 5, 7, 9, 11], [0, 2, 3, 5, 7, 8, 10], [0, 3, 5, 7, 10])


class Instrument:
    """Harmonics of random strength under a random envelope: plucked, struck, bowed or blown."""

    def __init__(self, rng: Rng) -> None:
        self._orders = np.arange(1, rng.choice([2, 5, 12, 24]) + 1)
        self._strengths = (
            self._orders ** -rng.uniform(0.6, 2.2) * rng.lognormal(0, 0.6, 24)[: len(self._orders)]
        )
        self._strengths[1::2] *= rng.choice([1, 1, 0.1])
        self._attack = rng.choice([0.003, 0.01, 0.05, 0.3])
        self._decay = rng.choice([0.08, 0.25, 0.6, 1.5, 10])
        self._release = rng.choice([0.01, 0.05, 0.3])
        self._vibrato = rng.choice([0, 0, 0.004, 0.012])
        self._dulling = rng.choice([0, 0.3, 1])

    def note(self, pitch: float, seconds: float) -> np.ndarray:
        time = np.arange(round((seconds + 3 * self._release) * RATE), dtype=np.float32) / RATE
        hertz = 440 * 2 ** ((pitch - 69) / 12)
        phase = 2 * np.pi * float(hertz) * (time + float(self._vibrato) / 35 * np.sin(35 * time))
        fading = np.exp(-time * float(self._dulling / self._decay / 3))
        tone, weight = np.zeros_like(time), np.ones_like(time)
        for order, strength in zip(self._orders.tolist(), self._strengths.tolist(), strict=True):
            if order * hertz < RATE / 2:
                tone += strength * weight * np.sin(order * phase)
                weight *= fading
        ending = np.maximum(time - seconds, 0) / self._release
        return tone * np.minimum(time / self._attack, 1) * np.exp(-time / self._decay - ending)


def _add(track: np.ndarray, sound: np.ndarray, seconds: float) -> None:
    under = track[round(seconds * RATE) :][: len(sound)]
    under += sound[: len(under)]


def _part(track: np.ndarray, pitches: np.ndarray, beat: float, rng: Rng) -> None:
    instrument, lengths = Instrument(rng), rng.choice([0.25, 0.5, 1, 2, 4]) * np.array([1, 1, 2])
    chord = [0, 2, 4][: rng.choice([1, 1, 2, 3])]
    now, degree, held = 0.0, rng.integers(len(pitches)), rng.uniform(0.4, 1)
    while now < len(track) / RATE:
        length = rng.choice(lengths) * beat
        degree = (degree + rng.integers(-3, 4)) % len(pitches)
        for step in chord if not now or rng.random() < 0.9 else ():
            pitch = pitches[(degree + step) % len(pitches)]
            _add(track, instrument.note(pitch, held * length) * rng.uniform(0.6, 1), now)
        now += length


def _drums(track: np.ndarray, beat: float, rng: Rng) -> None:
    time = np.arange(RATE // 3) / RATE
    kick = np.sin(2 * np.pi * (50 * time + rng.uniform(1, 5) * (1 - np.exp(-30 * time))))
    snare, hat = (
        signal.lfilter([1, -rng.uniform(*tilt)], [1], rng.normal(size=len(time)))
        for tilt in ((-0.5, 0.5), (0.9, 1))
    )
    for sound, share in ((2 * kick, 0.35), (0.5 * snare, 0.25), (0.15 * hat, 0.8)):
        hit, bar = sound * np.exp(-time / rng.uniform(0.015, 0.09)), rng.random(8) < share
        for number in range(round(2 * len(track) / RATE / beat)):
            _add(track, hit * bar[number % 8], number * beat / 2)


def tune(seconds: float, rng: Rng) -> np.ndarray:
    """One to four instruments in one key and tempo, and often drums."""
    beat, key = 60 / rng.uniform(60, 170), rng.uniform(0, 12)
    scale = np.add.outer([0, 12], SCALES[rng.integers(len(SCALES))]).ravel() + key
    octaves = rng.permutation([28, 40, 52, 52, 64])[: rng.integers(1, 5)]
    tracks = np.zeros((len(octaves) + (rng.random() < 0.5), round(seconds * RATE)))
    for track, octave in zip(tracks, octaves, strict=False):
        _part(track, scale + octave, beat, rng)
    for track in tracks[len(octaves) :]:
        _drums(track, beat, rng)
    return sum(at_level(track, rng.uniform(-9, 0)) for track in tracks)


def coloured(sound: np.ndarray, spread_db: float, rng: Rng) -> np.ndarray:
    """Through a random smooth equalizer, at a level of one."""
    knots = np.geomspace(60, RATE / 2, rng.integers(4, 14))
    curve_db = rng.normal(0, spread_db, len(knots))
    gains = 10 ** (np.interp(np.linspace(0, RATE / 2, 257), knots, curve_db) / 20)
    response = np.roll(np.fft.irfft(gains), 256) * np.hanning(512)
    return at_level(signal.oaconvolve(sound, response, "same"), 0)


def _wander(count: int, hertz: float, rng: Rng) -> np.ndarray:
    knots = rng.normal(size=round(count / RATE * hertz) + 2)
    return np.interp(np.linspace(0, len(knots) - 1, count), range(len(knots)), knots)


def machine(seconds: float, rng: Rng) -> np.ndarray:
    """Something that turns, from a hammer's few strokes a second to a drill's whine, and rushes."""
    count = round(seconds * RATE)
    drift = rng.choice([0.002, 0.02, 0.15]) * _wander(count, rng.uniform(0.3, 3), rng)
    turns = np.cumsum(np.exp(rng.uniform(np.log(6), np.log(300)) + drift)) / RATE
    rush = rng.normal(size=count)
    strokes = np.exp(-(turns % 1) * rng.uniform(2, 20))
    layers = [(strokes - strokes.mean(), -3), (strokes * rush, -3), (rush, 0)]
    sound = sum(
        at_level(coloured(layer, 8, rng), rng.uniform(-15, top_db)) for layer, top_db in layers
    )
    sound = signal.lfilter([1], [1, -rng.uniform(0, 0.97)], sound)
    return sound * np.exp(rng.uniform(0, 0.4) * _wander(count, rng.uniform(0.3, 2), rng))
