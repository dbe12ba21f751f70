"""Work shared among processes, one for each core."""

import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from edge_ssl.quiet import quiet

Item = TypeVar("Item")
Result = TypeVar("Result")
_LARGEST_CHUNK = 16
_function: Callable[[Any], Any]  # in a worker


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _call(item: object) -> Any:
    with quiet():
        return _function(item)


def map_in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], most: int, *, fresh: bool = False
) -> Iterator[Result]:
    """Results in order, from at most so many processes; from this one, if that is under two.

    `function` is sent to each process once. With `fresh`, each item gets a new process.
    """
    if min(most, len(items)) < 2:
        yield from map(function, items)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, most, len(items))
    chunk = 1 if fresh else min(1 + len(items) // (8 * workers), _LARGEST_CHUNK)
    context = multiprocessing.get_context("spawn")
    with context.Pool(workers, _start, (function,), 1 if fresh else None) as pool:
        yield from pool.imap(_call, items, chunk)
