"""Two Keras layers for 3D images that are fast on any processor. Importing this loads TensorFlow."""

import contextlib
from typing import Any

import keras
import tensorflow as tf
from keras import ops

# With one thread, sums come out the same on any number of cores. This cannot change once in use.
with contextlib.suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)


@keras.saving.register_keras_serializable("bonebook")
class Convolve(keras.layers.Layer):
    """A 3 x 3 x 3 convolution and a ReLU. `stride=2` halves the image along each axis.

    It runs as a 2D convolution over each slice stacked with its neighbours. That is the same
    sum as `Conv3D`, which is many times slower on processors without AVX-512.
    """

    def __init__(self, filters: int, stride: int = 1, **options: Any) -> None:
        super().__init__(**options)
        self.filters, self.stride = filters, stride

    def build(self, shape: tuple[Any, ...]) -> None:
        self.kernel = self.add_weight((3, 3, 3 * shape[-1], self.filters), "he_uniform")
        self.bias = self.add_weight((self.filters,), "zeros")

    def call(self, x: Any) -> Any:
        batch, slices, rows, columns, channels = ops.shape(x)
        ends = (2 - self.stride, self.stride)  # as "same" pads the other two axes
        padded = ops.pad(ops.reshape(x, (batch, slices, -1)), [(0, 0), ends, (0, 0)])
        # Gathering whole slices is ten times as fast as indexing with a step, in training too.
        pile = ops.reshape(padded, (batch * (slices + 2), -1))
        starts = ops.arange(batch)[:, None] * (slices + 2) + ops.arange(0, slices, self.stride)
        shifted = [tf.gather(pile, starts + i) for i in range(3)]
        flat = ops.concatenate([ops.reshape(s, (-1, rows, columns, channels)) for s in shifted], -1)
        y = ops.relu(ops.conv(flat, self.kernel, self.stride, "same") + self.bias)
        return ops.reshape(
            y, (batch, -1, rows // self.stride, columns // self.stride, self.filters)
        )

    def compute_output_shape(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (shape[0], *(size and size // self.stride for size in shape[1:4]), self.filters)


@keras.saving.register_keras_serializable("bonebook")
class Enlarge(keras.layers.Layer):
    """Doubles the image along each axis: every voxel predicts the eight that replace it."""

    def __init__(self, filters: int, **options: Any) -> None:
        super().__init__(**options)
        self.filters = filters

    def build(self, shape: tuple[Any, ...]) -> None:
        self.kernel = self.add_weight((shape[-1], 8 * self.filters), "glorot_uniform")

    def call(self, x: Any) -> Any:
        batch, slices, rows, columns, channels = ops.shape(x)
        eight = ops.matmul(ops.reshape(x, (-1, channels)), self.kernel)
        blocks = ops.reshape(eight, (-1, rows, columns, 2, 2, 2 * self.filters))
        woven = ops.transpose(blocks, (0, 3, 1, 4, 2, 5))
        return ops.reshape(woven, (batch, 2 * slices, 2 * rows, 2 * columns, self.filters))

    def compute_output_shape(self, shape: tuple[Any, ...]) -> tuple[Any, ...]:
        return (shape[0], *(size and 2 * size for size in shape[1:4]), self.filters)
