"""A folder for each class, and UrbanSound8K and ESC-50 as they unpack."""

import re
import unicodedata
from pathlib import Path

from edge_ssl.audio.decode import find_audio
from edge_ssl.datasets.clips import Clip, unify_labels
from edge_ssl.datasets.tables import read_rows

_ESC_NAME = re.compile(r"(?P<fold>\d)-(?P<recording>\d+)-[A-Z](-\d+)?")


def _named(path: Path, label: str) -> Clip:
    """A name such as 1-17367-A gives the fold and the recording."""
    if esc := _ESC_NAME.fullmatch(path.stem):
        return Clip(path, label, esc["recording"], fold=esc["fold"])
    return Clip(path, label)


def _label(folder: Path, path: Path) -> str:
    top, *below = path.relative_to(folder).parts
    unlabelled = not below or top.lower() in ("unlabelled", "unlabeled")
    return "" if unlabelled else unicodedata.normalize("NFC", top.strip())


def read_folder(folder: Path) -> list[Clip]:
    folder = folder.resolve()
    if (index := folder / "metadata/UrbanSound8K.csv").is_file():
        return [
            Clip(
                folder / f"audio/fold{row['fold']}" / row["slice file name"],
                row["class"],
                row["fsid"],
                fold=row["fold"],
            )
            for _, row in read_rows(index, "slice_file_name")
        ]
    if (index := folder / "meta/esc50.csv").is_file():
        rows = read_rows(index, "filename")
        return [_named(folder / "audio" / row["filename"], row["category"]) for _, row in rows]
    return unify_labels([_named(path, _label(folder, path)) for path in find_audio(folder)])
