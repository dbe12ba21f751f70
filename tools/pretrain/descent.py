"""Gradient steps on a student: Muon for its inner matrices, and AdamW for the rest."""

import torch
from torch import Tensor

from tools.pretrain.student import Student

WARM_UP_STEPS = 100


class Descent:
    """The learning rates rise at first and then fall to nothing at the last step."""

    def __init__(self, student: Student, steps: int) -> None:
        matrices = list(student.matrices)[1:]
        others = [p for p in student.parameters() if not any(p is matrix for matrix in matrices)]
        self._optimizers = [
            torch.optim.Muon(matrices, 0.012, weight_decay=min(0.03, 400 / steps)),
            torch.optim.AdamW(others, 0.002, (0.9, 0.99), weight_decay=0.01, fused=True),
        ]
        self._steps, self._taken = steps, 0

    def step(self, loss: Tensor) -> None:
        loss.backward()
        self._taken += 1
        rate = min(self._taken / WARM_UP_STEPS, 1 - self._taken / self._steps)
        for optimizer in self._optimizers:
            optimizer.param_groups[0]["lr"] = optimizer.defaults["lr"] * rate
            optimizer.step()
            optimizer.zero_grad()
