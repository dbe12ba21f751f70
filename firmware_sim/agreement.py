"""The integer path beside the host's, on the same audio."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from edge_ssl.audio.decode import open_audio
from edge_ssl.errors import EdgeSSLError
from edge_ssl.model import Model
from edge_ssl.runtime.engine import Engine
from edge_ssl.runtime.stream import Stream
from firmware_sim.engine import IntegerEngine


def agreement(model: Model, paths: Iterable[Path]) -> dict[str, Any]:
    """The share of decisions with the same `best`, with the files played one after another."""
    streams = [
        Stream(kind(model), model.frontend.sample_rate, gate_db=None)
        for kind in (Engine, IntegerEngine)
    ]
    same = total = 0
    for path in paths:
        with open_audio(path) as file:
            for block in file.resampled(model.frontend.sample_rate):
                for host, chip in zip(*(stream.push(block) for stream in streams), strict=True):
                    same += host.best == chip.best
                    total += 1
    if not total:
        raise EdgeSSLError(
            f"The audio is too short for a decision. Give {model.window_seconds:.1f} s or more."
        )
    return {"decisions": total, "agreement": same / total}
