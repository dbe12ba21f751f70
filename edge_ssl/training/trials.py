"""What a detector's head learns from: mixtures as the int8 encoder hears them, with the answers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from edge_ssl.arrays import Array, normalized
from edge_ssl.features.embedding import WindowEncoder
from edge_ssl.features.store import FrameStore
from edge_ssl.frontend import STEP_FRAMES
from edge_ssl.model import Encoder
from edge_ssl.training import mixtures
from edge_ssl.training.batches import Batches, Examples
from edge_ssl.training.corpus import UNLABELLED, Corpus
from edge_ssl.training.other_sounds import FOLDS, OtherSounds
from edge_ssl.training.steady import steady_sounds

PER_CLASS, FEWEST, MOST = 320, 1000, 4000  # trials of the labelled examples
PAIRED_SHARE, PAIRED_DB = 0.2, (-5, 5)  # as many again of two of them at once
PSEUDO_SHARE = 0.3  # as many again of the pseudo-labelled ones
BANK_PASSES, STEADY_PASSES = 3, 2
THOROUGH = 2  # times as many of both, unless the run is quick
NEGATIVES = 1500  # of the user's: as many of the labelled ones, and of the pseudo-labelled
PER_CLIP = 20  # the most of those for each clip
_AT_ONCE = 32  # mixtures, which then stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Trials:
    """Each row is one mixture. A class that is neither present nor absent is in doubt."""

    pooled: Array  # uint8 (n, 2 * width): the mean of as many windows as an event's score has
    present: Array  # float32 (n, classes)
    absent: Array  # float32 (n, classes)
    folds: Array  # (n,): from 1, the fold that its sound or its bed belongs to
    held: Array  # bool (n,): both belong to that fold, so it can test a fit without it
    guessed: Array  # bool (n,): its answers are pseudo-labels
    recordings: Array  # (n,): its sound's, and -1 where that is not the user's


def clip_folds(corpus: Corpus, held: Array) -> Array:
    """Each class's validation recordings are dealt out among the folds after the first."""
    folds, clips = np.zeros(corpus.groups.max() + 1, int), np.flatnonzero(held)
    dealt = [*dict.fromkeys(corpus.groups[clips[np.argsort(-corpus.labels[clips], kind="stable")]])]
    folds[dealt] = 1 + np.arange(len(dealt)) % (FOLDS - 1)
    return np.asarray(folds[corpus.groups])


class _Room:
    """Plays sounds to an encoder, over noise and under the bank's other sounds."""

    def __init__(
        self, encoder: Encoder, batches: Batches, others: OtherSounds, rng: np.random.Generator
    ) -> None:
        self._window, self._settings = batches.frames, batches.corpus.settings
        self._encode = WindowEncoder(encoder, self._window // STEP_FRAMES)
        self._width, self._others, self._rng = 2 * encoder.width, others, rng

    def hear(
        self, store: FrameStore, clips: Array, present: Array, absent: Array, folds: Array
    ) -> list[Array]:
        """The first five fields of their `Trials`. `clips` is `(n,)`, or `(n, 2)` for pairs."""
        others, settings, rng = self._others, self._settings, self._rng
        beds, pooled = others.beds(folds, rng), np.empty((len(clips), self._width), np.uint8)

        def mixed() -> Iterator[Array]:
            for rows in np.array_split(np.arange(len(clips)), len(clips) // _AT_ONCE + 1):
                yield from mixtures.recorded(
                    self._played(store, clips[rows]),
                    mixtures.bed(others.store, beds[rows], rng),
                    settings,
                    rng,
                )

        for row, windows in enumerate(self._encode.each(mixed())):
            pooled[row] = windows.mean(axis=0).round()
        return [pooled, present, absent * ~others.doubtful[beds], others.folds[beds], folds > 0]

    def _played(self, store: FrameStore, clips: Array) -> Array:
        if clips.ndim == 1:
            return mixtures.played(store, clips, self._window, self._settings, self._rng)
        first, second = (self._played(store, column) for column in clips.T)
        return np.asarray(first + second * mixtures.decibels(self._rng, PAIRED_DB, len(clips)))


def _draw(examples: Examples | None, own: Array, count: int, rng: np.random.Generator) -> Array:
    """The clips of `count` examples, among those that `own` marks."""
    if not examples or not (chances := examples.chances * own[examples.clips]).any():
        return np.zeros(0, int)
    return rng.choice(examples.clips, count, p=normalized(chances, 1))


def make_trials(
    corpus: Corpus,
    folds: Array,
    batches: Batches,
    others: OtherSounds,
    encoder: Encoder,
    rng: np.random.Generator,
) -> Trials:
    """`batches` has self-training's last examples, from the corpus that `others` has joined."""
    classes, own = len(corpus.classes), np.arange(len(batches.corpus.labels)) < len(corpus.labels)
    guessed, answers = batches.corpus.labels == UNLABELLED, batches.corpus.truth.astype("f4")
    if pseudo := batches.pseudo:
        answers[pseudo.clips] += pseudo.targets * guessed[pseudo.clips, None]
    sounding = answers.argmax(axis=1) < classes
    effort = 1 if batches.recipe.quick else THOROUGH
    count = effort * int(np.clip(PER_CLASS * classes, FEWEST, MOST))
    guesses = min(round(PSEUDO_SHARE * count), PER_CLIP * np.sum(guessed & answers.any(axis=1)))
    drawn = [
        _draw(batches.labelled, sounding, count, rng),
        _draw(pseudo, guessed & sounding, guesses, rng),
    ]
    for kind in (guessed, ~guessed):
        negatives = rng.permutation(np.flatnonzero(own & kind & ~sounding))
        drawn.append(np.resize(negatives, min(NEGATIVES, PER_CLIP * len(negatives))))
    clips, room = np.concatenate(drawn), _Room(encoder, batches, others, rng)
    present = answers[clips, :classes]
    absent = (1 - present) * ~(guessed[clips, None] & (present < 0.5) & others.alike[clips])
    heard = room.hear(corpus.store, clips, present, absent, folds[clips])
    parts = [[*heard, guessed[clips], corpus.groups[clips]]]

    if classes > 1:  # pairs come from the first fold, and test nothing
        spare = sounding & (np.pad(folds, (0, len(own) - len(folds))) == 0)
        pairs = _draw(batches.labelled, spare, 2 * round(PAIRED_SHARE * count), rng).reshape(-1, 2)
        present, first = answers[pairs, :classes].max(axis=1), pairs[:, 0]
        heard = room.hear(corpus.store, pairs, present, 1 - present, folds[first])
        parts.append([*heard, guessed[first], corpus.groups[first]])

    steady = steady_sounds(corpus.settings)
    for store, passes, doubtful, own_folds in (
        (others.store, effort * BANK_PASSES, others.doubtful, others.folds),
        (steady, STEADY_PASSES, np.zeros((len(steady), classes), bool), np.zeros(len(steady), int)),
    ):
        sounds = np.tile(np.arange(len(store)), passes)
        absent = (~doubtful[sounds]).astype("f4")
        heard = room.hear(store, sounds, 0 * absent, absent, own_folds[sounds])
        parts.append([*heard, np.zeros(len(sounds), bool), np.full(len(sounds), -1)])
    return Trials(*map(np.concatenate, zip(*parts, strict=True)))
