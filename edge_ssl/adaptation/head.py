"""Updates of the head, and the guard that judges them on the model's labelled references."""

from collections.abc import Generator

import numpy as np

from edge_ssl.adaptation.memory import Memory
from edge_ssl.arrays import Array, normalized
from edge_ssl.metrics import recalls
from edge_ssl.model import Head, Model

SMOOTHING = 0.1
RIDGE = 0.02  # the pull back toward the head that training made
PSEUDO_WEIGHT, TAUGHT_WEIGHT = 0.2, 6.0  # of a class's windows, beside its references' 1
LOST_ON_AVERAGE, LOST_BY_ONE_CLASS = 0.01, 0.1
STEPS = 24


def with_class(head: Head) -> Head:
    """One more class, which is never the answer until it has been fitted."""
    return Head(
        np.column_stack([head.weights, head.weights.mean(axis=1)]),
        np.append(head.bias, head.bias.mean()),
        np.append(head.thresholds, head.thresholds.min()),
    )


def _class_shares(labels: Array) -> Array:
    _, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return np.asarray(1 / counts[which])


def refit(model: Model, start: Head, heard: Memory, taught: Memory) -> Generator[None, None, Head]:
    """Fit `start` to the references, the pseudo-labels and people's labels, staying close to it.

    Each step is a least-squares one under a bound on the loss's curvature (Böhning 1992), so it
    needs no step size. It yields between steps, so that decisions need not wait.
    """
    known, classes = model.references, len(start.bias)
    parts = ((known, 1.0), (heard, PSEUDO_WEIGHT), (taught, TAUGHT_WEIGHT))
    labels = np.concatenate([part.labels for part, _ in parts])
    weights = np.concatenate([w * _class_shares(part.labels) for part, w in parts]).astype(
        np.float32
    )
    rows = np.concatenate([part.embeddings for part, _ in parts]) * np.float32(model.encoder.scale)
    hot = (1 - SMOOTHING) * (labels[:, None] == np.arange(classes)) + SMOOTHING / classes
    targets = np.where(labels[:, None] < 0, 1 / classes, hot).astype(np.float32)
    # The references ask for what the head already says of them, so alone they change nothing.
    old = len(model.classes)
    targets[: len(known.labels), :old] = model.head.scores(rows[: len(known.labels)])
    targets[: len(known.labels), old:] = 0
    x = np.column_stack([rows, np.ones(len(rows), np.float32)])
    ridge = np.float32(RIDGE * np.mean(rows**2) * rows.shape[1] ** 0.5)
    yield
    curvature = (x.T * (weights / 2)) @ x + ridge * np.eye(x.shape[1], dtype=np.float32)
    yield
    inverse = np.linalg.inv(curvature)
    origin = fitted = ahead = np.vstack([start.weights, start.bias])
    for step in range(STEPS):
        yield
        errors = Head(ahead[:-1], ahead[-1], start.thresholds).scores(rows) - targets
        stepped = ahead - inverse @ (x.T @ (errors * weights[:, None]) + ridge * (ahead - origin))
        fitted, ahead = stepped, stepped + np.float32(step / (step + 3)) * (stepped - fitted)
    return Head(fitted[:-1], fitted[-1], start.thresholds)


def reference_accuracy(model: Model, head: Head) -> Array:
    """Each class's share of references named rightly; last, that of no-class ones left unknown."""
    known, classes = model.references, len(head.bias)
    scores = head.scores(known.embeddings * np.float32(model.encoder.scale))
    best = scores.argmax(axis=1)
    unknown = (known.labels < 0) & (scores.max(axis=1) < head.thresholds[best])
    truth = np.where(known.labels < 0, classes, known.labels)
    return recalls(truth, np.where(unknown, classes, best), classes + 1)


def passes(before: Array, after: Array) -> bool:
    """Whether an update leaves `reference_accuracy` as good as it was."""
    lost = (before - after)[~np.isnan(before)]
    return bool(lost.mean() <= LOST_ON_AVERAGE and lost.max() <= LOST_BY_ONE_CLASS)


def resembles(windows: Array, others: Array, cosine: float) -> Array:
    """Bool `(n,)`: which embeddings are at least this close to one of the others."""
    similarity = normalized(windows.astype(np.float32)) @ normalized(others.astype(np.float32)).T
    return np.asarray(similarity.max(axis=1, initial=0) >= cosine)
