"""A file through the aid, into another."""

from pathlib import Path

import numpy as np
import soundfile

from edge_ssl.arrays import Array
from edge_ssl.audio.decode import AudioFile
from edge_ssl.files import replacing
from firmware_sim.hearing_aid.aid import HearingAid

_GAIN_SAMPLES = 2400  # four a second, for the report


def render(aid: HearingAid, source: AudioFile, output: Path) -> list[tuple[float, Array]]:
    """Write a 24-bit mono WAV of the same length and rate. Returns the gains at some times."""
    rate, done = source.sample_rate, 0
    gains: list[tuple[float, Array]] = []
    kind = "RF64" if 3 * source.seconds * rate > 4e9 else "WAV"  # a plain WAV ends at 4 GB
    with (
        replacing(output) as file,
        soundfile.SoundFile(
            file.fileno(), "w", rate, 1, "PCM_24", format=kind, closefd=False
        ) as wav,
    ):
        for block in source.blocks():
            for part in np.split(block, range(rate // 4, len(block), rate // 4)):
                wav.write(aid(part))
                done += len(part)
                if len(gains) < _GAIN_SAMPLES:
                    gains.append((done / rate, aid.path.latest_gains_db))
    return gains
