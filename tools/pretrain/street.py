"""The corpus has next to no street in it, so one is made: traffic, building sites and crowds."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from scipy import signal

from edge_ssl.arrays import Array
from tools.pretrain import synthesis
from tools.pretrain.synthesis import RATE, TIME, Rng, between, pulses, resonant, tone, unit, wander

_HERTZ = np.fft.rfftfreq(len(TIME), 1 / RATE)


def _rush(rng: Rng, low: float, high: float) -> Array:
    """Noise that falls away above a corner between these frequencies."""
    slope = (1 + (_HERTZ / between(rng, low, high)) ** 2) ** -rng.uniform(0.4, 1.2)
    ripple = np.interp(np.log1p(_HERTZ), np.linspace(3.5, 9, 24), rng.normal(0, 0.35, 24))
    return unit(np.fft.irfft(np.fft.rfft(rng.normal(size=len(TIME))) * slope * np.exp(ripple)))


def _stretch(sound: Array, speed: float, rng: Rng) -> Array:
    at = (rng.integers(len(sound)) + np.arange(len(TIME)) * speed) % (len(sound) + RATE // 4)
    return unit(np.interp(at, np.arange(len(sound)), sound, right=0))


def outdoors(rng: Rng, sound: Array) -> Array:
    """With echoes from walls, over a town's rumble."""
    echoes = rng.normal(size=RATE // 2) * np.exp(-np.arange(RATE // 2) / between(rng, 400, 3000))
    echoed = unit(signal.fftconvolve(sound, echoes)[: len(TIME)]) * between(rng, 0.05, 2)
    return unit(unit(sound) + echoed) + _rush(rng, 60, 700) * between(rng, 0.02, 0.9)


def idling(rng: Rng) -> Array:
    """Cylinders of unequal strength, and a diesel's clatter."""
    firings = pulses(between(rng, 14, 60) * wander(rng, between(rng, 0.002, 0.08)))
    strengths = rng.uniform(0.4, 1, rng.choice([2, 4, 6, 8]))
    firings *= strengths[np.cumsum(firings).astype(int) % len(strengths)]
    swell = unit(signal.lfilter([1], [1, -np.exp(-1 / between(rng, 20, 200))], firings))
    boom = unit(resonant(rng, swell - swell.mean(), 40, 400))
    clatter = swell * _rush(rng, 800, 6000) * between(rng, 0.02, 0.8)
    return boom + clatter + _rush(rng, 150, 3000) * between(rng, 0.05, 1)


def traffic(rng: Rng) -> Array:
    sound = _rush(rng, 60, 400) * between(rng, 0.1, 1)
    for _ in range(rng.integers(1, 4)):
        place = (TIME - rng.uniform(-1, 5)) / between(rng, 0.5, 3)
        engine = tone(rng, between(rng, 30, 130) * wander(rng, 0.15) * (1 - 0.04 * np.tanh(place)))
        sound += (_rush(rng, 600, 2500) + unit(engine) * between(rng, 0.1, 2)) / np.hypot(1, place)
    return sound


def air_conditioner(rng: Rng) -> Array:
    hum = resonant(rng, tone(rng, rng.choice([29, 48, 50, 58, 60, 100, 120]), 24), 50, 1500)
    blades = 1 + np.sin(2 * np.pi * between(rng, 8, 60) * TIME) * between(rng, 0.02, 0.5)
    return _rush(rng, 150, 4000) * blades + unit(hum) * between(rng, 0.1, 2.5)


def jackhammer(rng: Rng) -> Array:
    blows = pulses(between(rng, 7, 35) * wander(rng, 0.02)) * rng.uniform(0.6, 1, len(TIME))
    blows *= wander(rng, 1) > rng.uniform(0, 0.8)
    decay = np.exp(-np.arange(4000) / between(rng, 80, 700))
    burst = np.abs(signal.fftconvolve(blows, decay)[: len(TIME)]) * _rush(rng, 800, 7000)
    ring = unit(resonant(rng, blows + burst * 0.1, 500, 6000)) * between(rng, 0.1, 1.5)
    return unit(burst) + ring + unit(idling(rng)) * between(rng, 0.03, 1)


def drill(rng: Rng) -> Array:
    running = signal.lfilter([1 / 1500], [1, 1 / 1500 - 1], wander(rng, 1) > rng.uniform(0, 0.9))
    whine = tone(rng, between(rng, 150, 1200) * (0.3 + running) * wander(rng, 0.04), 20)
    grind = unit(resonant(rng, _rush(rng, 2000, 8000), 1000, 7500)) * wander(rng, 0.5)
    chatter = 1 + signal.sawtooth(2 * np.pi * between(rng, 20, 120) * TIME) * rng.random()
    return (unit(whine) + grind * chatter * between(rng, 0.2, 6)) * (running + 0.01)


def honking(rng: Rng) -> Array:
    return unit(synthesis.horn(rng)) + unit(traffic(rng)) * between(rng, 0.02, 1)


def passing_siren(rng: Rng) -> Array:
    return unit(synthesis.siren(rng)) + unit(traffic(rng)) * between(rng, 0.05, 2.5)


def crowd(voices: Sequence[Array], speeds: tuple[float, float], rng: Rng) -> Array:
    """Played faster, adults sound like children."""
    chosen = rng.integers(len(voices), size=round(between(rng, 2, 16)))
    parts = (_stretch(voices[at], rng.uniform(*speeds), rng) * wander(rng, 0.7) for at in chosen)
    return signal.lfilter([1, -rng.uniform(0, 0.9)], [1], sum(parts))


def busker(music: Sequence[Array], voices: Sequence[Array], rng: Rng) -> Array:
    tune = _stretch(music[rng.integers(len(music))], 1, rng)
    return tune + unit(crowd(voices, (0.9, 1.3), rng)) * between(rng, 0.03, 0.7)


def kinds(voices: Sequence[Array], music: Sequence[Array]) -> dict[str, Callable[[Rng], Array]]:
    plain = (idling, traffic, air_conditioner, jackhammer, drill, honking, passing_siren)
    return {kind.__name__: kind for kind in plain} | {
        "crowd": partial(crowd, voices, (0.9, 1.2)),
        "children": partial(crowd, voices, (1.3, 2.1)),
        "busker": partial(busker, music, voices),
    }
