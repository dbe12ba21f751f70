"""The output table, kept in memory line by line so that saving an answer is quick."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.datasets import Clip
from edge_ssl.datasets.tables import TableFormat, write_lines


class Sheet:
    """`clips` can be asked about. The other `rows`, whose audio is unreadable, are only kept."""

    def __init__(self, table: Path, clips: Sequence[Clip], rows: Sequence[Clip]) -> None:
        self.table, self.clips = table, list(clips)
        self._format = TableFormat(table, rows)
        self._lines = [self._format.line(clip) for clip in clips]
        readable = set(clips)
        self._others = [self._format.line(row) for row in rows if row not in readable]

    def labels(self, classes: Sequence[str]) -> Array:
        numbers = {name: number for number, name in enumerate(classes)}
        return np.array([numbers[clip.label] if clip.given else -1 for clip in self.clips])

    def set(self, index: int, label: str, confidence: float | None = None) -> None:
        """With a confidence, the label is a prediction."""
        clip, predicted = self.clips[index], confidence is not None
        if (clip.label, clip.predicted, clip.confidence) != (label, predicted, confidence):
            self.clips[index] = replace(
                clip, label=label, predicted=predicted, confidence=confidence
            )
            self._lines[index] = self._format.line(self.clips[index])

    def save(self) -> None:
        write_lines(self.table, [self._format.header, *self._lines, *self._others])
