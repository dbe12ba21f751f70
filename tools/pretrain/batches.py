"""What a student hears of the lessons, and what it is asked to say.

Half of a batch has a second scene over the first. YAMNet loses a sound under speech, so there the
target is the larger of its answers to each, and a student can do better than it. The embedding of
a sound under speech or music is that of the sound alone.
"""

from typing import NamedTuple

import torch
from torch import Tensor

from edge_ssl.frontend.settings import UNITS_PER_DOUBLING
from tools.pretrain.dice import Dice
from tools.pretrain.lessons import EMBEDDING_UNIT, GROUP, STORED_DBFS, Lessons
from tools.pretrain.scenes import FRONT

MIXED_SHARE = 0.5
MASKED_DB = 18  # how far under the other scene's peak a scene stops counting
_ROUNDING_POWER = 2 ** (-124 / UNITS_PER_DOUBLING)  # of int16, in a band of one bin


class Batch(NamedTuple):
    """The mixtures come first."""

    features: Tensor  # (n, frames, bands)
    embeddings: Tensor  # (n, 2, 1024)
    scores: Tensor  # (n, 2, 521)


def record(power: Tensor) -> Tensor:
    """Band powers to features, through any microphone, level and channel."""
    dice, edges = Dice(len(power)), torch.as_tensor(FRONT.band_edges_hz(), dtype=torch.float32)
    hertz, bins = (
        edges[1:-1],
        (edges[2:] - edges[:-2]) * FRONT.window_samples / FRONT.sample_rate / 2,
    )
    narrow = dice.chance(0.12)
    top = torch.where(dice.chance(0.06), dice.uniform(4500, 7800), FRONT.sample_rate)
    top = torch.where(narrow, dice.uniform(3400, 3950), top)
    passed = ((top - hertz) / dice.uniform(10, 70)).sigmoid()
    bottom = dice.chance(0.2) * dice.uniform(40, 300)
    gain = dice.equalizer(hertz, dice.uniform(0, 3)) * dice.gain(-45 - STORED_DBFS, 0)
    power = power * (gain**2 * passed / (1 + (bottom / hertz) ** 4))[:, None]
    # A-law's noise follows the signal, about 37 dB under it. Rounding to int16 adds a fixed one.
    total = power.sum(dim=2, keepdim=True)
    companding = total * (narrow * dice.gain(-50, -30) ** 2 * passed / bins.sum())[:, None]
    noise = (companding + _ROUNDING_POWER * (total > _ROUNDING_POWER * 30)) * bins
    noise *= (torch.randn_like(noise[0]) * (2 * bins) ** -0.5).exp()
    return (UNITS_PER_DOUBLING * (power + noise).log2()).round().clamp(-128, 127)


def peak_db(power: Tensor) -> Tensor:
    """Of each window: `(n, 2, 1)`."""
    return 10 * power.sum(2).view(len(power), 2, -1, 4).mean(3).amax(2, keepdim=True).log10()


def mix(first: Tensor, second: Tensor, *answers: tuple[Tensor, Tensor]) -> tuple[Tensor, ...]:
    """Two scenes' band powers to their sum, and each pair of answers to the one for that sum."""
    second = second * Dice(len(first)).gain(-15, 6)[..., None] ** 2
    lead_db = peak_db(first) - peak_db(second)
    kept = [((MASKED_DB + sign * lead_db) / 3).sigmoid() for sign in (1, -1)]
    return first + second, *(torch.maximum(a * kept[0], b * kept[1]) for a, b in answers)


def draw(pool: Lessons, rows: int) -> Batch:
    dice, scenes = Dice(mixed := round(MIXED_SHARE * rows)), len(pool.features)
    # The second scene is speech 40% of the time, and music 30%.
    place = torch.bucketize(dice.uniform()[:, 0], torch.tensor([0.4, 0.7]))
    over = torch.randint(scenes // GROUP, (mixed,)) * GROUP + place + 3 * (place == 2)
    chosen = torch.cat([torch.randint(scenes, (rows,)), over])
    power = (pool.features[chosen] / UNITS_PER_DOUBLING).exp2()
    embeddings, scores = pool.embeddings[chosen] * EMBEDDING_UNIT, (pool.scores[chosen] / 255) ** 2
    is_bed = chosen % GROUP < 2
    embeddings[:mixed] *= (is_bed[:mixed] <= is_bed[rows:])[:, None, None]
    embeddings[rows:] *= (is_bed[rows:] <= is_bed[:mixed])[:, None, None]
    parts = power, embeddings, scores
    pairs = [(part[:mixed], part[rows:]) for part in parts]
    for part, mixture in zip(parts, mix(*pairs[0], *pairs[1:]), strict=True):
        part[:mixed] = mixture
    return Batch(record(power[:rows]), embeddings[:rows], scores[:rows])
