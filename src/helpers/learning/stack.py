"""Networks of one design as slices of one Keras model.

The axes are members, then inputs or units, and last the rows.
"""

from collections.abc import Callable
from typing import Any

import numpy as np


def stacked(layers: list[dict[str, Any]], starts: list[np.ndarray]) -> Any:
    """The `Dense` and `Dropout` layers of a blueprint, ending in logits."""
    import keras
    import tensorflow as tf

    class StackedDense(keras.layers.Layer):
        """A `Dense` layer for each member, from that layer's config and the starting weights."""

        def __init__(self, dense: dict[str, Any], kernel: np.ndarray, bias: np.ndarray) -> None:
            super().__init__()
            self.activation = keras.activations.get(dense["activation"])
            self.kernel, self.bias = (
                self.add_weight(
                    start.shape,
                    keras.initializers.Constant(start),
                    regularizer=keras.regularizers.get(dense[f"{part}_regularizer"]),
                )
                for part, start in (("kernel", kernel), ("bias", bias))
            )

        def call(self, x: Any) -> Any:
            sums = tf.matmul(self.kernel.value, x, transpose_a=True)
            return self.activation(sums + self.bias[..., None])

    model, parts = keras.Sequential(), iter(starts)
    for position, layer in enumerate(layers):
        config = layer["config"] | ({"activation": None} if layer is layers[-1] else {})
        model.add(
            keras.layers.Dropout(config["rate"], seed=position)
            if layer["class_name"] == "Dropout"
            else StackedDense(config, next(parts), next(parts))
        )
    return model


def stepper(
    model: Any, optimizer: Any, x: np.ndarray, cases: np.ndarray, weight: np.ndarray
) -> Callable[[], None]:
    """One step of training on all rows. `fit` would take longer to prepare than most stacks run."""
    import tensorflow as tf

    model.build(x.shape)
    weights = model.trainable_weights
    optimizer.build(weights)

    @tf.function(autograph=False)
    def step(x: Any, cases: Any, weight: Any) -> None:
        with tf.GradientTape() as tape:
            logit = model(x, training=True)
            # The members' losses are summed, so that each has its own gradient.
            loss = tf.reduce_sum(weight * tf.nn.softplus(logit) - cases * logit) + sum(model.losses)
        optimizer.apply(tape.gradient(loss, weights))

    rows = [tf.constant(each) for each in (x, cases, weight)]
    concrete = step.get_concrete_function(*rows)
    return lambda: concrete(*rows)
