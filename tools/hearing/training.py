"""Teach every layer of the compact encoder the scenes."""

import numpy as np
import torch
from joblib import Parallel, delayed
from torch.nn.functional import cross_entropy

from edge_ssl.frontend import log_mel
from edge_ssl.model.pretrained import read_pretrained
from edge_ssl.progress import progress
from edge_ssl.training.architectures import ARCHITECTURES
from tools.hearing.mixer import SCENES, TrainingMixer
from tools.hearing.recordings import Recordings
from tools.pretrain.descent import Descent
from tools.pretrain.scenes import FRONT, RATE, SAMPLES
from tools.pretrain.student import Student

NET, CLASSES = "compact", tuple(sorted(SCENES))
TURNS = (*SCENES, "speech_in_noise")  # which borders on two others
SHARDS, SHARD_SCENES = 100, 1000
STEPS, ROWS, SMOOTHING = 7000, 128, 0.05


def _shard(recordings: Recordings, number: int) -> np.ndarray:
    mixer = TrainingMixer(recordings, np.random.default_rng(number))
    sounds = (mixer.scene(name, SAMPLES / RATE) for name in np.resize(TURNS, SHARD_SCENES))
    return np.array([log_mel(sound, FRONT)[1:] for sound in sounds])


def mix(recordings: Recordings) -> np.ndarray:
    """Features `(n, frames, bands)`, of the scenes in `TURNS` over and over."""
    return np.concatenate(Parallel(-1)(delayed(_shard)(recordings, n) for n in range(SHARDS)))


def fine_tune(features: np.ndarray) -> dict[str, np.ndarray]:
    """The named weights, with a head `scenes` that gives the logits of `CLASSES`."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    student = Student(ARCHITECTURES[NET], {"scenes": len(CLASSES)})
    student.take(read_pretrained(NET).weights)
    descent, labels = Descent(student, STEPS), torch.tensor([*map(CLASSES.index, TURNS)])
    for _ in progress(range(STEPS), "Fine-tuning", STEPS):
        chosen = torch.randint(len(features), (ROWS,))
        logits = student(torch.as_tensor(features)[chosen].float())["scenes"].transpose(1, 2)
        truth = labels[chosen % len(TURNS), None].expand(-1, logits.shape[2])
        descent.step(cross_entropy(logits, truth, label_smoothing=SMOOTHING))
    return student.named_arrays()
