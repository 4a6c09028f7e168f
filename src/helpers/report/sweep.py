"""The table and figure that compare the runs of a sweep."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from helpers import figures
from helpers.report import markup
from helpers.wording import human, with_interval

MOST_PANELS = 12


class SweptRun(NamedTuple):
    values: dict[str, Any]
    page: str
    #: Its results.json, which is empty if it failed.
    record: dict[str, Any]
    failure: str

    @property
    def label(self) -> str:
        return ", ".join(f"{name} = {value}" for name, value in self.values.items())

    @property
    def results(self) -> dict[str, dict[str, Any]]:
        found = self.record.get("results", {}).items()
        return {name: each for name, each in found if not name.startswith(("gap_", "near_"))}


def _curves(frame: pd.DataFrame, varied: str) -> Figure:
    """Each result against the first parameter, with a line for each setting of the others."""
    measures = frame["measure"].unique()
    rows, several = -(-len(measures) // 2), frame["others"].nunique() > 1
    figure, axes = figures.canvas(min(2, len(measures)), rows, height=0.4 + 2.5 * rows)
    for position, ax in enumerate(np.atleast_1d(axes)):
        if position >= len(measures):
            ax.remove()
            continue
        points = frame[frame["measure"] == measures[position]].sort_values("x", kind="stable")
        figures.bands(points, "x", "estimate", varied, "", hue="others" if several else None, ax=ax)
        ax.plot(points["x"], points["estimate"], ".", color=figures.GREY)
        ax.set_title(measures[position], size=10)
    if several:
        figures.one_legend(figure)
    return figure


def _figure(runs: list[SweptRun], names: list[str]) -> str:
    first, *others = runs[0].values
    points = [
        {
            "measure": human(name),
            "model": run.label,
            "x": run.values[first],
            "others": ", ".join(f"{other} = {run.values[other]}" for other in others),
            "estimate": run.results[name]["value"],
            **run.results[name],
        }
        for name in names[:MOST_PANELS]
        for run in runs
        if name in run.results
    ]
    frame = pd.DataFrame(points).astype(dict.fromkeys(["estimate", "low", "high"], float))
    figures.use_theme()
    on_a_scale = frame["x"].dtype.kind in "if" and first != "seed"
    png = figures.to_png(_curves(frame, first) if on_a_scale else figures.panels(frame))
    caption = f"{min(len(names), MOST_PANELS)} of the {len(names)} results that vary"
    caption += ", with 95% intervals where they have one." if frame["low"].notna().any() else "."
    return markup.picture(png, caption, f"One panel a result, against {first}.")


def sweep_html(runs: list[SweptRun]) -> str:
    """What varied and what it moved, then the failures and cautions, then all that stayed the same."""
    names = list(dict.fromkeys(name for run in runs for name in run.results))
    done = [run for run in runs if not run.failure]

    def shown(run: SweptRun, name: str) -> str:
        return with_interval(**run.results[name]) if name in run.results else "–"

    moved = [name for name in names if len({shown(run, name) for run in done}) > 1]
    rows = (
        [f"{run.label} (failed)" if run.failure else markup.link(run.label, run.page)]
        + [shown(run, name) for name in moved]
        for run in runs
    )
    parts = [
        _figure(done, moved) if moved else markup.paragraph("No result differs between the runs.")
    ]
    parts.append(
        markup.grid(
            ["Run", *map(human, moved)], rows, "The results that vary, with any 95% intervals"
        )
    )
    parts += [
        markup.paragraph(f"{run.label} stopped at {run.failure}", "caution")
        for run in runs
        if run.failure
    ]
    for caution in dict.fromkeys(each for run in done for each in run.record.get("cautions", [])):
        where = [run.label for run in done if caution in run.record["cautions"]]
        which = "every run" if len(where) == len(done) else "; ".join(where)
        parts.append(markup.paragraph(f"Caution, for {which}: {caution}", "caution"))
    settings = done[0].record.get("parameters", {}).items()
    fixed = (
        [name, "empty" if value in ("", [], {}, None) else value]
        for name, value in settings
        if name not in done[0].values
    )
    same = ([human(name), shown(done[0], name)] for name in names if name not in moved)
    parts.append(markup.grid(["Parameter", "Value"], fixed, "The settings that were fixed"))
    parts.append(
        markup.folded(
            "The results that are the same in every run", markup.grid(["Result", "Value"], same)
        )
    )
    return "".join(parts)
