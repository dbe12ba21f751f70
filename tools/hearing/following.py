"""The hearing aid's figures: following scenes, and speed."""

import time
from collections import Counter
from collections.abc import Iterable
from itertools import permutations
from pathlib import Path

import numpy as np

import edge_ssl
from edge_ssl.audio.samples import resample
from edge_ssl.runtime.decision import Decision
from firmware_sim.hearing_aid.aid import HearingAid
from firmware_sim.hearing_aid.fitting import parse_audiogram
from firmware_sim.hearing_aid.programs import DEFAULTS, read_programs
from firmware_sim.hearing_aid.scenes import SceneTracker
from tools.common import parser, show
from tools.hearing.mixer import SCENES, Mixer
from tools.hearing.recordings import for_tests, street
from tools.mixing import RATE, at_level, samples

PART_SECONDS, STEADY_SECONDS = 10, 300  # each has other sources, rooms and levels
MODEL, PROGRAMS = edge_ssl.load("hearing-scenes"), read_programs(DEFAULTS, SCENES)


def decisions(sound: np.ndarray) -> list[Decision]:
    return MODEL.stream(RATE).push(sound)


def switches(heard: Iterable[Decision]) -> list[tuple[float, str]]:
    tracker = SceneTracker(PROGRAMS)
    return [(decision.time, tracker.scene) for decision in heard if tracker.push(decision)]


def changing(mixer: Mixer) -> dict:
    delays = []
    for before, after in 5 * list(permutations(SCENES, 2)):
        sound = np.append(mixer.scene(before, PART_SECONDS), mixer.scene(after, PART_SECONDS))
        times = [time for time, scene in switches(decisions(sound)) if scene == after]
        delays.append(next((t - PART_SECONDS for t in times if t > PART_SECONDS), np.inf))
    missed = int(np.isinf(delays).sum())
    return {"changes": len(delays), "median_delay": np.median(delays), "missed": missed}


def steady(mixer: Mixer, name: str) -> dict:
    """Twenty scenes, each of looped sources in one room. Any switch to another scene is false."""
    false, right = [], []
    for _ in range(20):
        times, scenes = zip(*switches(decisions(mixer.scene(name, STEADY_SECONDS))), strict=True)
        false.append(len(scenes) - scenes.count(name))
        spans = np.diff([*times, STEADY_SECONDS])
        right.append(spans[np.equal(scenes, name)].sum() / spans.sum())
    return {"scenes_by_false_switches": Counter(sorted(false)), "time_right": np.mean(right)}


def names_given(paths: list[Path]) -> dict:
    return Counter(MODEL.classify(samples(path), RATE).best for path in paths)


def real_time_factor(mixer: Mixer, rate: int) -> float:
    """For two ears, at a level that keeps the limiter at work."""
    aid = HearingAid(MODEL.stream(rate), [parse_audiogram("60,65,70,75,80,85")] * 2, PROGRAMS)
    mono = np.concatenate([at_level(mixer.scene(name, 15), -20) for name in SCENES])
    mono = resample(mono.astype(np.float32), RATE, rate)
    sound, started = np.column_stack((mono, mono[::-1])), time.process_time()
    aid(sound)
    return 60 / (time.process_time() - started)


def main() -> None:
    data = parser(__doc__).parse_args().data
    for noises, recordings in for_tests(data).items():
        mixer = Mixer(recordings, np.random.default_rng(1))
        show(f"changes, {noises}", changing(mixer))
        for name in SCENES:
            show(f"steady {name}, {noises}", steady(mixer, name))
    for label in ("children_playing", "air_conditioner", "street_music"):
        show(label, names_given(street(data, label)))
    show("times real time", {rate: real_time_factor(mixer, rate) for rate in (16_000, 48_000)})


if __name__ == "__main__":
    main()
