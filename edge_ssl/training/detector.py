"""A head with a score for each class, fitted to mixtures once self-training has ended."""

from typing import Any

import numpy as np

from edge_ssl.arrays import Array, sigmoid
from edge_ssl.features.probe import fit_detectors
from edge_ssl.model import Head
from edge_ssl.model.pretrained import Pretrained
from edge_ssl.training.other_sounds import FOLDS
from edge_ssl.training.thresholds import threshold_at
from edge_ssl.training.trials import Trials

POSITIVE_SHARE = 0.015  # of a class's loss
LONE_POSITIVE_SHARE = 0.022  # of an only class's, whose scores no contest lifts
L2 = 6e-5
CONTEST_WEIGHT = 1.0  # of the loss that ranks the classes of whole clips
DIMENSIONS, WHITENING = 160, 0.35
NAMED_CHANCE = 0.005  # that another sound passes a class's `unknown` threshold
CURVE_RATES = (0.1, 0.3, 1, 3, 10, 30, 100)  # false events an hour
_AT_ONCE = 2000  # rows, as floats


def _basis(rows: Array, pretrained: Pretrained | None) -> Array:
    """The centred rows' main components, scaled part of the way to equal variance.

    Few examples go furthest in the directions that pretraining has used to name mixed sounds.
    """
    directions = pretrained.weights["scores/kernel"] if pretrained else np.eye(rows.shape[1])
    rows = rows @ directions
    variances, axes = np.linalg.eigh((rows.T @ rows).astype(float) / len(rows))
    variances, axes = variances[-DIMENSIONS:], axes[:, -DIMENSIONS:]
    scales = (variances + 1e-4 * variances[-1]) ** -WHITENING
    return np.asarray(directions @ axes * scales / np.sqrt(variances @ scales**2), np.float32)


class Detector:
    """Fitted once to everything, and once without each fold, which then tests it.

    `clips` are whole clips' pooled windows, in the trials' units. Their `targets`, with each row's
    weight folded in, teach which class is the likeliest.
    """

    def __init__(
        self,
        trials: Trials,
        clips: Array,
        targets: Array,
        clip_folds: Array,
        pretrained: Pretrained | None,
    ) -> None:
        self._trials, sample = trials, trials.pooled[:: len(trials.pooled) // (2 * _AT_ONCE) + 1]
        self._centre = sample.mean(axis=0, dtype=np.float32)
        self._basis = _basis(sample - self._centre, pretrained)
        self._rows, self._clips = self._project(trials.pooled), self._project(clips)
        self._absent, self._targets = trials.absent, targets
        if trials.guessed.any():
            # An unlabelled clip may hold a class that self-training missed under another sound.
            first = self._fit(~trials.guessed, clip_folds >= 0)
            heard = (self._logits(first) > 0) & (trials.present < 0.5)
            self._absent = trials.absent * ~(heard & trials.guessed[:, None])
        self._held_logits = np.zeros_like(trials.present)
        for fold in range(1, FOLDS):
            own = trials.folds == fold
            self._held_logits[own] = self._logits(self._fit(~own, clip_folds != fold))[own]
        self._probe = self._fit(trials.folds >= 0, clip_folds >= 0)

    def _project(self, pooled: Array) -> Array:
        parts = np.array_split(pooled, len(pooled) // _AT_ONCE + 1)
        return np.concatenate([(part - self._centre) @ self._basis for part in parts])

    def _logits(self, probe: Array) -> Array:
        return np.asarray(self._rows @ probe[:-1] + probe[-1])

    def _fit(self, rows: Array, clips: Array) -> Array:
        positive = POSITIVE_SHARE if self._absent.shape[1] > 1 else LONE_POSITIVE_SHARE
        present, absent = (
            share * answers[rows] / np.maximum(answers[rows].sum(axis=0), 1)
            for answers, share in ((self._trials.present, positive), (self._absent, 1 - positive))
        )
        contest = self._clips[clips], CONTEST_WEIGHT * self._targets[clips]
        return fit_detectors(self._rows[rows], present, absent, *contest, L2)

    def _tested(self, answers: Array, label: int) -> Array:
        """Bool `(trials,)`: those that are known to have this answer, and that a fit left out."""
        return np.asarray(self._trials.held & ~self._trials.guessed & (answers[:, label] == 1))

    def _thresholds(self, chance: float) -> Array:
        absent = self._trials.absent
        negatives = (self._held_logits[self._tested(absent, n), n] for n in range(absent.shape[1]))
        return np.array([threshold_at(logits, chance) for logits in negatives], np.float32)

    def head(self, scale: float, false_chance: float) -> Head:
        """For an encoder of this scale. One trial in `1 / false_chance` starts a false event."""
        weights = self._basis @ self._probe[:-1]
        events = self._thresholds(false_chance)
        named = np.minimum(self._thresholds(NAMED_CHANCE), events)
        bias = self._probe[-1] - self._centre @ weights
        return Head(weights / np.float32(scale), bias, named, events, exclusive=False)

    def curves(self, trial_hours: float, false_per_hour: float) -> list[dict[str, Any]]:
        """For each class, its held-out recordings, and `[threshold, recall, false an hour]`.

        The rate is the one that the threshold was set for, unless the trials gave more.
        """
        trials, curves, rates = self._trials, [], sorted({*CURVE_RATES, false_per_hour})
        thresholds = np.array([self._thresholds(rate * trial_hours) for rate in rates])
        for label, own in enumerate(thresholds.T):
            tested, absent = (self._tested(one, label) for one in (trials.present, trials.absent))
            passed = sigmoid(self._held_logits[:, label, None]) > own
            recalls = passed[tested].mean(axis=0).tolist() if tested.any() else [None] * len(own)
            false = np.maximum(rates, passed[absent].mean(axis=0) / trial_hours)
            curve = [*map(list, zip(own.tolist(), recalls, false.tolist(), strict=True))]
            curves.append({"examples": len(set(trials.recordings[tested])), "curve": curve})
        return curves
