"""A network with its optimizer: gradient steps, predictions, and state to save."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from edge_ssl.arrays import Array
from edge_ssl.frontend import STEP_FRAMES
from edge_ssl.training.backend import keras, tf
from edge_ssl.training.layers import Past, Tensor
from edge_ssl.training.networks import INPUT_SCALE, NETWORKS
from edge_ssl.training.recipe import Recipe

DISTILLATION = 3.0  # the weight of the cosine distance to the teacher's embedding
WEIGHT_DECAY = 0.2
PREDICT_CLIPS = 32


def _optimizer(recipe: Recipe) -> Any:
    if recipe.optimizer == "adam":
        return keras.optimizers.Adam(1e-3)
    ramp = min(50, recipe.steps // 4)
    return keras.optimizers.Muon(
        keras.optimizers.schedules.CosineDecay(
            0.0 if ramp else 0.012, recipe.steps - ramp, warmup_target=0.012, warmup_steps=ramp
        ),
        weight_decay=WEIGHT_DECAY,
        momentum=0.9,
        ns_steps=4,
        exclude_layers=["stem", "head"],
        adam_lr_ratio=0.25,
        adam_weight_decay=0.01,
    )


def as_input(crops: Array) -> Array:
    """Feature units `(n, frames, bands)` to what the network takes."""
    return np.asarray(np.clip(crops, -128, 127)[..., None] * np.float32(INPUT_SCALE), np.float32)


class Learner:
    def __init__(self, recipe: Recipe, classes: int, teacher_width: int = 0) -> None:
        keras.utils.set_random_seed(recipe.seed)
        self.network = NETWORKS[recipe.net](classes)
        self.frames = self.network.window_steps * STEP_FRAMES
        self._layers = [self.network]
        if teacher_width:
            self._layers.append(keras.layers.Dense(teacher_width, name="teacher_head"))
            self._layers[1].build((None, 2 * self.network.width))
        self._trainable = [v for layer in self._layers for v in layer.trainable_variables]
        self._optimizer = _optimizer(recipe)
        self._optimizer.build(self._trainable)
        self._step = tf.function(self._gradient_step, autograph=False)
        self._predict = tf.function(self._windows, autograph=False)

    def _gradient_step(self, x: Tensor, targets: Tensor, embeddings: Tensor) -> Tensor:
        network = self.network
        with tf.GradientTape() as tape:
            pooled = network.pool(network.encode(x, Past(), training=True))
            logits = network.head(network.head_dropout(pooled, training=True))
            loss = -tf.reduce_sum(targets * tf.nn.log_softmax(logits)) + tf.add_n(network.losses)
            for projection in self._layers[1:]:
                cosines = tf.reduce_sum(tf.nn.l2_normalize(projection(pooled), 1) * embeddings, 1)
                loss += DISTILLATION * tf.reduce_mean(1 - cosines)
        self._optimizer.apply(tape.gradient(loss, self._trainable), self._trainable)
        return loss

    def learn(self, batches: Iterable[tuple[Array, Array, Array]]) -> float:
        """One gradient step for each batch. Returns the mean loss."""
        losses = [
            self._step(as_input(crops), targets.astype(np.float32), taught.astype(np.float32))
            for crops, targets, taught in batches
        ]
        return float(np.mean(losses)) if losses else 0.0

    def _windows(self, x: Tensor) -> Tensor:
        network = self.network
        steps = network.encode(x, Past())
        windows = tf.signal.frame(steps, network.window_steps, 1, axis=1)
        return tf.nn.softmax(network.head(network.pool(windows)))

    def predict(self, crops: Array) -> Array:
        """The mean scores of each crop's windows: `(n, frames, bands)` to `(n, classes)`."""
        scores = [np.zeros((0, self.network.head.units), np.float32)]
        for at in range(0, len(crops), PREDICT_CLIPS):
            part = crops[at : at + PREDICT_CLIPS]
            padded = np.resize(part, (PREDICT_CLIPS, *part.shape[1:]))  # one shape, one graph
            scores.append(self._predict(as_input(padded)).numpy()[: len(part)].mean(axis=1))
        return np.concatenate(scores)

    def _variables(self) -> list[Any]:
        return [v for owner in (*self._layers, self._optimizer) for v in owner.variables]

    def state(self) -> list[Array]:
        """Weights, optimizer moments and dropout seeds."""
        return [variable.numpy() for variable in self._variables()]

    def restore(self, state: Iterable[Array]) -> None:
        for variable, value in zip(self._variables(), state, strict=True):
            variable.assign(value)
