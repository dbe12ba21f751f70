"""Bounded memories of what was heard."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.model import Model


@dataclass(frozen=True, eq=False)
class Memory:
    """Windows of sound, oldest first. None of it can be played back."""

    labels: Array  # int16 (n,): class indices, and -1 for a sound of no class
    embeddings: Array  # uint8 (n, 2 * width), as in `References`
    spectra_db: Array  # float16 (n, bands): as the microphone gave them, before any correction

    @classmethod
    def empty(cls, model: Model) -> Self:
        spectra = np.zeros((0, model.frontend.bands), np.float16)
        return cls(np.zeros(0, np.int16), model.references.embeddings[:0], spectra)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Array | slice) -> Self:
        return type(self)(*(array[rows] for array in vars(self).values()))

    def __add__(self, newer: Self) -> Self:
        pairs = zip(vars(self).values(), vars(newer).values(), strict=True)
        return type(self)(*map(np.concatenate, pairs))

    def newest(self, per_class: int) -> Self:
        """At most so many of each class, so that a long spell of one cannot push out the others."""
        keep = np.zeros(len(self), bool)
        for label in np.unique(self.labels):
            keep[np.flatnonzero(self.labels == label)[-per_class:]] = True
        return self[keep]
