"""The loop from a source, through a stream and an event tracker, to the outputs."""

import time
from collections.abc import Sequence

from edge_ssl.audio.sources import Block, Gap, Source
from edge_ssl.runtime.decision import Decision
from edge_ssl.runtime.events import Event, EventTracker
from edge_ssl.runtime.stream import Stream


class Output:
    """Something that follows the listening. `clock` is the Unix time at which the audio began.

    It is worked out anew for each block, so it follows a system clock that jumps. Files have none.
    """

    def block(self, block: Block) -> None: ...

    def gap(self, gap: Gap) -> None: ...

    def decision(self, decision: Decision, clock: float | None) -> None: ...

    def onset(self, event: Event, clock: float | None) -> None: ...

    def event(self, event: Event, clock: float | None) -> None: ...


class Listener:
    def __init__(self, stream: Stream, tracker: EventTracker, outputs: Sequence[Output]) -> None:
        self._stream, self._tracker, self._outputs = stream, tracker, outputs
        self._clock: float | None = None

    def run(self, source: Source) -> None:
        """Listen until the source ends. Whatever stops it, the open event is finished."""
        try:
            for item in source:
                if isinstance(item, Gap):
                    self._skip(item)
                else:
                    self._hear(item)
            self._publish(self._stream.flush())
        finally:
            self._end(self._tracker.finish())

    def _hear(self, block: Block) -> None:
        if block.sample_rate != self._stream.sample_rate:
            self._stream.skip(0, block.sample_rate)
        for output in self._outputs:
            output.block(block)
        decisions = self._stream.push(block.samples)
        if block.captured is not None:
            self._clock = time.time() - (time.monotonic() - block.captured) - self._stream.seconds
        self._publish(decisions)

    def _skip(self, gap: Gap) -> None:
        self._end(self._tracker.finish())
        self._stream.skip(gap.seconds)
        for output in self._outputs:
            output.gap(gap)

    def _publish(self, decisions: list[Decision]) -> None:
        for decision in decisions:
            for output in self._outputs:
                output.decision(decision, self._clock)
            was_open = self._tracker.open
            self._end(ended := self._tracker.push(decision))
            if self._tracker.open and (ended or not was_open):
                for output in self._outputs:
                    output.onset(self._tracker.open, self._clock)

    def _end(self, event: Event | None) -> None:
        if event:
            for output in self._outputs:
                output.event(event, self._clock)
