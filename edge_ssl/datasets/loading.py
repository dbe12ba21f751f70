"""Every form of DATA."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from edge_ssl.audio.decode import SUFFIXES, AudioError, open_audio
from edge_ssl.datasets.clips import Clip, Dataset, cut
from edge_ssl.datasets.folders import read_folder
from edge_ssl.datasets.tables import read_table
from edge_ssl.errors import EdgeSSLError


def load_rows(data: Path, folds: Collection[str] = ()) -> list[Clip]:
    """What a folder, a table or one audio file lists, uncut. No audio is opened."""
    if not data.exists():
        raise EdgeSSLError(f"{data} does not exist. Give a folder of audio, or a table of paths.")
    if data.is_dir():
        rows = read_folder(data)
    else:
        rows = [Clip(data.resolve())] if data.suffix.lower() in SUFFIXES else read_table(data)
    if not rows:
        raise EdgeSSLError(f"There is no audio in {data}. WAV, FLAC, Ogg, MP3 and M4A are read.")
    present = sorted({row.fold for row in rows} - {""})
    if missing := [fold for fold in folds if fold not in present]:
        has = f"Choose among {','.join(present)}" if present else "Leave out --folds"
        raise EdgeSSLError(f"{data} has no fold {missing[0]}. {has}.")
    return [row for row in rows if not folds or row.fold in folds]


def seconds_of(path: Path) -> float:
    with open_audio(path) as file:
        return file.seconds


def load(data: Path, folds: Collection[str] = ()) -> Dataset:
    """The clips of `data`, with long recordings cut up, and unreadable files set aside."""
    dataset, length = Dataset([]), cache(seconds_of)
    for row in load_rows(data, folds):
        try:
            dataset.clips += cut(row, length(row.path))
        except AudioError as error:
            dataset.skip(row, error)
    if not dataset.clips:
        raise EdgeSSLError(f"None of the audio in {data} can be read. Check the paths above.")
    return dataset
