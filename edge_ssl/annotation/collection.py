"""The clips to annotate, with every label that is already known."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from edge_ssl.annotation.onsets import ONSET_DB, cut_at_onsets
from edge_ssl.arrays import Array
from edge_ssl.audio.decode import AudioError
from edge_ssl.datasets import Clip, Dataset, load_rows, read_table
from edge_ssl.datasets.clips import LONGEST_CLIP_SECONDS, cut, unify_labels
from edge_ssl.datasets.loading import seconds_of


@dataclass
class Gathered:
    dataset: Dataset
    rows: list[Clip]  # all that the table must keep, readable or not
    salience_db: dict[object, float]  # by place, for clips cut from long recordings
    answered: int  # how many labels came from an earlier sitting

    def importance(self) -> Array:
        """1 for each clip. Those at onsets share four times as much as all the cut clips."""
        salience = np.array([self.salience_db.get(clip.place, 0) for clip in self.dataset.clips])
        striking = np.clip(salience - ONSET_DB, 0, 30) ** 3
        return np.asarray(1 + striking * 4 * len(self.salience_db) / max(striking.sum(), 1))


def _with_earlier_answers(rows: Sequence[Clip], earlier: Sequence[Clip]) -> list[Clip]:
    """One row for each place. A label that a person gave is never dropped."""
    merged: dict[object, Clip] = {}
    for row in rows:
        known = merged.get(row.place)
        if known is None or (row.given and not known.given):
            merged[row.place] = row
        elif row.given and row.label != known.label:
            merged[row.place, row.label] = row
    for row in earlier:
        known = merged.get((row.place, row.label)) or merged.get(row.place)
        if known and (row.place, row.label) not in merged:
            label = replace(known, label=row.label, predicted=False) if row.given else known
            merged[row.place] = replace(label, notes=row.notes or known.notes)
        elif not known and row.given:
            merged[row.place] = row
    return unify_labels(list(merged.values()))


def gather(data: Path, table: Path, folds: Collection[str] = ()) -> Gathered:
    """Read DATA, and the answers that `table` holds from before."""
    earlier = read_table(table) if table.exists() and table.stat().st_size else []
    dataset, length = Dataset([]), cache(seconds_of)
    rows: list[Clip] = []
    salience: dict[object, float] = {}
    for row in load_rows(data, folds):
        try:
            seconds = length(row.path)
            if (
                row.given
                or min(row.end or seconds, seconds) - (row.start or 0) <= LONGEST_CLIP_SECONDS
            ):
                rows += cut(row, seconds)
                continue
            pieces = list(cut_at_onsets(row, seconds))
            rows += [clip for clip, _ in pieces]
            salience |= {clip.place: peak for clip, peak in pieces}
        except AudioError as error:
            dataset.skip(row, error)
            rows.append(row)
    given = {row.place for row in rows if row.given}
    rows = _with_earlier_answers(rows, earlier)
    dataset.clips = [row for row in rows if row.path not in dataset.unreadable]
    return Gathered(dataset, rows, salience, len({r.place for r in rows if r.given} - given))
