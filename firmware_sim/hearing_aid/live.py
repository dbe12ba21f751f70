"""The aid between a microphone and headphones."""

import logging
import queue
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.audio.capture import STALL_SECONDS
from edge_ssl.audio.devices import Device, close_stream, portaudio
from edge_ssl.errors import EdgeSSLError
from firmware_sim.hearing_aid.aid import HearingAid, Switch
from firmware_sim.hearing_aid.relay import Relay

FADE_IN_SECONDS = 3
_BLOCK_HOPS, _QUEUE_BLOCKS, _RELAY_BLOCKS = 2, 2000, 500
_LOOK_EVERY_SECONDS, _WARN_EVERY_SECONDS = 0.1, 10
_SETTLING_DROPOUTS = 3  # are no news: by them the relay finds its size
log = logging.getLogger("edge_ssl.hearing_aid")  # under the one name that users configure


class Loop:
    """The microphone's thread runs the audio path. The classifier runs on the caller's.

    Each device has a stream of its own. PortAudio's duplex stream stays late after a stall, and
    on a sound server it can die of one.
    """

    def __init__(self, aid: HearingAid, columns: Sequence[int], volume_db: float) -> None:
        self._aid, self._columns, self._volume_db = aid, list(columns), volume_db
        self._blocks: queue.Queue[Array] = queue.Queue(_QUEUE_BLOCKS)
        self._relay, self._xruns = Relay(_RELAY_BLOCKS), 0

    def run(self, microphone: Device, headphones: Device) -> Iterator[Switch]:
        """Play, and yield each switch, until this is closed."""
        aid, sounddevice = self._aid, portaudio()
        if headphones.channels < len(aid.ears):
            raise EdgeSSLError(f"{headphones.name!r} is mono. Give `headphones=` a stereo output.")
        block, late = _BLOCK_HOPS * aid.path.hop, 0.0
        with ExitStack() as streams:
            try:
                for kind, device, channels, callback in (
                    (sounddevice.OutputStream, headphones, min(headphones.channels, 2), self._play),
                    (sounddevice.InputStream, microphone, max(self._columns) + 1, self._hear),
                ):
                    stream = kind(
                        device=device.index,
                        channels=channels,
                        samplerate=aid.sample_rate,
                        blocksize=block,
                        dtype="float32",
                        latency="low",
                        callback=callback,
                    )
                    streams.callback(close_stream, stream)
                    stream.start()
                    late += stream.latency
            except sounddevice.PortAudioError as error:
                raise EdgeSSLError(
                    f"Cannot play {microphone.name!r} into {headphones.name!r} at "
                    f"{aid.sample_rate} Hz ({error}). Close what else is using them, or choose "
                    "two that share that rate."
                ) from error
            log.info(
                "Playing %r into %r at %g dB, about %.0f ms late. Loudspeakers would howl.",
                *(microphone.name, headphones.name, self._volume_db),
                1000 * (late + (block + aid.path.delay) / aid.sample_rate),
            )
            yield aid.switches[0]
            yield from self._follow()

    def _hear(self, heard: Array, count: int, _: object, status: Any) -> None:
        """PortAudio's callback, as `_play` is. They must not block, log or raise."""
        block = np.nan_to_num(heard[:, self._columns], posinf=0, neginf=0)
        self._relay.put(self._aid.path(block))
        self._xruns += bool(status)
        if not self._blocks.full():
            self._blocks.put_nowait(block)

    def _play(self, played: Array, count: int, _: object, status: Any) -> None:
        seconds = (self._relay.taken * count + np.arange(count)[:, None]) / self._aid.sample_rate
        gain = np.minimum(seconds / FADE_IN_SECONDS, 1) ** 3 * 10 ** (self._volume_db / 20)
        played[:] = 0 if (block := self._relay.take()) is None else block * gain
        self._xruns += bool(status)

    def _follow(self) -> Iterator[Switch]:
        idle_looks, warned, reported = 0, time.monotonic(), _SETTLING_DROPOUTS
        while idle_looks < STALL_SECONDS / _LOOK_EVERY_SECONDS:
            taken = self._relay.taken
            time.sleep(_LOOK_EVERY_SECONDS)
            idle_looks = idle_looks + 1 if self._relay.taken == taken else 0
            if blocks := [self._blocks.get_nowait() for _ in range(self._blocks.qsize())]:
                yield from self._aid.follow(np.concatenate(blocks).clip(-1, 1))
            dropouts = max(self._xruns, self._relay.gaps)
            if dropouts > reported and time.monotonic() - warned > _WARN_EVERY_SECONDS:
                reported, warned = dropouts, time.monotonic()
                log.warning("The sound has dropped out %d times. Close other programs.", reported)
        raise EdgeSSLError(
            "The microphone or the headphones stopped. Plug them in, and start again."
        )
