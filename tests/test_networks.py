from dataclasses import replace

import keras
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from helpers.errors import EstimationError, InputError
from helpers.evaluation import Binary, TimeToEvent, evaluate
from helpers.learning import networks, networks_search
from helpers.learning.networks import Member, blueprint, train

ADAM = keras.optimizers.Adam(0.03)
L2 = keras.regularizers.L2(0.002)


def small(inputs, hidden=3, activation="tanh", penalty=L2, on_bias=None):
    layers = [
        keras.Input((inputs,)),
        keras.layers.Normalization(),
        keras.layers.Dense(
            hidden, activation, kernel_regularizer=penalty, bias_regularizer=on_bias
        ),
        keras.layers.Dense(1, "sigmoid", kernel_regularizer=penalty),
    ]
    return blueprint(keras.Sequential(layers))


def made(rows, inputs, seed, **layers):
    rng = np.random.default_rng(seed)
    z = rng.normal(size=(rows, inputs))
    y = rng.random(rows) < expit(z[:, 0] - 1)
    return Member(small(inputs, **layers), 50 + 10 * z, y, rng.uniform(1, 2, rows), seed)


@pytest.mark.parametrize("activation", ["tanh", "sigmoid"])
def test_a_stacked_member_equals_the_same_network_trained_alone(activation):
    shapes = [(120, 5), (70, 2), (90, 3)]
    members = [made(*shape, seed, activation=activation) for seed, shape in enumerate(shapes)]
    member, stacked = members[1], train(members, ADAM, 30)[1]  # padded in both rows and inputs

    alone = stacked.to_keras(checkpoint=0)
    before = alone(member.x).numpy().ravel()
    alone.compile(keras.optimizers.Adam(0.03), "binary_crossentropy")
    for _ in range(30):
        alone.train_on_batch(member.x, member.y, member.weight / member.weight.mean())
    after = alone(member.x).numpy().ravel()
    assert np.abs(after - before).max() > 0.1
    np.testing.assert_allclose(stacked.risk(member.x), after, atol=1e-4)


def test_members_of_one_stack_keep_their_own_penalties(tmp_path, monkeypatch):
    monkeypatch.setenv("BONEBOOK_CACHE", str(tmp_path))
    kinds = [None, "l1", keras.regularizers.L2(0.05), keras.regularizers.L1L2(0.02, 0.001)]
    members = [
        made(90, 3, 0, penalty=a, on_bias=b) for a, b in zip(kinds, kinds[::-1], strict=True)
    ]
    for member, stacked in zip(members, train(members, keras.optimizers.SGD(0.5), 30), strict=True):
        alone = stacked.to_keras(checkpoint=0)
        alone.compile(keras.optimizers.SGD(0.5), "binary_crossentropy")
        for _ in range(30):
            alone.train_on_batch(member.x, member.y, member.weight / member.weight.mean())
        np.testing.assert_allclose(stacked.risk(member.x), alone(member.x)[:, 0], atol=1e-4)
    assert len([f for f in tmp_path.rglob("_train_stack-*") if not f.suffix]) == 1
    with pytest.raises(InputError, match="L1 or L2"):
        small(3, penalty="orthogonal_regularizer")


def test_no_member_sees_its_held_out_rows():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(150, 3))).mask(rng.random((150, 3)) < 0.1)
    time, event = rng.uniform(0, 20, 150), rng.integers(0, 3, 150)
    splits = networks_search.repeated_folds(TimeToEvent(time, event, 10), 3, 2, seed=0)

    def fitted():
        candidates, outcome = {"": (small(3), x)}, TimeToEvent(time, event, 10)
        return networks_search.cross_validate(candidates, outcome, splits, ADAM, 20, 0)[""]

    first, hidden, probe = fitted(), splits[0][1], x.to_numpy().copy()
    np.testing.assert_equal(first.held_out()[0, hidden], first.networks[0].risk(probe[hidden]))
    x.iloc[hidden] += 100
    time[hidden], event[hidden] = 3, (event[hidden] + 1) % 3
    second = fitted()
    np.testing.assert_equal(first.networks[0].risk(probe), second.networks[0].risk(probe))
    assert not np.allclose(first.networks[1].risk(probe), second.networks[1].risk(probe))


def test_the_seed_decides_the_result(tmp_path, monkeypatch):
    member = made(80, 2, 1)
    first, other = train([member, replace(member, seed=2)], ADAM, 20)
    monkeypatch.setenv("BONEBOOK_CACHE", str(tmp_path))
    again, _ = train([member, replace(member, seed=2)], ADAM, 20)
    np.testing.assert_equal(first.risk(member.x), again.risk(member.x))
    assert not np.allclose(first.risk(member.x), other.risk(member.x))


