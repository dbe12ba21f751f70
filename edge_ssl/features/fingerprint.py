"""A short vector for each clip, close for clips of one source. It needs no labels.

Statistics of the frames are projected onto the directions that vary between clips, but not
between the two halves of one clip.
"""

from collections.abc import Iterable
from functools import cache

import numpy as np
import scipy.fft
import scipy.linalg

from edge_ssl.arrays import Array, normalized

DIMENSIONS = 60
_CEPSTRA = 24
_SHORTEST = 12  # frames; more than the longest lag
_SHRINKAGE = 0.1


@cache
def _cosines(bands: int) -> Array:
    return np.array(scipy.fft.dct(np.eye(bands), norm="ortho")[:, :_CEPSTRA], np.float32)


def _mean(rows: Array) -> Array:
    """Over time. As a product, it is several times faster than `mean` on such small arrays."""
    return np.asarray(np.full(len(rows), 1 / len(rows), np.float32) @ rows)


def _spread(series: Array) -> Array:
    return np.asarray(10 * np.log1p(np.sqrt(_mean(np.square(series - _mean(series))))))


def _change(series: Array, lag: int) -> Array:
    return np.asarray(20 * np.log1p(_mean(np.abs(series[lag:] - series[:-lag]))))


def statistics(frames: Array) -> Array:
    """The spectrum when loud, quiet and on average, and how fast it changes; all in like units."""
    count = max(len(frames), _SHORTEST)
    frames = frames[np.arange(count) % len(frames)].astype(np.float32)
    by_level = frames[np.argsort(_mean(frames.T))]
    cepstra = frames @ _cosines(frames.shape[1])
    return np.concatenate(
        [
            _mean(frames),
            _mean(by_level[: count // 4]),
            _mean(by_level[-(count // 4) :]),
            *np.sort(frames, axis=0)[[count // 10, count * 9 // 10]],
            _spread(frames),
            _spread(cepstra),
            *(_change(frames, lag) for lag in (1, 4)),
            *(_change(cepstra, lag) for lag in (1, 2, 4, 8)),
        ]
    )


def _whole_and_drift(frames: Array) -> tuple[Array, Array]:
    frames = frames[min(1, len(frames) - 1) :]  # the first frame is half padding
    middle = len(frames) // 2
    return statistics(frames), statistics(frames[: middle + 1]) - statistics(frames[middle:])


def fingerprints(clips: Iterable[Array]) -> Array:
    """Each clip's int8 frames to unit rows, float32 `(n, DIMENSIONS)`."""
    whole, drift = map(np.stack, zip(*map(_whole_and_drift, clips), strict=True))
    whole -= whole.mean(axis=0)
    drift = normalized(drift)
    width = whole.shape[1]
    # With few clips the drift's covariance is mostly chance, so it is trusted less.
    ridge = max(_SHRINKAGE, 0.3 * width / len(whole)) / width
    within = (drift.T @ drift).astype(float) / len(drift) + ridge * np.eye(width)
    _, directions = scipy.linalg.eigh(
        (whole.T @ whole).astype(float), within, subset_by_index=(width - DIMENSIONS, width - 1)
    )
    return normalized(whole @ directions).astype(np.float32)
