"""The live page's server side: what is heard now, and lessons from the person watching."""

import itertools
import logging
import queue
from base64 import b64encode
from collections import deque
from pathlib import Path
from typing import Any

from edge_ssl.adaptation.stream import AdaptiveStream, Window
from edge_ssl.errors import EdgeSSLError
from edge_ssl.labels import class_name
from edge_ssl.runtime.decision import Decision
from edge_ssl.runtime.events import Event
from edge_ssl.runtime.listening import Output
from edge_ssl.web.server import Server

SHOWN_EVENTS = 12
EXAMPLE_SECONDS = 3.0
log = logging.getLogger(__name__)


class LivePage(Output):
    """Requests come on other threads. They only read snapshots, and queue lessons."""

    def __init__(
        self, stream: AdaptiveStream, *, saving: bool, host: str, port: int, token: str | None
    ) -> None:
        self._stream, self._saving = stream, saving
        self._latest: Decision | None = None
        self._events: deque[tuple[dict[str, Any], list[Window]]] = deque(maxlen=SHOWN_EVENTS)
        self._numbers = itertools.count()
        self._lessons: queue.SimpleQueue[tuple[str, list[Window]]] = queue.SimpleQueue()
        self.server = Server(Path(__file__).parent / "static", host, port, token)
        self.server.get("/state", self._state)
        self.server.post("/teach", self._teach)

    def decision(self, decision: Decision, clock: float | None) -> None:
        self._latest = decision
        self.learn()

    def learn(self) -> None:
        """Hand the queued lessons over, on the listening thread."""
        while not self._lessons.empty():
            try:
                self._stream.teach(*self._lessons.get())
            except EdgeSSLError as error:
                log.warning("%s", error)

    def event(self, event: Event, clock: float | None) -> None:
        middle = self._stream.engine.model.window_seconds / 2
        windows = [
            w for w in self._stream.recent if event.start <= w.decision.time - middle <= event.end
        ]
        shown = {"id": next(self._numbers), "clock": clock, "corrected": False, **vars(event)}
        self._events.appendleft((shown, windows))

    def _state(self) -> dict[str, Any]:
        state = self._stream.adapter.state
        return {
            "decision": self._latest and vars(self._latest),
            "frames": b64encode(b"".join(map(bytes, list(self._stream.shown)))).decode(),
            "events": [shown for shown, _ in list(self._events)],
            "classes": state.classes,
            "counts": state.counts,
            "saving": self._saving,
        }

    def _teach(self, body: dict[str, Any]) -> dict[str, Any]:
        """With `event`, correct that one. Without, the last few seconds are an example."""
        label = class_name(body["label"], self._stream.adapter.state.classes)
        shown: dict[str, Any] = {}
        if "event" in body:
            found = (pair for pair in list(self._events) if pair[0]["id"] == body["event"])
            shown, windows = next(found, ({}, []))
        else:
            since = (
                self._stream.seconds - EXAMPLE_SECONDS + self._stream.engine.model.window_seconds
            )
            windows = [
                window for window in list(self._stream.recent) if window.decision.time >= since
            ]
        if not windows:
            raise EdgeSSLError("There is no sound to learn from: it was silent, or too long ago.")
        self._lessons.put((label, windows))
        shown.update(label=label, corrected=True)
        return {"label": label}
