"""Trains many small Keras networks at once, as slices of one stacked model.

A Keras fit of a small network is nearly all overhead. Stacked members share that overhead and
nothing else: each has its own rows, scaling, weights and loss, and ends as it would alone.
"""

from __future__ import annotations  # else reading a signature needs the imports that are put off

import copy
import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from helpers.arrays import Floats
from helpers.cache import cached
from helpers.errors import EstimationError, InputError
from helpers.learning.stack import PENALTIES, design, stacked, stepper
from helpers.parallel import starmap

if TYPE_CHECKING:
    import keras

# TensorFlow reads these when it first computes. With one thread, sums keep their order.
for _pool in ("INTRAOP", "INTEROP"):
    os.environ.setdefault(f"TF_NUM_{_pool}_THREADS", "1")

Config = dict[str, Any]
#: Weights are kept this many times during training, for learning curves.
CHECKPOINTS = 10
#: Members times rows times units in one stack, so that it stays in the processor's cache.
MOST_ACTIVATIONS = 2_000_000


def blueprint(model: keras.Sequential) -> Config:
    """A network's config, with fixed names in place of those that Keras numbers as it goes.

    The network is a `Normalization` layer and then `Dense` and `Dropout` layers, the last a single
    sigmoid.
    """
    config = copy.deepcopy(model.get_config()) | {"name": "network"}
    for position, layer in enumerate(config["layers"]):
        layer["config"]["name"] = f"layer_{position}"
        layer["config"].pop("dtype", None)
    config.pop("dtype", None)
    kinds = [layer["class_name"] for layer in config["layers"] if layer["class_name"] != "Dropout"]
    dense = _dense(config)
    extras = ("activity_regularizer", "kernel_constraint", "bias_constraint")
    penalties = {layer[name]["class_name"] for layer in dense for name in PENALTIES if layer[name]}
    if (
        kinds != ["InputLayer", "Normalization", *["Dense"] * max(len(dense), 1)]
        or "Dropout" in (config["layers"][k]["class_name"] for k in (1, -1))
        or (dense[-1]["units"], dense[-1]["activation"]) != (1, "sigmoid")
        or any(layer["activation"] in ("softmax", "log_softmax") for layer in dense)
        or any(layer.get(extra) or not layer["use_bias"] for layer in dense for extra in extras)
        or penalties - {"L1", "L2", "L1L2"}
    ):
        raise InputError(
            "A stacked network is Input, Normalization, and Dense or Dropout layers, ending in one sigmoid "
            "unit. The layers may set units, an activation, initializers, and L1 or L2 penalties."
        )
    return config


def _dense(config: Config) -> list[Config]:
    return [layer["config"] for layer in config["layers"] if layer["class_name"] == "Dense"]


@dataclass(frozen=True)
class Member:
    """One network to train: its blueprint, and its training rows with their weights."""

    config: Config
    x: Floats
    y: np.ndarray
    weight: Floats
    seed: int


@dataclass(frozen=True)
class Network:
    """A trained network, with the medians and the scaling of its own training rows."""

    config: Config
    medians: Floats
    mean: Floats
    variance: Floats
    #: Each layer's kernel and bias, at the start and at each checkpoint.
    history: list[list[np.ndarray]]

    @property
    def activations(self) -> list[Any]:
        return [layer["activation"] for layer in _dense(self.config)]

    def filled(self, x: Floats) -> Floats:
        return np.where(np.isnan(x), self.medians, x)

    def scaled(self, x: Floats) -> Floats:
        return (self.filled(x) - self.mean) / np.sqrt(self.variance)

    def risk(self, x: Floats, checkpoint: int = -1) -> Floats:
        """Each row's risk, without the cost of building a Keras model."""
        import keras

        values, weights = self.scaled(np.asarray(x, float)), self.history[checkpoint]
        for kind, kernel, bias in zip(
            self.activations[:-1], weights[::2], weights[1::2], strict=False
        ):
            values = np.asarray(keras.activations.get(kind)(values @ kernel + bias))
        return special.expit(values @ weights[-2] + weights[-1])[:, 0]

    def to_keras(self, checkpoint: int = -1) -> keras.Sequential:
        """The ordinary Keras model, which takes unscaled inputs without gaps."""
        import keras

        config = copy.deepcopy(self.config)
        config["layers"][1]["config"] |= {
            "mean": self.mean.tolist(),
            "variance": self.variance.tolist(),
        }
        model = keras.Sequential.from_config(config)
        model.build((None, len(self.mean)))
        model.set_weights(self.history[checkpoint])
        return model


