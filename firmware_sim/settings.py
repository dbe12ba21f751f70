"""TOML files of numbers, checked field by field."""

import tomllib
from dataclasses import field, fields
from pathlib import Path
from typing import Any, TypeVar

from edge_ssl.datasets.tables import read_text
from edge_ssl.errors import EdgeSSLError

T = TypeVar("T")


def number(default: float, low: float, high: float) -> Any:
    """A dataclass field with its range."""
    return field(default=default, metadata={"range": (low, high)})


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise EdgeSSLError(f"{path} is not valid TOML: {error}.") from error


def build(kind: type[T], table: object, where: str) -> T:
    """An instance of the dataclass `kind`. Fields that the table leaves out keep their defaults."""
    known = {part.name: part for part in fields(kind)}  # type: ignore[arg-type]
    if not isinstance(table, dict):
        raise EdgeSSLError(f"{where} must be a table with the fields {', '.join(known)}.")
    for name, value in table.items():
        if name not in known:
            raise EdgeSSLError(f"{where} has no field `{name}`. It has {', '.join(known)}.")
        if limits := known[name].metadata.get("range"):
            if type(value) not in (int, float) or not limits[0] <= value <= limits[1]:
                raise EdgeSSLError(
                    f"{where}: `{name}` is {value!r}. "
                    f"Give a number from {limits[0]:g} to {limits[1]:g}."
                )
        elif not isinstance(value, str):
            raise EdgeSSLError(f"{where}: `{name}` is {value!r}. Give text, in quotation marks.")
    return kind(**table)
