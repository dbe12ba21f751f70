"""A data set as the arrays that training works on."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.datasets import Clip, Dataset, class_names
from edge_ssl.datasets.splits import group_numbers
from edge_ssl.errors import EdgeSSLError
from edge_ssl.features.store import FrameStore
from edge_ssl.features.teacher import Teacher
from edge_ssl.frontend import Settings
from edge_ssl.labels import UNKNOWN, is_event
from edge_ssl.model import MAX_CLASSES

UNLABELLED, NO_CLASS = -1, -2
PREDICTED_TRUST = 0.3  # times its confidence, where a given label has 1


def checked_classes(clips: Sequence[Clip]) -> tuple[str, ...]:
    classes = class_names(clips)
    if len(classes) < 2:
        found = f"only one class, {classes[0]!r}" if classes else "no labels"
        raise EdgeSSLError(
            f"The readable audio has {found}. Training needs at least two classes: put a few "
            "clips of each in a folder of its own, or label them with `edge-ssl annotate`."
        )
    if len(classes) > MAX_CLASSES:
        raise EdgeSSLError(
            f"There are {len(classes)} classes, and the limit is {MAX_CLASSES}. "
            "Check that the labels name classes, and not files."
        )
    return classes


def trust(clip: Clip) -> float:
    if not clip.predicted:
        return 1.0
    return PREDICTED_TRUST * (1 if clip.confidence is None else np.clip(clip.confidence, 0.01, 1))


@dataclass(frozen=True, eq=False)
class Corpus:
    clips: Sequence[Clip]
    classes: tuple[str, ...]
    settings: Settings
    store: FrameStore
    labels: Array  # (n,): a class index, UNLABELLED or NO_CLASS
    trust: Array  # (n,): 1 for a given label, less for a predicted one
    groups: Array  # (n,): recording numbers
    teacher: Array | None  # (n, dimensions): unit embeddings

    @classmethod
    def of(cls, dataset: Dataset, settings: Settings, teacher: Teacher | None = None) -> Self:
        checked_classes(dataset.clips)
        embeddings = teacher.embed_all(dataset) if teacher else None
        store = FrameStore.of(dataset, settings)
        clips, classes = dataset.clips, checked_classes(dataset.clips)
        numbers = {"": UNLABELLED, UNKNOWN: NO_CLASS} | {name: i for i, name in enumerate(classes)}
        labels = np.array([numbers[clip.label] for clip in clips])
        weights = np.array([trust(clip) for clip in clips])
        return cls(
            clips, classes, settings, store, labels, weights, group_numbers(clips), embeddings
        )

    def subset(self, clips: Array) -> Self:
        return replace(
            self,
            clips=[self.clips[clip] for clip in clips],
            store=FrameStore(self.store[clip] for clip in clips),
            labels=self.labels[clips],
            trust=self.trust[clips],
            groups=self.groups[clips],
            teacher=None if self.teacher is None else self.teacher[clips],
        )

    @property
    def given(self) -> Array:
        """The class indices that people gave, and UNLABELLED for every other clip."""
        return np.where((self.labels >= 0) & (self.trust == 1), self.labels, UNLABELLED)

    @property
    def background(self) -> Array:
        """Bool `(classes,)`: the classes that are never events."""
        return np.array([not is_event(name) for name in self.classes])

    @property
    def starts(self) -> Array:
        return np.array([clip.start or 0.0 for clip in self.clips])

    def digest(self) -> str:
        """Changes with the audio, the labels, the recordings, the front end and the teacher."""
        digest = hashlib.sha256(repr((self.store.digest, self.classes, self.settings)).encode())
        for array in (self.labels, self.trust, self.groups, self.starts, self.teacher):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()
