"""Writing files so that a crash or a power cut leaves the old one or the new one."""

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from edge_ssl.errors import EdgeSSLError


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file beside `path`, which is synced and renamed over it when the block ends well."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{threading.get_native_id()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_new(contents: Mapping[Path, bytes], *, overwrite: bool) -> None:
    """Write all of the files, or none if one is in the way."""
    refuse_existing(*contents, overwrite=overwrite)
    for path, content in contents.items():
        write_atomically(path, content)


def refuse_existing(*paths: Path, overwrite: bool) -> None:
    for path in paths:
        if path.is_dir():
            raise EdgeSSLError(f"{path} is a folder. Give a file's name.")
        if path.exists() and not overwrite:
            raise EdgeSSLError(f"{path} exists. Choose another name, or --overwrite it.")
