"""A file through the aid, into another."""

import math
from pathlib import Path

import soundfile

from edge_ssl.audio.decode import AudioFile
from edge_ssl.audio.samples import BLOCK_SAMPLES
from edge_ssl.files import replacing
from edge_ssl.progress import progress
from firmware_sim.hearing_aid.aid import HearingAid


def render(aid: HearingAid, source: AudioFile, output: Path) -> None:
    """Write a 24-bit mono WAV of the same length and rate."""
    rate = source.sample_rate
    kind = "RF64" if 3 * source.seconds * rate > 4e9 else "WAV"  # a plain WAV ends at 4 GB
    with (
        replacing(output) as file,
        soundfile.SoundFile(
            file.fileno(), "w", rate, 1, "PCM_24", format=kind, closefd=False
        ) as wav,
    ):
        count = math.ceil(source.seconds * rate / BLOCK_SAMPLES)
        for block in progress(source.blocks(), "Simulating", count):
            wav.write(aid(block))
