"""Which sounds are a place's own: those that are still there in the quietest moments.

A minute's floor is each band's level in its pauses. Whatever barks, beeps or wails rises above it,
however often it comes. A hum is the floor itself, and is constant once enough minutes have had it.
"""

from collections.abc import Sequence

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.labels import label_key

CONSTANT_MINUTES, REMEMBERED_MINUTES = 30, 24 * 60
CONSTANT_WINDOWS = 64  # remembered for each source
STANDS_OUT_DB = 12.0
STEADY_DB = (-2.0, STANDS_OUT_DB)  # how far above its own floor a steady sound's bands lie
SURE_ALARM = 0.7  # the score from which a steady sound is an alarm that nobody has answered
_FLOOR_PERCENTILE = 10


def is_alarm(classes: Sequence[str], scores: Array) -> bool:
    """A bell or a horn can be as steady as a hum, and must be heard however long it rings."""
    sure = (label_key(name).split() for name in np.array(classes)[scores >= SURE_ALARM])
    return any({"alarm", "siren"}.intersection(words) for words in sure)


def floor_db(levels_db: Sequence[Array]) -> Array:
    """From each step's mean log spectrum `(bands,)`, the one that nine in ten of them exceed."""
    return np.asarray(np.percentile(levels_db, _FLOOR_PERCENTILE, axis=0), np.float32)


def stands_out(spectra_db: Array, floor: Array) -> Array:
    """Bool `(n,)`: the windows that hold more than the background."""
    return np.asarray((spectra_db - floor).max(axis=1) > STANDS_OUT_DB)


def is_constant(spectra_db: Array, floors_db: Array) -> Array:
    """Bool `(n,)`: the windows that are no more and no less than the floor of many minutes."""
    lowest, highest = (floors_db + bound for bound in STEADY_DB)
    minutes = [
        ((lowest <= spectrum) & (spectrum <= highest)).all(axis=1).sum()
        for spectrum in spectra_db.astype(np.float32)
    ]
    return np.asarray(np.greater_equal(minutes, CONSTANT_MINUTES))
