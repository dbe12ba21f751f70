"""Arithmetic on features, which are logarithms."""

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.frontend.settings import UNITS_PER_DB, UNITS_PER_DOUBLING


def to_power(frames: Array) -> Array:
    """Feature units to float32 power, on an arbitrary scale."""
    return np.exp2(frames * np.float32(1 / UNITS_PER_DOUBLING))


def from_power(power: Array) -> Array:
    return np.asarray(np.log2(power) * UNITS_PER_DOUBLING)


def spectrum_db(frames: Array) -> Array:
    """`(..., frames, bands)` to each band's mean power in decibels, which pauses hardly move."""
    return np.asarray(from_power(to_power(frames).mean(axis=-2)) / np.float32(UNITS_PER_DB))
