"""Trains a Keras network on patches of CT scans, and applies it to whole scans."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from helpers.imaging.filters import blur

PATCH = (32, 48, 48)
BATCH = 2


@dataclass(frozen=True)
class Segmenter:
    """A trained network as plain values, which can be cached and sent to other processes."""

    architecture: str
    weights: list[NDArray[np.float32]]
    #: The loss at each step of training.
    losses: NDArray[np.float64]

    def probabilities(self, hounsfield: NDArray[Any]) -> NDArray[np.float32]:
        """Each voxel's probability of each class, on the first axis. Sides are multiples of 8."""
        model, forward = _compiled(self.architecture)
        model.set_weights(self.weights)
        scores = np.moveaxis(forward(_scaled(hounsfield)[None]).numpy()[0], -1, 0).copy()
        scores -= scores.max(axis=0)
        odds = np.exp(scores, out=scores)
        return np.divide(odds, odds.sum(axis=0), out=odds)


def architecture(model: Any) -> str:
    """A Keras model's layers as JSON, the same whatever names Keras happened to give them."""
    text = model.to_json()
    for position, name in enumerate([model.name, *(layer.name for layer in model.layers)]):
        text = text.replace(f'"{name}"', f'"layer{position}"')
    config = json.loads(text, object_hook=_without_identity)
    return json.dumps(config, sort_keys=True)


def _without_identity(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entry.items() if key != "shared_object_id"}


def _scaled(hounsfield: NDArray[Any]) -> NDArray[np.float32]:
    return (np.clip(hounsfield, -200, 800).astype(np.float32)[..., None] - 80) / 150


def _built(layers: str) -> Any:
    import keras

    import helpers.imaging.layers  # noqa: F401  (registers them with Keras)

    return keras.models.model_from_json(layers)


@lru_cache(maxsize=1)
def _compiled(layers: str) -> tuple[Any, Callable[..., Any]]:
    import tensorflow as tf

    model = _built(layers)
    return model, tf.function(model, input_signature=[tf.TensorSpec([1, None, None, None, 1])])


def _loss(truth: Any, scores: Any) -> Any:
    """Cross-entropy plus one minus the mean soft Dice, which keeps small classes in view."""
    from keras import ops

    classes = scores.shape[-1]
    scores = ops.transpose(ops.reshape(scores, (-1, classes)))
    wanted = ops.one_hot(ops.reshape(ops.cast(truth, "int32"), (-1,)), classes, axis=0)
    shifted = scores - ops.stop_gradient(ops.max(scores, 0))
    logs = shifted - ops.log(ops.sum(ops.exp(shifted), 0))
    found = ops.exp(logs)
    dice = (2 * ops.sum(found * wanted, 1) + 100) / (ops.sum(found + wanted, 1) + 100)
    return 1 - ops.mean(dice) - classes * ops.mean(wanted * logs)


def _as_scanned(patch: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """Most of the time, as another scanner would show it: noisier, blurred, or in thick slices."""
    if rng.random() < 0.4:
        return patch
    values = patch + rng.uniform(0, 60) * rng.standard_normal(patch.shape, np.float32)
    values = blur(values, rng.uniform(0.2, 1.1) * np.array([rng.uniform(1, 1.6), 1, 1]))
    taken = np.arange(-rng.uniform(0, 3), len(values) + 4, rng.uniform(1, 3.6))
    slices = values[np.clip(np.rint(taken), 0, len(values) - 1).astype(int)]
    place = np.interp(np.arange(len(values)), np.rint(taken), np.arange(len(taken)))
    below, share = place.astype(int), (place % 1)[:, None, None]
    values = slices[below] * (1 - share) + slices[np.minimum(below + 1, len(slices) - 1)] * share
    grain = blur(rng.standard_normal(patch.shape, np.float32), rng.uniform(0.1, 1))
    return values + rng.uniform(0, 32) / grain.std() * grain


def _batches(
    examples: Sequence[tuple[NDArray[Any], NDArray[Any]]], rng: np.random.Generator
) -> Iterator[tuple[NDArray[Any], NDArray[Any]]]:
    """Random patches, half of them mirrored. Most lie near bone, and their edges teach it the ends of a scan."""
    size = np.array(PATCH)
    bones = [np.argwhere(truth[::4, ::4, ::4]) * 4 for _, truth in examples]
    while True:
        images, classes = [], []
        for pick in rng.integers(len(examples), size=BATCH):
            image, truth = examples[pick]
            near = rng.choice(bones[pick]) + rng.normal(0, 6, 3).astype(int)
            centre = near if rng.random() < 0.8 else rng.integers(image.shape)
            corner = np.clip(centre - size // 2, 0, image.shape - size)
            box, side = tuple(map(slice, corner, corner + size, strict=True)), rng.choice([-1, 1])
            images.append(_scaled(_as_scanned(image[box], rng))[:, :, ::side])
            classes.append(truth[box][:, :, ::side])
        yield np.stack(images), np.stack(classes)


def train(
    layers: str, examples: Sequence[tuple[NDArray[Any], NDArray[Any]]], steps: int, seed: int
) -> Segmenter:
    """Fit an `architecture` to pairs of a scan in HU and its voxels' classes, with Adam."""
    import keras

    keras.utils.set_random_seed(seed)
    model = _built(layers)
    warm = max(1, steps // 10)
    rate = keras.optimizers.schedules.CosineDecay(
        1e-4, steps - warm, warmup_target=5e-3, warmup_steps=warm
    )
    optimizer = keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=1.0)
    model.compile(optimizer, _loss, jit_compile=False)
    batches, losses = _batches(examples, np.random.default_rng(seed)), []
    for _ in range(steps):
        model.reset_metrics()
        losses.append(float(model.train_on_batch(*next(batches))))
    return Segmenter(layers, model.get_weights(), np.array(losses))
