"""Sounds that permissive recordings are short of: sirens, alarms, bells, horns and machines."""

import numpy as np
from scipy import signal

from edge_ssl.arrays import Array

RATE = 16_000
TIME = np.arange(4 * RATE) / RATE
Rng = np.random.Generator


def unit(sound: Array) -> Array:
    return sound / (sound.std() + 1e-9)


def between(rng: Rng, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def wander(rng: Rng, spread: float) -> Array:
    """A factor near one that drifts."""
    knots = rng.normal(0, spread, rng.integers(2, 9))
    return np.exp(np.interp(TIME, np.linspace(0, TIME[-1], len(knots)), knots))


def tone(
    rng: Rng,
    hertz: Array | float,
    harmonics: int = 12,
    slopes: tuple[float, float] = (0.3, 2.2),
    even: float | None = None,
) -> Array:
    """Harmonic k has a level near `k ** -slope`, and `even` times that where k is even."""
    phase = (np.cumsum(hertz + 0 * TIME) / RATE % 1 * 2 * np.pi).astype(np.float32)
    slope, even = rng.uniform(*slopes), even or rng.choice([0.05, 1])
    return sum(
        np.sin(k * phase)
        * (k * hertz < RATE / 2)
        * rng.uniform(0.3, 1)
        * k**-slope
        * (k % 2 or even)
        for k in range(1, harmonics + 1)
    )


def resonant(rng: Rng, source: Array, low: float, high: float) -> Array:
    peaks = (signal.iirpeak(between(rng, low, high), between(rng, 1, 40), RATE) for _ in range(6))
    return 0.05 * source + sum(signal.lfilter(*peak, source) * rng.random() for peak in peaks)


def pulses(hertz: Array | float) -> Array:
    return np.diff(np.floor(np.cumsum(hertz + 0 * TIME) / RATE), prepend=-1)


def gate(period: float, duty: float) -> Array:
    return signal.lfilter([0.03], [1, -0.97], TIME / period % 1 < duty)


def siren(rng: Rng) -> Array:
    cycle = 2 * np.pi * (TIME / between(rng, 0.15, 9) + rng.random())
    shapes = [np.sin(cycle), signal.sawtooth(cycle, rng.random()), 0.4 * signal.square(cycle)]
    sweep = np.exp(shapes[rng.integers(3)] * rng.uniform(0.2, 0.5)) * wander(rng, 0.02)
    return tone(rng, between(rng, 500, 1400) * sweep, 7) * wander(rng, 0.5)


def alarm(rng: Rng) -> Array:
    period, beeps = between(rng, 0.08, 1.1), rng.integers(1, 6)
    pattern = gate(period, rng.uniform(0.35, 0.75))
    pattern *= TIME // period % (beeps + rng.integers(0, 5)) < beeps
    return tone(rng, between(rng, 600, 4200), 6) * pattern


def horn(rng: Rng) -> Array:
    hertz = between(rng, 180, 560) * wander(rng, 0.005)
    chord = sum(tone(rng, hertz * ratio, 20) for ratio in (1, rng.uniform(1.15, 1.3)))
    return resonant(rng, chord, 400, 4000) * gate(between(rng, 0.3, 4), rng.uniform(0.3, 0.9))


def bell(rng: Rng) -> Array:
    ratios = np.append(1, rng.uniform(1.2, 7, rng.integers(1, 8)))
    pitch, decay, sound = between(rng, 200, 2500), between(rng, 0.7, 20), 0 * TIME
    period = between(rng, 0.04, 2)
    for note, ratio in enumerate((1, rng.choice([1, 0.8, 0.75]))):
        partials = [hertz for hertz in pitch * ratio * ratios if hertz < RATE / 2]
        ring = sum(
            np.sin(2 * np.pi * hertz * TIME) * np.exp(-decay * TIME * hertz / pitch) * rng.random()
            for hertz in partials
        )
        strikes = np.roll(pulses(0.5 / period), round(note * period * RATE))
        sound += signal.fftconvolve(strikes, ring)[: len(TIME)]
    return sound


def engine(rng: Rng) -> Array:
    """Firings or blows that ring through a body: from an idling truck to a pneumatic hammer."""
    hertz = between(rng, 8, 110) * wander(rng, between(rng, 0.004, 0.25))
    blows = pulses(hertz) * np.exp(rng.normal(0, rng.uniform(0, 0.5), len(TIME)))
    rattle = signal.lfilter([1], [1, -np.exp(-1 / between(rng, 10, 500))], blows)
    rattle = resonant(rng, rattle * rng.normal(size=len(TIME)), 300, 6000)
    thumps = resonant(rng, blows, 40, 600)
    return thumps / thumps.std() + rattle / rattle.std() * between(rng, 0.05, 6)


def motor(rng: Rng) -> Array:
    """A whine over rushing air: fans, drills, saws and vacuum cleaners."""
    hertz = between(rng, 50, 900) * wander(rng, between(rng, 0.001, 0.2))
    whine = resonant(rng, tone(rng, hertz * (1 + rng.normal(0, 0.02, len(TIME))), 24), 100, 7000)
    air = resonant(rng, rng.normal(size=len(TIME)), 80, 7000)
    return (whine / whine.std() + air / air.std() * between(rng, 0.1, 5)) * wander(rng, 0.15)


KINDS = (siren, alarm, horn, bell, engine, motor)


def as_int16(sound: Array) -> Array:
    return (sound * (20_000 / np.abs(sound).max())).astype(np.int16)
