"""Tells systemd that the listening loop is alive."""

import socket
import time
from contextlib import suppress

from edge_ssl.audio.sources import Block, Gap
from edge_ssl.runtime.listening import Output

_EVERY_SECONDS = 2


class Watchdog(Output):
    """Waiting for a lost microphone counts as alive; hanging in its driver does not."""

    def __init__(self, address: str) -> None:
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._due = 0.0

    def block(self, block: Block) -> None:
        self._notify()

    def gap(self, gap: Gap) -> None:
        self._notify()

    def _notify(self) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _EVERY_SECONDS
            with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
                systemd.sendto(b"READY=1\nWATCHDOG=1", socket.MSG_DONTWAIT, self._address)
