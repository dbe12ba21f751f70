"""The gathered audio: Opus files of sounds end to end, small enough to take to another machine."""

import json
from pathlib import Path

import numpy as np
import soundfile

from edge_ssl.arrays import Array

GAP = 640  # samples of silence after each sound, so that the codec smears none into the next


def indexes(work: Path) -> list[Path]:
    return sorted((work / "audio").glob("*.json"))


def read(index: Path) -> list[tuple[dict, Array]]:
    """Each sound's entry, and its int16 samples."""
    entries = json.loads(index.read_text())
    if not entries:
        return []
    samples = soundfile.read(index.with_suffix(".opus"), dtype="int16")[0]
    ends = np.cumsum([entry["samples"] + GAP for entry in entries]) - GAP
    return [(e, samples[end - e["samples"] : end]) for e, end in zip(entries, ends, strict=True)]
