"""The corpus has only a few cries, coughs, snores and knocks, so more are made."""

import numpy as np
from scipy import signal

from edge_ssl.arrays import Array
from tools.pretrain.synthesis import (
    RATE,
    TIME,
    Rng,
    between,
    gate,
    pulses,
    resonant,
    tone,
    unit,
    wander,
)

Range = tuple[float, float]


def _bursts(rng: Rng, lengths: Range, gaps: Range) -> Array:
    """How far through its burst each sample is, from 0 to 1. Between bursts it is 1."""
    progress, at, typical = np.ones(len(TIME)), 0, between(rng, *lengths)
    while at + (length := round(RATE * typical * between(rng, 0.7, 1.4))) < len(TIME):
        progress[at : at + length] = np.linspace(0, 1, length)
        at += length + round(RATE * between(rng, *gaps))
    return progress


def _arch(rng: Rng, progress: Array, depth: float) -> Array:
    """A factor that rises to one, and falls again, in each burst."""
    skewed = progress ** between(rng, 0.35, 1.2)
    return 1 - depth * (1 - np.sin(np.pi * skewed).clip(0) ** rng.uniform(0.4, 1))


def _tract(rng: Rng, source: Array, formants: list[Range], opening: Array) -> Array:
    """Through resonances, the lower of which move most as the mouth opens."""
    hertz, times, spectra = signal.stft(source, RATE)
    opening, gains = np.interp(times, TIME, opening), 0.01
    for number, (low, high) in enumerate(formants):
        centre = between(rng, low, high) * opening ** (1 / (1 + number))
        width = between(rng, 0.05, 0.2) * centre + 40
        gains += between(rng, 0.25, 1) / (1 + ((hertz[:, None] - centre) / width) ** 2)
    return unit(signal.istft(spectra * gains)[1])


def _jitter(rng: Rng, hertz: float, spread: float) -> Array:
    knots = rng.normal(0, spread, round(hertz * TIME[-1]))
    return np.exp(np.interp(TIME, np.linspace(0, TIME[-1], len(knots)), knots))


def _call(rng: Rng, progress: Array, pitch: Range, formants: list[Range], rough: float) -> Array:
    hertz = between(rng, *pitch) * _arch(rng, progress, rng.uniform(0.1, 0.45)) * wander(rng, 0.08)
    hertz *= _jitter(rng, 14, between(rng, 0.004, 0.02)) * _jitter(rng, 300, 0.05 * rough)
    source = unit(tone(rng, hertz, 14, (0, 1), 1)) * _jitter(rng, 400, rough)
    source += rng.normal(0, between(rng, 0.01, 0.1), len(TIME))
    voice = _tract(rng, source, formants, _arch(rng, progress, rng.uniform(0.1, 0.6)))
    return voice * _arch(rng, progress, 1) * _jitter(rng, 8, 0.25)


def meow(rng: Rng) -> Array:
    formants = [(1000, 1900), (2000, 3200), (3500, 5500)]
    progress = _bursts(rng, (0.45, 1.3), (0.3, 1.5))
    return _call(rng, progress, (480, 850), formants, between(rng, 0.05, 0.35))


def cry(rng: Rng) -> Array:
    formants = [(1000, 1600), (2600, 3600), (4500, 6000)]
    progress = _bursts(rng, (0.25, 1.3), (0.1, 0.5))
    return _call(rng, progress, (380, 580), formants, between(rng, 0.15, 0.8))


def scream(rng: Rng) -> Array:
    formants = [(900, 1400), (1400, 2200), (2800, 3800)]
    progress = _bursts(rng, (0.9, 2.2), (0.4, 1.5))
    return _call(rng, progress, (600, 1400), formants, between(rng, 0.15, 0.6))


def cough(rng: Rng) -> Array:
    """A blast of air that dies away, and the voice as the throat closes."""
    progress = _bursts(rng, (0.22, 0.45), (0.02, 0.6))
    blast = np.exp(-progress * rng.uniform(2, 6)) + np.exp(-progress * 15) * rng.uniform(0, 2)
    air = rng.normal(size=len(TIME)) * _jitter(rng, 300, rng.uniform(0.1, 0.6)) * blast
    hertz = between(rng, 170, 450) * (1 - 0.4 * progress) * _jitter(rng, 200, 0.08)
    voiced = np.exp(-(((progress - rng.uniform(0.6, 0.85)) / 0.12) ** 2)) + np.exp(-progress * 12)
    source = air + unit(tone(rng, hertz)) * voiced * between(rng, 0.05, 0.7)
    formants = [(300, 750), (1100, 1800), (2200, 3000), (3400, 5500)]
    envelope = np.minimum(progress * 30, 1) * np.minimum((1 - progress) * 8, 1)
    return _tract(rng, source, formants, 1 - 0.3 * progress) * envelope


def snore(rng: Rng) -> Array:
    """The palate flutters as the breath is drawn, and the breath goes out more softly."""
    progress = _bursts(rng, (0.8, 1.7), (1.2, 2.2))
    flaps = pulses(between(rng, 22, 130) * _arch(rng, progress, 0.3) * _jitter(rng, 60, 0.1))
    swell = unit(signal.lfilter([1], [1, -np.exp(-1 / between(rng, 20, 120))], flaps))
    air = rng.normal(size=len(TIME))
    source = (swell - swell.mean()) * between(rng, 0.2, 3) + air * (swell + between(rng, 0.1, 1))
    formants = [(90, 350), (450, 1200), (1300, 2600), (2800, 5000)][: rng.integers(2, 5)]
    drawn = _tract(rng, source, formants, _arch(rng, progress, 0.2)) * _arch(rng, progress, 1) ** 2
    let_out = np.roll(_arch(rng, progress, 1), round(RATE * rng.uniform(1.2, 1.8)))
    return drawn + _tract(rng, air, formants[1:], 1 + 0 * TIME) * let_out * between(rng, 0.02, 0.3)