def test_a_rebuilt_network_is_not_trained_again_but_an_edited_one_is(tmp_path, monkeypatch):
    monkeypatch.setenv("BONEBOOK_CACHE", str(tmp_path))
    for activation, entries in (("tanh", 1), ("tanh", 1), ("relu", 2)):
        train([made(40, 2, 1, activation=activation)], keras.optimizers.Adam(0.03), 10)
        assert len([f for f in tmp_path.rglob("_train_stack-*") if not f.suffix]) == entries


def test_the_saved_file_holds_the_scaling(tmp_path):
    member = made(80, 4, 1)
    (network,) = train([member], ADAM, 20)
    network.to_keras().save(tmp_path / "network.keras")
    opened = keras.saving.load_model(tmp_path / "network.keras")
    np.testing.assert_allclose(opened(member.x).numpy().ravel(), network.risk(member.x), atol=1e-5)


def test_a_network_finds_an_interaction_and_importance_names_its_parts():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.normal(size=(3000, 3)), columns=["a", "b", "noise"])
    truth = expit(2 * x.a * x.b)
    outcome, rest = Binary(rng.random(3000) < truth), np.arange(2000, 3000)
    member = networks_search.member(small(3, 8), x[:2000], outcome.take(np.arange(2000)), 0)
    (network,) = train([member], ADAM, 300)
    risks = {"truth": truth[rest], "network": network.risk(x.iloc[rest])}
    assert evaluate(outcome.take(rest), risks, measures=["auc"]).contrasts.estimate.item() > -0.02
    lost = networks_search.importance(network, x.iloc[rest], outcome.take(rest), 0)
    assert lost.low[["a", "b"]].min() > 0.1 > 0.01 > lost.estimate["noise"]
    assert not networks_search.still_learning(network, x)
    assert networks_search.still_learning(replace(network, history=network.history[:2]), x)


def test_splitting_a_stack_changes_nothing(monkeypatch):
    members = [made(60, 2, seed) for seed in range(2)]
    together = train(members, ADAM, 20)
    monkeypatch.setattr(networks, "MOST_ACTIVATIONS", 1)
    for one, other in zip(together, train(members, ADAM, 20), strict=True):
        np.testing.assert_allclose(one.risk(members[0].x), other.risk(members[0].x), atol=1e-5)


def test_what_cannot_be_stacked_or_trained_is_refused():
    member, layers = made(40, 2, 1), keras.layers
    unstackable = [
        keras.Input((2,)),
        layers.Normalization(),
        layers.BatchNormalization(),
        layers.Dense(1, "sigmoid"),
    ]
    with pytest.raises(InputError, match="Dense or Dropout layers"):
        blueprint(keras.Sequential(unstackable))
    with pytest.raises(InputError, match="clipnorm"):
        train([member], keras.optimizers.Adam(clipnorm=1), 10)
    with pytest.raises(InputError, match="multiple of 10"):
        train([member], ADAM, 15)
    with pytest.raises(EstimationError, match="blank for everyone"):
        train([replace(member, x=member.x * [1, np.nan])], ADAM, 10)
    with pytest.raises(EstimationError, match="both cases and non-cases"):
        train([replace(member, y=member.y & False)], ADAM, 10)
    with pytest.raises(EstimationError, match="diverged"):
        train([member], keras.optimizers.SGD(1e20), 10)


def test_dropout_and_a_second_layer_train_and_predict_as_keras_does():
    layers = keras.layers
    plain = [keras.Input((3,)), layers.Normalization(), layers.Dense(6, "relu")]
    ending = [layers.Dense(3, "tanh"), layers.Dense(1, "sigmoid")]
    configs = [
        blueprint(keras.Sequential([*plain, *d, *ending])) for d in ([], [layers.Dropout(0.5)])
    ]
    member = made(200, 3, 0)
    without, dropped = train([replace(member, config=c) for c in configs], ADAM, 40)
    risk = dropped.risk(member.x)
    np.testing.assert_allclose(risk, dropped.to_keras()(member.x).numpy().ravel(), atol=1e-5)
    assert np.abs(risk - without.risk(member.x)).max() > 0.02
    assert evaluate(Binary(member.y), {"": risk}, measures=["auc"]).summary.estimate.iloc[0] > 0.65
