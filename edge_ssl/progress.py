"""Progress bars on standard error."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
_LOG_EVERY_SECONDS = 10
log = logging.getLogger(__name__)


def progress(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield the items, with a bar in a terminal, and a line now and then in a log."""
    console = Console(stderr=True)
    if console.is_terminal and log.isEnabledFor(logging.INFO):
        yield from track(items, description, total, console=console, transient=True)
        return
    reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > _LOG_EVERY_SECONDS:
            reported = time.monotonic()
            log.info("%s: %d of %d", description, done, total)