def _untrained(member: Member) -> Network:
    """Scaling from the member's rows, seeded weights, and an output that starts at the mean risk."""
    import keras

    if np.isnan(member.x).all(axis=0).any():
        raise EstimationError("An input is blank for everyone in one training fold. Drop it.")
    if not 0 < (share := np.average(member.y, weights=member.weight)) < 1:
        raise EstimationError("A training fold needs both cases and non-cases.")
    medians = np.nanmedian(member.x, axis=0)
    x = np.where(np.isnan(member.x), medians, member.x)
    weights, inputs, rng = [], x.shape[1], np.random.default_rng(member.seed)
    for layer in _dense(member.config):
        for part, shape in (("kernel", (inputs, layer["units"])), ("bias", (layer["units"],))):
            spec = copy.deepcopy(layer[f"{part}_initializer"])
            if "seed" in spec["config"]:
                spec["config"]["seed"] = int(rng.integers(2**31 - 1))
            weights.append(np.array(keras.initializers.get(spec)(shape), np.float32))
        inputs = layer["units"]
    weights[-1] += special.logit(share)
    variance = np.where(np.ptp(x, axis=0) > 0, x.var(axis=0), 1)
    return Network(member.config, medians, x.mean(axis=0), variance, [weights])


def _padded(arrays: list[np.ndarray]) -> np.ndarray:
    """One array with the members first. Zeros make up for fewer inputs or rows."""
    stack = np.zeros((len(arrays), *np.max([a.shape for a in arrays], axis=0)), np.float32)
    for slot, array in zip(stack, arrays, strict=True):
        slot[tuple(map(slice, array.shape))] = array
    return stack


@cached
def _train_stack(members: list[Member], optimizer: Config, epochs: int) -> list[Network]:
    import keras

    networks = [_untrained(member) for member in members]
    x = _padded([n.scaled(m.x).T for n, m in zip(networks, members, strict=True)])
    y = _padded([np.array([m.weight * m.y, m.weight]) / m.weight.sum() for m in members])
    starts = [_padded(list(part)) for part in zip(*(n.history[0] for n in networks), strict=True)]
    model = stacked([member.config["layers"][2:] for member in members], starts)
    step = stepper(model, keras.optimizers.get(optimizer), x, y[:, :1], y[:, 1:])
    for _ in range(CHECKPOINTS):
        for _ in range(epochs // CHECKPOINTS):
            step()
        weights = model.get_weights()
        if not all(np.isfinite(part).all() for part in weights):
            raise EstimationError("Training diverged. Lower the learning rate.")
        for slot, network in enumerate(networks):
            parts = zip(weights, network.history[0], strict=True)
            network.history.append([part[slot, : len(own)].copy() for part, own in parts])
    return networks


def check_epochs(epochs: int) -> None:
    if epochs < CHECKPOINTS or epochs % CHECKPOINTS:
        raise InputError(f"epochs must be a multiple of {CHECKPOINTS}; found {epochs}.")


def train(
    members: Sequence[Member], optimizer: keras.optimizers.Optimizer, epochs: int
) -> list[Network]:
    """Train each member on all of its rows at once, `epochs` times, and return them in order.

    A member is `Member(blueprint(model), x, y, weight, seed)`, from the same module. The loss is
    the weighted mean cross-entropy, plus the layers' penalties.
    """
    import keras

    check_epochs(epochs)
    spec = keras.optimizers.serialize(optimizer)
    spec["config"].pop("name")
    elementwise = spec["class_name"] in ("Adam", "AdamW", "RMSprop", "SGD")
    if not elementwise or spec["config"]["clipnorm"] or spec["config"]["global_clipnorm"]:
        raise InputError("Stacked networks take Adam, AdamW, RMSprop or SGD, without a clipnorm.")

    alike = defaultdict(list)
    for position, member in enumerate(members):
        alike[design(member.config["layers"][2:])].append(position)
    stacks = []
    for positions in alike.values():
        units = max(layer["units"] for layer in _dense(members[positions[0]].config))
        largest = max(len(members[p].y) * max(units, members[p].x.shape[1]) for p in positions)
        size = max(1, MOST_ACTIVATIONS // largest)
        stacks += [positions[start : start + size] for start in range(0, len(positions), size)]
    tasks = [([members[p] for p in positions], spec, epochs) for positions in stacks]
    trained = {
        position: network
        for positions, networks in zip(stacks, starmap(_train_stack, tasks), strict=True)
        for position, network in zip(positions, networks, strict=True)
    }
    return [trained[position] for position in range(len(members))]
