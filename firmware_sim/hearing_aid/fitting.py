"""NAL-R: a gain for each frequency from an audiogram (Byrne and Dillon 1986)."""

import re

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.errors import EdgeSSLError

HERTZ = np.array([250, 500, 1000, 2000, 4000, 6000])
_CORRECTION_DB = np.array([-17, -8, 1, -1, -2, -2])


def parse_audiogram(text: str) -> Array:
    """Six losses in dB HL, one for each of `HERTZ`."""
    values = re.split(r"[,;\s]+", text.strip())
    if len(values) != len(HERTZ):
        raise EdgeSSLError(
            f"The audiogram has {len(values)} values. Give six losses in dB HL, at 250, 500, 1000, "
            "2000, 4000 and 6000 Hz, such as 20,25,30,40,50,55."
        )
    for hertz, value in zip(HERTZ, values, strict=True):
        if not (re.fullmatch(r"-?\d+(\.\d*)?", value) and -10 <= float(value) <= 120):
            raise EdgeSSLError(f"The audiogram at {hertz} Hz is {value!r}. Give -10 to 120 dB HL.")
    return np.array(values, float)


def nal_r_db(losses: Array) -> Array:
    total = losses[1:4].sum()
    shared = 0.05 * total if total <= 180 else 9 + 0.116 * (total - 180)
    return np.asarray(np.maximum(shared + 0.31 * losses + _CORRECTION_DB, 0))