def _ring(rng: Rng, modes: int, hertz: Range, seconds: Range) -> Array:
    """A body's answer to one blow."""
    time = TIME[: round(5 * seconds[1] * RATE)].astype(np.float32)
    return sum(
        np.sin(2 * np.pi * between(rng, *hertz) * time)
        * np.exp(-time / between(rng, *seconds))
        * between(rng, 0.1, 1)
        for _ in range(modes)
    )


def _struck(blows: Array, ring: Array) -> Array:
    return signal.fftconvolve(blows, ring)[: len(TIME)]


def knock(rng: Rng) -> Array:
    period, count = between(rng, 0.13, 0.35), rng.integers(2, 8)
    blows = pulses(_jitter(rng, 6, 0.07) / period) * _jitter(rng, 8, 0.25)
    blows *= TIME // period % (count + rng.integers(3, 9)) < count
    panel = _struck(blows, _ring(rng, 60, (70, between(rng, 400, 1200)), (0.008, 0.03)))
    knuckle = _struck(blows, _ring(rng, 150, (400, between(rng, 1500, 6000)), (0.003, 0.015)))
    dry = unit(panel) + unit(knuckle) * between(rng, 0.1, 1.2)
    hall = _struck(dry, rng.normal(size=RATE) * np.exp(-TIME[:RATE] / between(rng, 0.03, 0.1)))
    return unit(dry) + unit(hall) * between(rng, 0.1, 0.8)


def shatter(rng: Rng) -> Array:
    """A crash, and ever fewer pieces falling."""
    fall = np.exp(-TIME / between(rng, 0.12, 0.5))
    crash = np.diff(rng.normal(size=len(TIME) + 1)) * np.exp(-TIME / between(rng, 0.05, 0.25))
    pieces = 0 * TIME
    for _ in range(8):
        blows = (rng.random(len(TIME)) < fall * 50 / RATE) * rng.exponential(size=len(TIME))
        blows[0] = 1
        pieces += _struck(blows * fall**0.5, _ring(rng, 12, (1500, 7900), (0.004, 0.05)))
    return unit(pieces) + unit(crash * _jitter(rng, 100, 0.7)) * between(rng, 0.5, 2)


def ding_dong(rng: Rng) -> Array:
    pitch, pause, decay = between(rng, 550, 950), between(rng, 0.25, 0.8), between(rng, 1.2, 4)
    partials = {1: 1} | {ratio: between(rng, 0.02, 0.6) for ratio in (2, 2.76, 3, 5.4)}
    sound = 0 * TIME
    for since, hertz in ((TIME, pitch), ((TIME - pause).clip(0), pitch * rng.uniform(0.78, 0.85))):
        for ratio, level in partials.items():
            sound += (
                level
                * np.sin(2 * np.pi * hertz * ratio * since)
                * np.exp(-since * decay * ratio**0.7)
            )
    return sound


def smoke_alarm(rng: Rng) -> Array:
    """A piezo disc near 3 kHz: three beeps and a rest, as in ISO 8201, or beeps without a rest."""
    beep = tone(rng, rng.uniform(2800, 3500) * wander(rng, 0.003), 2)
    if rng.random() < 0.6:
        period = rng.uniform(0.85, 1.1)
        return beep * gate(period, rng.uniform(0.5, 0.65)) * (3 * period > TIME)
    return beep * gate(between(rng, 0.15, 0.6), rng.uniform(0.5, 0.8))


def alarm_clock(rng: Rng) -> Array:
    """A hammer between two bells, or a buzzer."""
    if rng.random() < 0.5:
        blows = pulses(between(rng, 14, 45) * wander(rng, 0.03)) * _jitter(rng, 60, 0.3)
        bells = _struck(blows, _ring(rng, 10, (between(rng, 900, 2500), 7800), (0.05, 0.5)))
        return unit(bells) + unit(_struck(blows, rng.normal(size=60))) * between(rng, 0.05, 0.6)
    period, beeps = between(rng, 0.11, 0.7), rng.choice([1, 2, 4, 4])
    pattern = gate(period, rng.uniform(0.45, 0.7))
    if period < 0.3:
        pattern *= TIME // period % (2 * beeps) < beeps
    return tone(rng, rng.choice([500, 1024, 2048, 2048, 4096]) * between(rng, 0.8, 1.2)) * pattern


def car_horn(rng: Rng) -> Array:
    """One or two diaphragms, far brighter than `horn`."""
    hertz = between(rng, 280, 520) * wander(rng, 0.005)
    ratios = (1, rng.uniform(1.15, 1.3))[: rng.choice([1, 2, 2])]
    chord = sum(tone(rng, hertz * ratio, 24, (0, 0.8), 1) for ratio in ratios)
    return resonant(rng, chord, 400, 4000) * gate(between(rng, 0.3, 4), rng.uniform(0.3, 0.9))


KINDS = (
    *(meow, cry, scream, cough, snore, knock, shatter),
    *(ding_dong, smoke_alarm, alarm_clock, car_horn),
)
