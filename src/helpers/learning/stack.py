"""Networks of one design as slices of one Keras model.

The axes are members, then inputs or units, and last the rows.
"""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

Layers = list[dict[str, Any]]
PENALTIES = ("kernel_regularizer", "bias_regularizer")


def design(layers: Layers) -> str:
    """What the members of a stack must share: everything but their penalties."""
    return json.dumps([layer["config"] | dict.fromkeys(PENALTIES) for layer in layers])


def _strengths(denses: list[dict[str, Any]], penalty: str, kind: str) -> np.ndarray:
    return np.array([(d[penalty] or {"config": {}})["config"].get(kind, 0) for d in denses], "f4")


def stacked(members: list[Layers], starts: list[np.ndarray]) -> Any:
    """The `Dense` and `Dropout` layers of the members' blueprints, ending in logits."""
    import keras
    import tensorflow as tf

    def regularizer(denses: list[dict[str, Any]], penalty: str) -> Callable[[Any], Any] | None:
        l1, l2 = (_strengths(denses, penalty, kind) for kind in ("l1", "l2"))
        terms = [(by, size) for by, size in ((l1, tf.abs), (l2, tf.square)) if by.any()]

        def total(weights: Any) -> Any:
            flat = tf.reshape(weights, (len(denses), -1))
            return tf.add_n([tf.reduce_sum(by[:, None] * size(flat)) for by, size in terms])

        return total if terms else None

    class StackedDense(keras.layers.Layer):
        """A `Dense` layer for each member, from their configs and the starting weights."""

        def __init__(self, denses: list[dict[str, Any]], activation: Any, *own: np.ndarray) -> None:
            super().__init__()
            self.activation = keras.activations.get(activation)
            self.kernel, self.bias = (
                self.add_weight(
                    start.shape,
                    keras.initializers.Constant(start),
                    regularizer=regularizer(denses, penalty),
                )
                for penalty, start in zip(PENALTIES, own, strict=True)
            )

        def call(self, x: Any) -> Any:
            sums = tf.matmul(self.kernel.value, x, transpose_a=True)
            return self.activation(sums + self.bias[..., None])

    model, parts = keras.Sequential(), iter(starts)
    for position, layer in enumerate(members[0]):
        configs = [member[position]["config"] for member in members]
        if layer["class_name"] == "Dropout":
            model.add(keras.layers.Dropout(configs[0]["rate"], seed=position))
        else:
            activation = None if layer is members[0][-1] else configs[0]["activation"]
            model.add(StackedDense(configs, activation, next(parts), next(parts)))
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
