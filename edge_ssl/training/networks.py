"""The two streaming networks. Each turns 16 frames into one embedding."""

from edge_ssl.training.backend import keras, tf
from edge_ssl.training.layers import ContrastConv, Conv, Past, Tensor

INPUT_SCALE = 1 / 32  # from feature units to the network's input


class Network(keras.Model):  # type: ignore[misc]
    """An encoder, and a linear head on the means and maxima of a window's embeddings."""

    window_steps: int
    width: int

    def __init__(self, classes: int, head_dropout: float) -> None:
        super().__init__()
        self.head_dropout = keras.layers.Dropout(head_dropout)
        self.head = keras.layers.Dense(classes, name="head")
        self.head.build((None, 2 * self.width))
        self.built = True

    def encode(self, x: Tensor, past: Past, training: bool = False) -> Tensor:
        """`(batch, frames, bands, 1)` to `(batch, steps, width)`."""
        raise NotImplementedError

    def pool(self, embeddings: Tensor) -> Tensor:
        """`(..., steps, width)` to `(..., 2 * width)`."""
        return tf.concat([tf.reduce_mean(embeddings, -2), tf.reduce_max(embeddings, -2)], -1)

    def head_weights(self) -> Tensor:
        return self.head.kernel

    def convolutions(self) -> list[Conv]:
        return [layer for layer in self.layers if isinstance(layer, Conv)]


class Compact(Network):
    """Strided convolutions, then a mean over bands, so that a sound may move in pitch."""

    window_steps, width = 6, 192

    def __init__(self, classes: int) -> None:
        super().__init__(classes, head_dropout=0.3)
        self.early = [
            ContrastConv(1, 16, (4, 4), (2, 2), name="stem"),
            Conv(16, 32, (3, 3), (2, 2)),
        ]
        self.late = [
            Conv(32, 48, (3, 3), (2, 2)),
            Conv(48, 64, (3, 3), (2, 2)),
            Conv(64, 64, (3, 3)),
        ]
        self.dropout = keras.layers.SpatialDropout2D(0.05)
        self.projection = Conv(64, self.width, (1, 1))

    def encode(self, x: Tensor, past: Past, training: bool = False) -> Tensor:
        for conv in self.early:
            x = conv.apply(x, past, training)
        for conv in self.late:
            x = self.dropout(conv.apply(x, past, training), training=training)
        x = self.projection.apply(x, past, training)
        return tf.nn.avg_pool2d(x, (1, x.shape[2]), 1, "VALID")[:, :, 0]


class Paper(Network):
    """The PAD/EAD paper's network, with causal time convolutions and batch normalization."""

    window_steps, width = 3, 128

    def __init__(self, classes: int) -> None:
        super().__init__(classes, head_dropout=0.0)
        self.blocks = [
            [
                Conv(inputs, width, (1, 4)),
                Conv(inputs, width, (4, 1)),
                Conv(2 * width, width, (1, 1)),
            ]
            for inputs, width in ((1, 24), (24, 32), (32, 64), (64, 128))
        ]
        self.dropout = keras.layers.SpatialDropout2D(0.1)

    def encode(self, x: Tensor, past: Past, training: bool = False) -> Tensor:
        for spectral, temporal, mix in self.blocks:
            both = [conv.apply(x, past, training) for conv in (spectral, temporal)]
            x = mix.apply(tf.concat(both, axis=-1), past, training)
            x = self.dropout(tf.nn.max_pool2d(x, 2, 2, "VALID"), training=training)
        return tf.nn.max_pool2d(x, (1, x.shape[2]), 1, "VALID")[:, :, 0]

    def pool(self, embeddings: Tensor) -> Tensor:
        """Global max-pooling alone."""
        maxima = tf.reduce_max(embeddings, -2)
        return tf.concat([tf.zeros_like(maxima), maxima], -1)

    def head_weights(self) -> Tensor:
        return tf.pad(self.head.kernel[self.width :], [(self.width, 0), (0, 0)])


NETWORKS = {"compact": Compact, "paper": Paper}
