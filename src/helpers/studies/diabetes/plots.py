"""The figures that are particular to the diabetes chapters."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers import figures
from helpers.evaluation import Judgement
from helpers.studies.diabetes.schema import LABELS, TESTS
from helpers.studies.diabetes.variants import FAMILIES
from helpers.wording import human


def correlations(x: pd.DataFrame) -> Figure:
    """How the predictors move together."""
    figure, ax = figures.canvas(height=6.2)
    bar = {"label": "Rank correlation", "shrink": 0.6}
    sns.heatmap(
        x.rename(columns=LABELS).rank().corr(),
        vmin=-1,
        vmax=1,
        cmap="vlag",
        square=True,
        cbar_kws=bar,
        xticklabels=True,
        yticklabels=True,
        ax=ax,
    )
    ax.tick_params(labelsize=8.5)
    return figure


def confusion_matrices(judged: Judgement, threshold: float, most: int = 6) -> Figure:
    """Counts of right and wrong calls for the first models."""
    risks = dict(list(judged.risks.items())[:most])
    across = 2 if len(risks) in (2, 4) else 3
    rows = -(-len(risks) // across)
    figure, axes = figures.canvas(across, rows, height=2.4 * rows)
    for ax, (name, risk) in zip(axes, risks.items(), strict=False):
        counts = np.bincount(2 * judged.outcome.case + (risk >= threshold), minlength=4).reshape(
            2, 2
        )
        labels = {"xticklabels": ["No", "Yes"], "yticklabels": ["No", "Yes"]}
        sns.heatmap(counts, annot=True, fmt=",d", cmap="Blues", cbar=False, vmin=0, ax=ax, **labels)
        ax.set(title=name, xlabel="Called a case", ylabel="Is a case")
    for ax in axes[len(risks) :]:
        ax.remove()
    return figure


def families(league: pd.DataFrame) -> Figure:
    """Every variant as a point, on four measures, by family. The winner is ringed."""
    figure, axes = figures.canvas(2, 2, height=5.6, sharey=True)
    order = [family for family in FAMILIES if family in set(league["family"])]
    spread = (league.groupby("family").cumcount() % 5 - 2) * 0.1
    place = league["family"].map(order.index) + spread
    for ax, measure in zip(axes, ["auc", "accuracy", "sensitivity", "f1"], strict=True):
        sns.scatterplot(
            x=league[measure],
            y=place,
            hue=league["family"],
            hue_order=order,
            s=28,
            legend=False,
            ax=ax,
        )
        ax.scatter(
            league[measure].iloc[0], place.iloc[0], s=130, facecolor="none", edgecolor="black"
        )
        ax.set_yticks(range(len(order)), order)
        ax.set(
            xlabel=f"Validation {human(measure)}".replace("Sensitivity", "recall").replace(
                "Acc", "acc"
            ),
            ylabel="",
            ylim=(len(order) - 0.5, -0.5),
        )
    return figure


def drawn_by_shap(xlabel: str = "", height: float = 5.2) -> Figure:
    """The figure that shap has just drawn, at the page's width."""
    plt.close(figure := plt.gcf())  # else a notebook shows it too
    figure.set_size_inches(6.2, height)
    for ax in figure.axes:
        ax.grid(False)
        for label in (*ax.get_xticklabels(), *ax.get_yticklabels(), *ax.texts):
            label.set(fontsize=10, parse_math=True)  # shap writes f(x) as mathematics
    if xlabel:
        figure.axes[0].set_xlabel(xlabel, size=11)
    return figure


def axis_label(name: str) -> str:
    """A predictor with its unit."""
    unit = TESTS[name].unit if name in TESTS else {"age": "years", "female": "1 is yes"}[name]
    return f"{LABELS[name]}, {unit}"


def the_leak(seed: int) -> Figure:
    """A toy cohort of pure noise, balanced with SMOTE and only then split."""
    from imblearn.over_sampling import SMOTE

    rng = np.random.default_rng(seed)
    x, y = rng.random((48, 2)), 1 * (np.arange(48) < 8)
    balanced, label = SMOTE(k_neighbors=1, random_state=seed).fit_resample(x, y)
    kinds = np.select(
        [label == 0, np.arange(len(label)) < len(y)], ["Non-case", "Real case"], "Invented case"
    )
    held_out = rng.random(len(label)) < 0.35
    style: dict[str, Any] = {
        "palette": {
            "Non-case": "#b0b0b0",
            "Real case": figures.PALETTE[1],
            "Invented case": figures.PALETTE[0],
        },
        "markers": {"Non-case": "o", "Real case": "s", "Invented case": "^"},
        "s": 42,
    }
    figure, axes = figures.canvas(2, sharey=True)
    for ax, count in zip(axes, (len(y), len(label)), strict=True):
        points = balanced[:count].T
        sns.scatterplot(
            x=points[0],
            y=points[1],
            hue=kinds[:count],
            style=kinds[:count],
            legend=count > len(y),
            ax=ax,
            **style,
        )
        ax.set(xticks=[], yticks=[], xlabel="One noise predictor", box_aspect=1)
    axes[1].scatter(
        *balanced[held_out].T,
        s=150,
        facecolor="none",
        edgecolor="black",
        linewidth=0.8,
        label="Held out",
    )
    axes[0].set(title="The cohort: no pattern", ylabel="Another")
    axes[1].set(title="Balanced, then split")
    axes[1].legend()
    figures.one_legend(figure, 4)
    return figure


@contextmanager
def steady_jitter() -> Iterator[None]:
    """shap jitters its points with NumPy's global generator. Make a rerun draw the same figure."""
    state = np.random.get_state()  # noqa: NPY002
    np.random.seed(0)  # noqa: NPY002
    yield
    np.random.set_state(state)  # noqa: NPY002


def label_dependence(ax: Axes, name: str, scale: str) -> None:
    """Give one of shap's scatter plots its units."""
    ax.set_xlabel(axis_label(name), size=10)
    ax.set_ylabel(f"SHAP value ({scale})", size=10)
    ax.tick_params(labelsize=9)
    for each in ax.figure.axes:
        each.grid(False)
