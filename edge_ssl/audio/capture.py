"""Samples from PortAudio. It needs no NumPy, so a process that only captures stays small."""

import itertools
import queue
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from edge_ssl.audio.devices import Device, Identity, close_stream, portaudio
from edge_ssl.errors import EdgeSSLError

BLOCK_SECONDS = 0.064
QUEUE_SECONDS = 4
STALL_SECONDS = 3
TWIN_CHECK_BLOCKS = 64
UNPLUGGED = "The microphone is unplugged or stalled."


class Chunk(NamedTuple):
    position: int  # in samples since the microphone was opened, counting those that were dropped
    samples: bytes  # float32, interleaved
    channels: int
    sample_rate: int
    captured: float  # time.monotonic() at its last sample


class Capture:
    """An open microphone, at its own rate.

    PortAudio's thread only copies into a bounded queue. When that is full, the oldest audio goes.
    """

    def __init__(self, device: Device, channel: int | None) -> None:
        if channel is not None and not 1 <= channel <= device.channels:
            raise EdgeSSLError(
                f"The microphone {device.name!r} has no channel {channel}: "
                f"it has {device.channels}."
            )
        sounddevice, self._rate = portaudio(), device.sample_rate
        self._queue: queue.Queue[Chunk] = queue.Queue(round(QUEUE_SECONDS / BLOCK_SECONDS))
        self._position, self._heard = 0, time.monotonic()
        # Sound servers offer dozens of channels that are not there; some arrays allow only all.
        for channels in (min(device.channels, max(channel or 0, 2)), device.channels):
            self._channels = channels
            try:
                self._stream = sounddevice.RawInputStream(
                    device=device.index,
                    channels=channels,
                    samplerate=self._rate,
                    blocksize=round(BLOCK_SECONDS * self._rate),
                    dtype="float32",
                    callback=self._capture,
                )
                self._stream.start()
                return
            except sounddevice.PortAudioError as error:
                refusal = error
        raise EdgeSSLError(
            f"Cannot open the microphone {device.name!r} ({refusal}). Close what else is using "
            "it, or choose another from `edge-ssl devices`."
        )

    def close(self) -> None:
        close_stream(self._stream)

    def chunks(self, identity: Identity) -> Iterator[Chunk]:
        """Until the microphone is unplugged, or stalls."""
        with suppress(queue.Empty):
            for number in itertools.count():
                if number % TWIN_CHECK_BLOCKS == 0:
                    identity.notice_twins()
                yield self._queue.get(timeout=STALL_SECONDS)

    def _capture(self, samples: Any, count: int, _: object, status: Any) -> None:
        """PortAudio's callback. It must not block, log or raise."""
        now = time.monotonic()
        if status.input_overflow:  # the driver lost audio, and only the clock knows how much
            self._position += max(round((now - self._heard) * self._rate) - count, 1)
        if self._queue.full():
            with suppress(queue.Empty):
                self._queue.get_nowait()
        self._queue.put(Chunk(self._position, bytes(samples), self._channels, self._rate, now))
        self._position += count
        self._heard = now
