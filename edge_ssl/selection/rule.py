"""The interface of a selection rule, and the measures that rules share."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from edge_ssl.arrays import Array


class Rule(ABC):
    """Chooses among pseudo-labels. A row's pseudo-label is always its likeliest class.

    `progress` runs from 0 at the first self-training epoch to 1 at the last.
    """

    @abstractmethod
    def select(self, scores: Array, progress: float) -> Array:
        """Probabilities `(n, classes)` to bool `(n,)`: the rows to train on."""

    def steer(self, accuracy: Array, progress: float) -> None:  # noqa: B027
        """Take an epoch's validation accuracy `(classes,)`; NaN for a class that has none."""


def entropy(scores: Array) -> Array:
    """Each row's entropy, from 0 (certain) to 1 (uniform)."""
    nats = -(scores * np.log(np.maximum(scores, 1e-30))).sum(axis=1)
    return np.asarray(nats / np.log(scores.shape[1]))


def class_thresholds(
    values: Array, scores: Array, threshold: Callable[[int, Array], float]
) -> Array:
    """For each row, `threshold(its class, the values of all rows of that class)`."""
    best = scores.argmax(axis=1)
    thresholds = np.zeros(len(values))
    for label in np.unique(best):
        thresholds[best == label] = threshold(label, values[best == label])
    return thresholds
