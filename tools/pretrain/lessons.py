"""Scenes with the teacher's answers, made a shard at a time as a function of the seed.

A scene has two windows. The first starts from the encoder's empty state, and the second is heard
as a running stream would hear it.
"""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from edge_ssl.frontend.frames import float_tables
from edge_ssl.frontend.settings import Q15, UNITS_PER_DOUBLING
from tools.pretrain import corpus, teacher
from tools.pretrain.dice import seed_with
from tools.pretrain.scenes import FRONT, RATE, Composer

SHARD_SCENES = 1024
GROUP = 16  # of this many scenes, the first is speech and the second is music
WANTED_EVERY = 3  # shards: one is of the street, and of sounds that people listen for
AT_ONCE = SHARD_SCENES if torch.cuda.is_available() else GROUP  # a CPU is fastest in its cache
WANTED = [  # among YAMNet's classes
    *(10, 11, 13, 20, 38, 42, 65, 66),  # children, screams, laughs, cries, snores, coughs, crowds
    *(70, 76, 78, 349, 353, 389, 393, 437),  # barks, cats, doorbells, knocks, alarms, glass
    *(301, 302, 310, 321, 337, 346, 390),  # cars, horns, trucks, traffic, engines, sirens
    *(406, 407, 414, 419),  # fans, air conditioning, jackhammers, drills
]
TAKES = 500  # of each generated sound
TEACHER_DBFS, STORED_DBFS = -24, -12
EMBEDDING_UNIT = 0.01


class Lessons(NamedTuple):
    """One byte a number, so that hundreds of hours fit in memory."""

    features: Tensor  # int8 (n, frames, bands)
    embeddings: Tensor  # uint8 (n, 2, 1024): square roots, in `EMBEDDING_UNIT`
    scores: Tensor  # uint8 (n, 2, 521): square roots, out of 255

    @staticmethod
    def joined(parts: Iterable["Lessons"]) -> "Lessons":
        return Lessons(*map(torch.cat, zip(*parts, strict=True)))


def _features(sound: Tensor) -> Tensor:
    window, mel = map(torch.as_tensor, float_tables(FRONT))
    frames = sound.unfold(1, FRONT.window_samples, FRONT.hop_samples)
    spectra = torch.fft.rfft(frames * (window * Q15 * 10 ** (STORED_DBFS / 20)), norm="forward")
    power = (spectra.real.square() + spectra.imag.square())[..., : len(mel)] @ mel
    return (UNITS_PER_DOUBLING * power.log2()).round().clamp(-128, 127).char()


def _ends(series: Tensor, length: int) -> Tensor:
    """`(n, time, ...)` to `(2 n, length, ...)`: the start and the end of each."""
    return torch.stack([series[:, :length], series[:, -length:]], dim=1).flatten(0, 1)


class Course:
    def __init__(self, work: Path, seed: int) -> None:
        self._work, self._seed = work, seed
        self._yamnet = teacher.Yamnet(work / "yamnet.npz")

    def hear(self, sound: Tensor) -> Lessons:
        """The teacher hears each window at one level, in two patches."""
        length = (sound.shape[1] - FRONT.overlap_samples) // 2
        gain = 10 ** (TEACHER_DBFS / 20) * (_ends(sound, length).square().mean(1) + 1e-6).rsqrt()
        mel = _ends(self._yamnet.mel_magnitudes(sound), length // teacher.HOP - 1)
        answers = self._yamnet(_ends(mel * gain[:, None, None], teacher.PATCH_FRAMES))
        embeddings, scores = (answer.view(len(sound), 2, 2, -1) for answer in answers)
        return Lessons(
            _features(sound),
            (embeddings.mean(2).sqrt() / EMBEDDING_UNIT).round().byte(),
            (scores.amax(2).sqrt() * 255).round().byte(),
        )

    def compose(self, composer: Composer, chosen: Tensor) -> Lessons:
        """Sound numbers `(3, rows)` to a lesson each."""
        return Lessons.joined(self.hear(composer(part)) for part in chosen.split(AT_ONCE, dim=1))

    def _heard(self, composer: Composer, sounds: Tensor) -> Tensor:
        """The share of each sound that the teacher gives to each of its classes."""
        scores = self.compose(composer, sounds.expand(3, -1)).scores
        return normalize(scores.float().square().sum(1) + 0.01, p=1)

    @cached_property
    def _sounds(self) -> tuple[Composer, dict[str, Tensor]]:
        """Long sounds are drawn more often, and those like many others in the corpus less."""
        samples, lengths, kinds, _ = corpus.load(self._work, TAKES, self._seed)
        composer = Composer(torch.as_tensor(samples), lengths := torch.as_tensor(lengths))
        of_kind = {kind: torch.as_tensor(kinds == kind) for kind in set(kinds.tolist())}
        recorded = ~(of_kind["home"] | of_kind["street"])
        seed_with(self._seed)
        heard = torch.zeros(len(kinds), teacher.CLASSES)
        heard[recorded] = self._heard(composer, recorded.nonzero()[:, 0])
        # Most of the speech is single words, but what a television gives is sentences.
        weights = (lengths / RATE).clamp(max=30) ** (0.6 + 0.8 * of_kind["speech"])
        general = weights * (heard @ (weights @ heard + weights @ recorded.float() / 2000) ** -0.5)
        sound, speech, music = (general * of_kind[kind] for kind in ("sound", "speech", "music"))
        wanted = normalize(heard[:, WANTED] * weights[:, None], p=1, dim=0).mean(1)
        home, street = (of_kind[kind] / of_kind[kind].sum() for kind in ("home", "street"))
        return composer, {
            "sound": 0.92 * sound / sound.sum() + 0.08 * home,
            "wanted": 0.45 * wanted + 0.3 * street + 0.25 * home,
            "speech": speech,
            "music": music,
        }

    def shard(self, number: int) -> Lessons:
        composer, chances = self._sounds
        seed_with(self._seed, 1, number)

        def draw(kind: str, count: int) -> Tensor:
            return torch.multinomial(chances[kind], count, replacement=True)

        chosen = draw("sound", 3 * SHARD_SCENES).view(3, -1, GROUP)
        if number % WANTED_EVERY == 0:
            chosen[:2] = draw("wanted", 2 * SHARD_SCENES).view(2, -1, GROUP)
        # Beside the scenes that they lead, voices and music are behind some others.
        for kind, places in (("speech", (0, 0, 1, 0, 1, 2, 2, 3)), ("music", (0, 1, 1, 4))):
            for source, row in zip(places[::2], places[1::2], strict=True):
                chosen[source, :, row] = draw(kind, chosen.shape[1])
        return self.compose(composer, chosen.flatten(1))
