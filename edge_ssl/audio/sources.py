"""Sources hand over blocks, and say when audio went missing. Here: files and pipes."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from io import BufferedIOBase
from typing import Protocol

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.audio.decode import AudioFile


@dataclass(frozen=True)
class Block:
    samples: Array
    sample_rate: int
    captured: float | None = None  # time.monotonic() at its last sample, for live audio


@dataclass(frozen=True)
class Gap:
    seconds: float
    lost: bool  # whether the microphone is gone, rather than the listener slow


class Source(Protocol):
    sample_rate: int

    def __iter__(self) -> Iterator[Block | Gap]: ...


class FileSource:
    def __init__(self, file: AudioFile) -> None:
        self._file = file
        self.sample_rate = file.sample_rate

    def __iter__(self) -> Iterator[Block]:
        return (Block(samples, self.sample_rate) for samples in self._file.blocks())


class PipeSource:
    """Raw mono s16le, handed over as soon as it arrives."""

    def __init__(self, pipe: BufferedIOBase, sample_rate: int) -> None:
        self._pipe = pipe
        self.sample_rate = sample_rate

    def __iter__(self) -> Iterator[Block]:
        odd_byte = b""
        while arrived := self._pipe.read1(1 << 16):
            raw = odd_byte + arrived
            count = len(raw) // 2
            odd_byte = raw[2 * count :]
            yield Block(np.frombuffer(raw, "<i2", count), self.sample_rate, time.monotonic())
