"""Thresholds, from the scores of audio that the fit did not see."""

import numpy as np

from edge_ssl.arrays import Array, sigmoid

TAIL = 0.03  # of the trials; rarer ones are too few to count, and are taken to thin out as these do
LOWEST, HIGHEST = 0.1, 0.995
# The bank has no labels, and what scores beyond these odds in it is mostly the class itself. They
# are divided by the root of the chance, which gives 0.7 at the default rate.
SURE_ODDS = 0.04
TRUSTED_COUNT = 3  # with so many negatives beyond it, an estimate counts as much as those odds
KEPT_RIGHT = 0.85  # the share of an exclusive model's right answers that escape `unknown`
HIGHEST_UNKNOWN = 0.7  # so that an easy validation set does not make a model that gives up


def unknown_thresholds(truth: Array, scores: Array) -> Array:
    """The confidence that most right answers reach: each class's own, pulled toward everyone's."""
    classes = scores.shape[1]
    right = scores.argmax(axis=1) == truth
    truth, confidence = truth[right], scores[right].max(axis=1)
    thresholds = np.full(classes, np.quantile(confidence, 1 - KEPT_RIGHT) if right.any() else 0)
    for label in np.unique(truth):
        own = confidence[truth == label]
        trust = len(own) / (len(own) + 10)
        thresholds[label] += trust * (np.quantile(own, 1 - KEPT_RIGHT) - thresholds[label])
    lowest = min(1 / classes + 0.15, HIGHEST_UNKNOWN)  # clear of an undecided network
    return np.array(thresholds.clip(lowest, HIGHEST_UNKNOWN), np.float32)


def threshold_at(logits: Array, chance: float) -> float:
    """The score that this share of the negatives reaches, or more where few of them back it."""
    edge = np.quantile(logits, 1 - max(TAIL, min(chance, 1)))
    # The median excess is not moved by a few true sounds among the negatives.
    halving = np.median(logits[logits >= edge] - edge)
    logit = edge + halving * np.log2(max(TAIL / chance, 1))
    sure, expected = np.log(SURE_ODDS / np.sqrt(min(chance, TAIL))), chance * len(logits)
    logit = sure - max(sure - logit, 0) * expected / (expected + TRUSTED_COUNT)
    return float(sigmoid(np.array(logit)).clip(LOWEST, HIGHEST))
