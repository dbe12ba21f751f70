"""The epochs of a run: a supervised warm-up, then self-training steered by validation."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.frontend import STEP_FRAMES
from edge_ssl.metrics import recalls
from edge_ssl.selection import AdaptiveRule, make_rule
from edge_ssl.training import augment
from edge_ssl.training.batches import Batches, Examples, labelled_examples
from edge_ssl.training.corpus import UNLABELLED, Corpus
from edge_ssl.training.learner import Learner
from edge_ssl.training.pseudo import GraphLabeller, PseudoLabeller
from edge_ssl.training.recipe import Recipe

T = TypeVar("T")
VALIDATION_CROPS = 32  # for each class; two or three clips alone would tie too often to steer on
SCORED_SECONDS = 3.1  # of each clip
_SCORED_AT_ONCE = 512


@dataclass(frozen=True)
class Epoch:
    """What one epoch did. The arrays are `(classes,)`, with NaN where there is no figure."""

    loss: float
    accuracy: Array
    percentiles: Array
    accepted: Array


def _prefetched(make: Callable[[], T], count: int) -> Iterator[T]:
    with ThreadPoolExecutor(1) as worker:
        coming = worker.submit(make)
        for _ in range(count):
            ready, coming = coming.result(), worker.submit(make)
            yield ready


def class_sample(labels: Array, count: int, rng: np.random.Generator) -> Array:
    """`count` indices of each class among the non-negative labels, repeating where it must."""
    members = (np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0]))
    return np.array([np.resize(rng.permutation(own), count) for own in members], int).ravel()


class SelfTraining:
    """`held` marks the validation clips, with the rest of their recordings."""

    def __init__(
        self, corpus: Corpus, recipe: Recipe, held: Array, learner: Learner | None = None
    ) -> None:
        self.corpus, self.recipe, self.held = corpus, recipe, held
        classes = len(corpus.classes)
        teacher_width = 0 if corpus.teacher is None else corpus.teacher.shape[1]
        self.learner = learner or Learner(recipe, classes, teacher_width)
        self.history: list[Epoch] = []
        self.scored_frames = round(SCORED_SECONDS / corpus.settings.step_seconds) * STEP_FRAMES
        # The latest scores of the validation clips that were made without training on them.
        self.validation = np.flatnonzero(held & (corpus.given >= 0))
        self.validation_scores = np.zeros((len(self.validation), classes), np.float32)
        self._labeller = (GraphLabeller if recipe.spread else PseudoLabeller)(
            corpus, recipe.balance
        )
        rng = np.random.default_rng(recipe.seed)
        steering = class_sample(np.where(held, corpus.given, -1), VALIDATION_CROPS, rng)
        self._steering_labels = corpus.labels[steering]
        self._steering_crops = augment.crop(corpus.store, steering, self.learner.frames, rng)
        if recipe.augment:
            self._steering_crops = augment.recolour(self._steering_crops, rng)
        self.resume([])

    def resume(self, history: list[Epoch]) -> None:
        """Take these epochs as done. The rule is steered through them again."""
        recipe = self.recipe
        self.rule = make_rule(
            recipe.method,
            len(self.corpus.classes),
            threshold=recipe.threshold,
            window=recipe.window,
        )
        self.history = []
        for epoch in history:
            self._record(epoch)

    def score(self, clips: Array) -> Array:
        """The float network's scores `(n, classes)`."""
        parts = np.array_split(clips, len(clips) // _SCORED_AT_ONCE + 1)
        cores = (self.corpus.store.cores(part, self.scored_frames) for part in parts)
        return np.concatenate([self.learner.predict(crops) for crops in cores])

    def run_epoch(self) -> None:
        corpus, recipe, number = self.corpus, self.recipe, len(self.history)
        classes, steering = len(corpus.classes), number < recipe.steered_epochs
        usable = ~self.held if steering else np.ones_like(self.held)
        percentiles = np.full(classes, np.nan)
        pseudo, accepted = None, np.zeros(classes, int)
        if number >= recipe.warm_up_epochs and (pseudo := self._pseudo_label(usable)):
            new = corpus.labels[pseudo.clips] == UNLABELLED
            accepted = np.bincount(pseudo.targets[new].argmax(axis=1), minlength=classes)
            if isinstance(self.rule, AdaptiveRule):
                percentiles = self.rule.percentiles

        labelled = labelled_examples(corpus, usable, recipe.balance)
        taught = self._labeller.taught(usable)
        batches = Batches(corpus, recipe, self.learner.frames, labelled, pseudo, taught)
        rng = np.random.default_rng([recipe.seed, number])
        loss = self.learner.learn(_prefetched(lambda: batches.draw(rng), recipe.steps_in(number)))

        accuracy = np.full(classes, np.nan)
        if steering:
            best = self.learner.predict(self._steering_crops).argmax(axis=1)
            accuracy = recalls(self._steering_labels, best, classes)
        if number == recipe.steered_epochs - 1:
            self.validation_scores = self.score(self.validation)
        self._record(Epoch(loss, accuracy, percentiles, accepted))

    def _pseudo_label(self, usable: Array) -> Examples | None:
        pool = np.flatnonzero(usable & (self.corpus.labels == UNLABELLED))
        if self.recipe.method == "supervised" or not len(pool):
            return None
        progress = self.recipe.progress(len(self.history), self.recipe.epochs)
        return self._labeller.examples(
            pool, self.score(pool), usable, lambda scores: self.rule.select(scores, progress)
        )

    def _record(self, epoch: Epoch) -> None:
        recipe, number = self.recipe, len(self.history)
        # The last epochs of the warm-up fill the window, so steering starts with self-training.
        if recipe.warm_up_epochs - recipe.window <= number < recipe.steered_epochs:
            self.rule.steer(epoch.accuracy, recipe.progress(number, recipe.steered_epochs))
        self.history.append(epoch)
