"""Distil YAMNet into the encoders, which all learn from the same batches."""

import math
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edge_ssl.training.architectures import ARCHITECTURES
from tools.pretrain import batches
from tools.pretrain.descent import Descent
from tools.pretrain.dice import seed_with
from tools.pretrain.lessons import EMBEDDING_UNIT, SHARD_SCENES, Course, Lessons
from tools.pretrain.student import Student
from tools.pretrain.teacher import CLASSES

DIMENSIONS = 256  # the main components of the teacher's embedding
HEADS = {"embedding": DIMENSIONS, "foreground": DIMENSIONS, "scores": CLASSES}
LOSS_WEIGHTS = {"embedding": 1, "contrast": 0.1, "length": 0.03, "foreground": 0.7, "scores": 0.08}
POOL_SHARDS, DRAWS_PER_SHARD = 48, 4096  # after so many draws, a fresh shard replaces the oldest
REPORT_STEPS = 250


class Target:
    """The teacher's embedding, standardized, reduced to its main components, and of unit length."""

    def __init__(self, embeddings: Tensor) -> None:
        self._mean, spread = embeddings.mean(0), embeddings.std(0)
        scale = 1 / (spread + 0.1 * spread.mean())
        rows = functional.normalize((embeddings - self._mean) * scale)
        components = torch.linalg.eigh(rows.T @ rows).eigenvectors.flip(1)[:, :DIMENSIONS]
        self._matrix = scale[:, None] * components

    def __call__(self, embeddings: Tensor) -> Tensor:
        return functional.normalize((embeddings - self._mean) @ self._matrix, dim=-1)


def losses(said: dict[str, Tensor], target: Tensor, scores: Tensor) -> dict[str, Tensor]:
    mixed = round(batches.MIXED_SHARE * len(target))
    embedding = functional.normalize(said["embedding"][mixed:], dim=-1)
    likeness = torch.einsum("awd,bwd->wab", embedding, target[mixed:])
    cross_entropy = functional.binary_cross_entropy_with_logits(said["scores"], scores)
    return {
        "embedding": 1 - likeness.diagonal(0, 1, 2).mean(),
        "contrast": -(15 * likeness).log_softmax(2).diagonal(0, 1, 2).mean(),
        # A linear head cannot normalize, so embeddings should be of one length already.
        "length": (said["embedding"].square().mean(-1) + 1e-8).log().square().mean(),
        "foreground": 1 - functional.cosine_similarity(said["foreground"], target, dim=-1).mean(),
        "scores": cross_entropy * scores.shape[-1],
    }


def _batches(course: Course, pool: Lessons, rows: int, seed: int) -> Iterator[batches.Batch]:
    for number in count(POOL_SHARDS):
        for whole, fresh in zip(pool, course.shard(number), strict=True):
            whole[number % POOL_SHARDS * SHARD_SCENES :][:SHARD_SCENES] = fresh
        seed_with(seed, 2, number)
        yield from (batches.draw(pool, rows) for _ in range(math.ceil(DRAWS_PER_SHARD / rows)))


def distil(course: Course, steps: int, rows: int, seed: int, work: Path) -> None:
    """Write each architecture's named weights into `work`."""
    pool = Lessons.joined(map(course.shard, range(POOL_SHARDS)))
    target = Target(pool.embeddings.flatten(0, 1) * EMBEDDING_UNIT)
    seed_with(seed)
    students = {name: Student(layers, HEADS) for name, layers in ARCHITECTURES.items()}
    for student in students.values():
        torch.nn.init.constant_(student.heads["scores"].bias, -6)
    descents = {name: Descent(student, steps) for name, student in students.items()}
    started, totals = time.perf_counter(), dict.fromkeys(students, 0)
    for step, batch in enumerate(islice(_batches(course, pool, rows, seed), steps), 1):
        wanted = target(batch.embeddings), batch.scores
        for name, student in students.items():
            parts = losses(student(batch.features), *wanted)
            descents[name].step(sum(LOSS_WEIGHTS[key] * part for key, part in parts.items()))
            totals[name] += torch.stack(list(parts.values())).detach() / REPORT_STEPS
        if step % REPORT_STEPS == 0:
            for name, means in totals.items():
                figures = (f"{key} {x:.4f}" for key, x in zip(parts, means, strict=True))
                print(name, step, f"{time.perf_counter() - started:.0f} s", *figures, flush=True)
            totals = dict.fromkeys(students, 0)
    for name, student in students.items():
        np.savez(work / f"{name}.npz", **student.named_arrays())
