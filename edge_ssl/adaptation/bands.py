"""The microphone's response and level, estimated class by class, and judged before use.

Matching the stream's mean spectrum to training's would mistake another mix of sounds for another
microphone. A microphone colours every class alike, so only what several classes share is taken.
"""

import numpy as np

from edge_ssl.adaptation.memory import Memory
from edge_ssl.arrays import Array
from edge_ssl.model import References

LIMIT_DB = 60.0  # the most that a band is ever moved
FEWEST_CLASSES, FEWEST_WINDOWS = 3, 3
# The colouring that chance alone gives, beyond its standard error, by the sounds' familiarity.
CHANCE_DB = {0.35: 7.0, 0.6: 2.0}
PACE = 0.5  # of the way to each new estimate, so that no one spell of sounds decides
_SMOOTHING_BANDS = 1.0


def class_gaps(heard: Memory, references: References) -> tuple[Array, Array]:
    """For each class heard often enough: training's spectrum minus ours, and its variance."""
    counts = np.bincount(heard.labels, minlength=len(references.band_means_db))
    classes = np.flatnonzero(counts[: len(references.band_means_db)] >= FEWEST_WINDOWS)
    means = [
        heard.spectra_db[heard.labels == label].mean(axis=0, dtype=np.float32) for label in classes
    ]
    gaps = references.band_means_db[classes] - np.reshape(
        means, (len(classes), heard.spectra_db.shape[1])
    )
    # Many windows may come from one source, so a class never counts as more than a few.
    return gaps, (references.band_spreads_db[classes] ** 2 + 9) / np.minimum(
        counts[classes, None] / 3, 4
    )


def fit(gaps: Array, variances: Array, chance_db: float) -> Array:
    """The smooth curve that the classes share, shrunk to flat where it could be chance."""
    level = np.median(gaps.mean(axis=1))
    shapes = gaps - gaps.mean(axis=1, keepdims=True)
    band = np.arange(gaps.shape[1])
    blur = np.exp(-0.5 * (np.subtract.outer(band, band) / _SMOOTHING_BANDS) ** 2)
    shape = blur @ np.average(shapes, axis=0, weights=1 / variances) / blur.sum(axis=1)
    chance = np.mean(1 / (1 / variances).sum(axis=0)) + chance_db**2
    shape *= max(1 - (chance / max(np.mean(shape**2), 1e-9)) ** 2, 0)
    level *= max(1 - np.var(gaps.mean(axis=1)) / max(level**2, 1e-9), 0)
    return np.asarray(np.clip(level + shape, -LIMIT_DB, LIMIT_DB))


def _misfit(gap: Array, variance: Array) -> float:
    """Sources vary in level far more than in shape, so level counts for little."""
    return float(np.mean((gap - gap.mean()) ** 2 / variance) + (gap.mean() / 15) ** 2)


def propose(heard: Memory, references: References) -> tuple[Array, bool] | None:
    """Offsets, and whether they pass; None without enough evidence.

    Each class in turn judges a curve that was fitted to the others alone, against no correction.
    """
    gaps, variances = class_gaps(heard, references)
    if len(gaps) < min(FEWEST_CLASSES, len(references.band_means_db)):
        return None
    familiarity = heard.familiarity(references).mean()
    chance_db = float(np.interp(familiarity, list(CHANCE_DB), list(CHANCE_DB.values())))
    gains = []
    for own, (gap, variance) in enumerate(zip(gaps, variances, strict=True)):
        others = fit(np.delete(gaps, own, axis=0), np.delete(variances, own, axis=0), chance_db)
        gains.append(_misfit(gap, variance) - _misfit(gap - others, variance))
    return fit(gaps, variances, chance_db), bool(np.mean(gains) > 0 and np.median(gains) > 0)
