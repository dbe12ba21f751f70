"""The one building block of the streaming networks: a causal, normalized convolution."""

from typing import Any

from edge_ssl.training.backend import keras, tf

Tensor = Any  # (batch, frames, bands, channels)
L2 = 1e-4
_MOMENTUM, _EPSILON = 0.95, 1e-3


class Past:
    """Gives a convolution the frames before its input. For whole crops, they are zeros."""

    def extend(self, x: Tensor, frames: int, bands: tuple[int, int]) -> Tensor:
        return tf.pad(x, [(0, 0), (frames, 0), bands, (0, 0)]) if frames or any(bands) else x


class CarriedPast(Past):
    """For a stream, they are states. Without `states` it supplies zeros, to find their shapes."""

    def __init__(self, states: list[Tensor] | None = None) -> None:
        self._states = states
        self.next_states: list[Tensor] = []

    def extend(self, x: Tensor, frames: int, bands: tuple[int, int]) -> Tensor:
        if frames:
            if self._states is None:
                x = super().extend(x, frames, (0, 0))
            else:
                x = tf.concat([self._states[len(self.next_states)], x], axis=1)
            self.next_states.append(x[:, x.shape[1] - frames :])
        return super().extend(x, 0, bands)


class Conv(keras.layers.Layer):  # type: ignore[misc]
    """Convolution, batch normalization and ReLU. Sizes and strides are (frames, bands).

    The kernel is kept as a matrix, which is what the Muon optimizer works on. Outside training,
    the normalization is folded into it, as it is in the int8 model.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: tuple[int, int],
        stride: tuple[int, int] = (1, 1),
        name: str | None = None,
    ) -> None:
        super().__init__(name=name)
        self.size, self.stride, self.shape = size, stride, (*size, inputs, outputs)
        self.matrix = self.add_weight(
            (size[0] * size[1] * inputs, outputs), regularizer=keras.regularizers.L2(L2)
        )
        self.gamma, self.beta = (self.add_weight((outputs,), at) for at in ("ones", "zeros"))
        self.mean, self.variance = (
            self.add_weight((outputs,), at, trainable=False) for at in ("zeros", "ones")
        )
        self.macs = 0  # of the latest call
        self.built = True

    def kernel(self) -> Tensor:
        return tf.reshape(self.matrix, self.shape)

    def band_padding(self) -> tuple[int, int]:
        missing = self.size[1] - self.stride[1]
        return missing // 2, missing - missing // 2

    def apply(self, x: Tensor, past: Past, training: bool) -> Tensor:
        x = past.extend(x, self.size[0] - self.stride[0], self.band_padding())
        if training:
            # One fused operation: Keras's layer takes a third of the whole step on a CPU.
            x, mean, variance = tf.compat.v1.nn.fused_batch_norm(
                tf.nn.conv2d(x, self.kernel(), self.stride, "VALID"),
                *(self.gamma, self.beta),
                epsilon=_EPSILON,
            )
            self.mean.assign(_MOMENTUM * self.mean + (1 - _MOMENTUM) * mean)
            self.variance.assign(_MOMENTUM * self.variance + (1 - _MOMENTUM) * variance)
            return tf.nn.relu(x)
        gain = self.gamma * tf.math.rsqrt(self.variance + _EPSILON)
        x = tf.nn.conv2d(x, self.kernel() * gain, self.stride, "VALID")
        self.macs = x.shape[1] * x.shape[2] * self.matrix.shape[0] * self.matrix.shape[1]
        return tf.nn.relu(tf.nn.bias_add(x, self.beta - self.mean * gain))


class ContrastConv(Conv):
    """A first layer that cannot hear level, because each filter sums to zero.

    Half of the filters also sum to zero along time, so they cannot hear a microphone's response.
    """

    def kernel(self) -> Tensor:
        spectral, temporal = tf.split(super().kernel(), 2, axis=-1)
        spectral -= tf.reduce_mean(spectral, axis=(0, 1), keepdims=True)
        temporal -= tf.reduce_mean(temporal, axis=0, keepdims=True)
        return tf.concat([spectral, temporal], axis=-1)

    def band_padding(self) -> tuple[int, int]:
        return 0, 0  # zeros beside the outer bands would give the level away
