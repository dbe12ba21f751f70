"""Scenes of one sound each, with a target for every class. They do not depend on the encoder."""

import re
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from edge_ssl.frontend.settings import UNITS_PER_DOUBLING
from edge_ssl.training.steady import steady_sound
from tools.everyday.classes import CLASSES, MACHINES, STEADY
from tools.pretrain import corpus
from tools.pretrain.batches import peak_db
from tools.pretrain.corpus import Corpus
from tools.pretrain.dice import seed_with
from tools.pretrain.lessons import GROUP, Course, Lessons
from tools.pretrain.scenes import RATE, SAMPLES, Composer

FOLDS = 3
TAKES, STEADY_SOUNDS = 80, 300
LONGEST = 8  # plain scenes of one recording
CLASS_SCENES, OTHER_SCENES = 500, 8000
HEARD = 0.25  # from this score of YAMNet's, a sound may be of the class


class Scenes(NamedTuple):
    features: Tensor  # int8 (n, frames, bands)
    targets: Tensor  # (n, 2, classes)
    possible: Tensor  # bool (n, classes): by its name or to YAMNet, its sound may be of the class
    plain: Tensor  # bool (n,): as it was recorded
    folds: Tensor
    kinds: np.ndarray
    names: np.ndarray


def _with_steady(sounds: Corpus, rng: np.random.Generator) -> Corpus:
    made = np.array([steady_sound(RATE, 4, rng) for _ in range(STEADY_SOUNDS)])
    made = (made * 20_000 / np.abs(made).max(axis=1, keepdims=True)).astype(np.int16)
    more = (made.ravel(), *([value] * len(made) for value in (made.shape[1], "home", STEADY)))
    return Corpus(*map(np.append, sounds, more))


def _labels(name: str, kind: str) -> list[bool]:
    file = name.rpartition("/")[2].lower()
    return [
        kind == label
        or name in own.generated
        or f"esc10/{label}/" in name
        or bool(kind == "sound" and own.files and re.search(own.files, file))
        for label, own in CLASSES.items()
    ]


def _fold(number: int, name: str) -> int:
    """The takes of one recording stay together."""
    series = re.sub(r"[-_.]?([A-Z]|\d{1,2})\.\w+$", "", name) if "/" in name else str(number)
    return zlib.crc32(series.encode()) % FOLDS


def _plain(course: Course, sounds: Corpus, rng: np.random.Generator) -> tuple[Lessons, Tensor]:
    """Every sound, cut into scenes in a quiet room, and the sound that each scene is of."""
    counts = np.clip(np.rint(sounds.lengths / SAMPLES), 1, LONGEST).astype(int)
    places = [(number, at * SAMPLES) for number, n in enumerate(counts) for at in range(n)]
    parts = np.split(sounds.samples, sounds.lengths.cumsum())

    def scene(number: int, start: int) -> np.ndarray:
        part = parts[number][start : start + SAMPLES].astype(np.float32)
        lead = rng.integers(SAMPLES - len(part) + 1)
        hiss = np.convolve(rng.normal(size=SAMPLES), rng.uniform(0, 0.95) ** np.arange(40), "same")
        sound = hiss / hiss.std() * (part.std() + 1) * 10 ** rng.uniform(-3, -1.3)
        sound[lead : lead + len(part)] += part
        return (sound / sound.std()).astype(np.float32)

    groups = (places[at : at + GROUP] for at in range(0, len(places), GROUP))
    lessons = [course.hear(torch.as_tensor(np.array([scene(*p) for p in own]))) for own in groups]
    return Lessons.joined(lessons), torch.tensor([number for number, _ in places])


def _scores(lessons: Lessons, near: bool = False) -> Tensor:
    columns = (own.outputs + own.near * near for own in CLASSES.values())
    return (torch.stack([lessons.scores[..., own].amax(-1) for own in columns], -1) / 255) ** 2


def _choose(sounds: Corpus, labels: Tensor, heard: Tensor) -> Tensor:
    """Each class's scenes are of recordings and of generated sounds in equal parts."""
    recorded = torch.as_tensor(np.char.find(sounds.names, "/") > 0)
    chances = labels + (heard > HEARD) * heard * 0.5 * recorded[:, None]
    chances = sum(
        torch.nn.functional.normalize(chances.T * own, 1) for own in (recorded, ~recorded)
    )
    others = torch.as_tensor(sounds.lengths).clamp(max=10 * RATE).sqrt() * ~labels.any(1)
    drawn = chances.multinomial(CLASS_SCENES, True), others.multinomial(OTHER_SCENES, True)
    return torch.cat([numbers.flatten() for numbers in drawn])


def _targets(lessons: Lessons, labels: Tensor, of_no_class: Tensor) -> Tensor:
    """YAMNet's scores. A label raises its class in the loud windows, and lowers the others."""
    scores = _scores(lessons)
    peaks = torch.cat(
        [peak_db((x / UNITS_PER_DOUBLING).exp2()) for x in lessons.features.split(64)]
    )
    loud = peaks > peaks.amax(1, keepdim=True) - 10
    raised = scores.maximum(loud * (0.6 + 0.4 * (4 * scores).tanh()))
    background = torch.tensor([name in ("speech", "music") for name in CLASSES])
    lowered = (labels & ~background).any(1, keepdim=True) & ~background
    trust = torch.where(lowered, 0.3, 1) * ~of_no_class[:, None]
    return torch.where(labels[:, None], raised, scores * trust[:, None])


def make_scenes(work: Path) -> Scenes:
    rng = np.random.default_rng(0)
    seed_with(0)
    sounds = _with_steady(corpus.load(work, TAKES, seed=1), rng)
    course = Course(work, 0)
    composer = Composer(*map(torch.as_tensor, (sounds.samples, sounds.lengths)))
    labels = torch.tensor([*map(_labels, sounds.names.tolist(), sounds.kinds.tolist())])
    of_no_class = torch.as_tensor(np.isin(sounds.names, [*MACHINES, STEADY]))
    plain, owners = _plain(course, sounds, rng)
    heard, near = (
        torch.segment_reduce(_scores(plain, wide).amax(1), "max", lengths=owners.bincount())
        for wide in (False, True)
    )
    chosen = _choose(sounds, labels, heard)
    lessons = Lessons.joined([plain, course.compose(composer, chosen.expand(3, -1))])
    owners = torch.cat([owners, chosen])
    return Scenes(
        lessons.features,
        _targets(lessons, labels[owners], of_no_class[owners]),
        (labels | (near > HEARD) & ~of_no_class[:, None])[owners],
        torch.arange(len(owners)) < len(plain.features),
        torch.tensor([_fold(*named) for named in enumerate(sounds.names.tolist())])[owners],
        sounds.kinds[owners],
        sounds.names[owners],
    )
