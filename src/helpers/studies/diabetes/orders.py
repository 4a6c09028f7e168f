"""The leakage chapter's comparison of the published order with the sound one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.base import clone

from helpers import figures
from helpers.cache import cached
from helpers.evaluation import Binary, Judgement, evaluate
from helpers.evaluation.estimates import COLUMNS, wald
from helpers.parallel import starmap
from helpers.studies.diabetes import generator, modelling
from helpers.studies.diabetes.cohort import Settings, predictors


def aucs(orders: dict[str, Judgement]) -> pd.DataFrame:
    """Each model's AUC in each order."""
    return pd.concat(
        {label: j.summary.xs("auc", level="measure") for label, j in orders.items()},
        names=["order"],
    )


def gain(judged: Judgement) -> pd.Series:
    """The first model's AUC minus the second's, with its paired interval."""
    reverse = evaluate(judged.outcome, dict(reversed(judged.risks.items())), measures=["auc"])
    return reverse.contrasts.iloc[0]


def inflation(leaky: pd.Series, honest: pd.Series) -> pd.Series:
    """One AUC minus another from a different test set."""
    return pd.Series(wald(leaky.estimate - honest.estimate, np.hypot(leaky.se, honest.se)), COLUMNS)


@cached
def _auc(model: Any, settings: Settings, sound: bool) -> pd.Series:
    n, seed, *effects = settings
    patients = generator.patients(n, np.random.default_rng(seed), *effects)
    splits = modelling.standard_splits(
        predictors(patients), patients.osteoporosis, seed, sound=sound
    )
    fitted = clone(model).fit(splits.x["training"], splits.y["training"])
    risk = fitted.predict_proba(splits.x["test"])[:, 1]
    return evaluate(Binary(splits.y["test"]), {"": risk}, measures=["auc"]).summary.iloc[0]


def leak_curve(model: Any, settings: Settings, effects: Sequence[float]) -> pd.DataFrame:
    """At each `effect_size`: the `leaky` AUC, and the honest one with its interval."""
    worlds = [settings._replace(effect_size=effect) for effect in effects]
    found = starmap(_auc, [(model, world, sound) for sound in (False, True) for world in worlds])
    index = pd.Index(effects, name="effect_size")
    leaky, honest = (
        pd.DataFrame(list(map(dict, found[k:][: len(index)])), index) for k in (0, len(index))
    )
    return honest.drop(columns="se").assign(leaky=leaky["estimate"])


def worth(curve: pd.DataFrame, leaky: float) -> pd.Series:
    """The honest AUC where the curve reaches this leaky one, or NaN if it never does."""
    rising = curve.sort_values("leaky")
    ends = {"left": np.nan, "right": np.nan}
    return rising.drop(columns="leaky").apply(
        lambda y: np.interp(leaky, rising["leaky"], y, **ends)
    )


def leak_figure(curve: pd.DataFrame, published: float, effect: float) -> Figure:
    """The honest AUC against the leaky one, with the published value and one cohort marked."""
    figure, ax = figures.canvas(height=3.8)
    figures.bands(curve, "leaky", "estimate", "AUC, balanced first", "AUC, split first", ax=ax)
    ax.plot(curve["leaky"], curve["estimate"], "o", color=figures.PALETTE[0])
    ends = curve["leaky"].agg(["min", "max"])
    ax.plot(ends, ends, color=figures.GREY, linestyle="--", label="If the order did not matter")
    ax.axvline(published, color=figures.PALETTE[1], label=f"The paper's {published}")
    leaky, honest = curve.loc[effect, ["leaky", "estimate"]]
    ax.annotate(
        "", (leaky, leaky), (leaky, honest), arrowprops={"arrowstyle": "-|>", "color": "black"}
    )
    ax.set_title(f"An honest {honest:.2f} is reported as {leaky:.2f}")
    ax.legend(loc="lower right")
    return figure


def mean_risks(judged: Judgement) -> str:
    """A sentence that sets the mean risk before and after recalibration beside the truth."""
    before, after = (risk.mean() for risk in judged.risks.values())
    return (
        f"Of the test set, {judged.outcome.case.mean():.1%} are cases. The mean predicted risk is "
        f"{before:.1%} as fitted, and {after:.1%} after recalibration."
    )
