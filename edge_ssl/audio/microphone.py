"""A microphone that is opened as it is, and comes back after it is lost."""

import logging
import pickle
import subprocess
import sys
from collections.abc import Generator, Iterator
from contextlib import suppress
from typing import Self

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.audio.capture import UNPLUGGED, Capture, Chunk
from edge_ssl.audio.channels import ChannelPicker
from edge_ssl.audio.devices import Identity, find_device, list_devices, portaudio
from edge_ssl.audio.sources import Block, Feed, Gap, Lost
from edge_ssl.errors import EdgeSSLError

log = logging.getLogger(__name__)


class DcBlocker:
    """Removes an offset that drifts slowly, as an I2S microphone's does."""

    def __init__(self) -> None:
        self._offset: Array | None = None

    def __call__(self, block: Array) -> Array:
        """float32 `(n, channels)`, in and out."""
        channels = block.T.copy()
        mean = channels.mean(axis=1, keepdims=True)
        self._offset = mean if self._offset is None else 0.98 * self._offset + 0.02 * mean
        channels -= self._offset
        return channels.T


class Microphone(Feed):
    """A context manager, and a feed that never ends. A `Gap` says what a slow listener missed.

    It is captured in this process until it is first lost, and from then on by a seeker.
    """

    closing_seconds = 0.5

    def __init__(self, name: str | None = None, channel: int | None = None) -> None:
        portaudio()
        self.dropped_seconds = 0.0
        self._name, self._channel = name, channel
        self._identity: Identity | None = None
        self._capture: Capture | None = None
        self._seeker: subprocess.Popen[bytes] | None = None
        self._refusal = ""

    def __enter__(self) -> Self:
        try:
            device = find_device(self._name, devices := list_devices())
            self._identity = Identity(device, devices)
            self._capture = Capture(device, self._channel)
            log.info("Listening to %r at %d Hz.", device.name, device.sample_rate)
        except EdgeSSLError as error:
            self._refusal = str(error)
        return self

    def __exit__(self, *_: object) -> None:
        if capture := self._capture:
            capture.close()
        self._end_seeker()

    def read(self) -> Generator[Block | Gap, None, None]:
        centred, picker, expected = DcBlocker(), None, 0
        for position, raw, channels, rate, captured in self._chunks():
            if seconds := (position - expected) / rate:
                self.dropped_seconds += seconds
                log.warning(
                    "Too slow: dropped %.1f s of audio, %.1f s in all.",
                    *(seconds, self.dropped_seconds),
                )
                yield Gap(seconds)
            samples = np.frombuffer(raw, np.float32).reshape(-1, channels)
            expected = position + len(samples)
            picker = picker or ChannelPicker(rate, self._channel)
            yield Block(picker.push(centred(samples)), rate, captured)

    def _chunks(self) -> Iterator[Chunk]:
        if refusal := self._refusal:
            self._refusal = ""
            raise Lost(refusal)
        if (capture := self._capture) and self._identity:
            yield from capture.chunks(self._identity)
            self._capture = None
            capture.close()
            raise Lost(UNPLUGGED, 0)
        with suppress(EOFError, OSError, ValueError, pickle.UnpicklingError):  # the seeker died
            messages = (self._seeker or self._start_seeker()).stdout
            while messages and isinstance(message := pickle.load(messages), Chunk):
                yield message
            raise Lost(message, 0)
        self._end_seeker()
        raise Lost(UNPLUGGED)

    def _start_seeker(self) -> "subprocess.Popen[bytes]":
        command, pipe = [sys.executable, "-P", "-m", "edge_ssl.audio.seeker"], subprocess.PIPE
        self._seeker = subprocess.Popen(command, stdin=pipe, stdout=pipe, start_new_session=True)
        assert self._seeker.stdin
        with self._seeker.stdin as orders:
            pickle.dump((self._name, self._identity, self._channel), orders)
        return self._seeker

    def _end_seeker(self) -> None:
        if seeker := self._seeker:
            self._seeker = None
            with seeker:
                seeker.kill()
