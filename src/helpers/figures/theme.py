"""The look that all figures share."""

import io
from typing import Any

import seaborn as sns
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

#: seaborn's colour-blind palette, with the most distinct colours first.
PALETTE = [sns.color_palette("colorblind")[i] for i in (0, 3, 2, 4, 1, 9, 5, 7, 6, 8)]
GREY = "#666666"
WIDTH = 7.5


def use_theme() -> None:
    """Set the theme. Labels are never read as mathematics, since users' words reach them."""
    style = {"axes.spines.top": False, "axes.spines.right": False, "grid.color": "#e8e8e8"}
    sizes = {"legend.fontsize": 9.5, "legend.title_fontsize": 9.5, "axes.titlesize": 11.5}
    sns.set_theme(
        "notebook",
        "whitegrid",
        PALETTE,
        "DejaVu Sans",
        0.92,
        rc=style | sizes | {"text.parse_math": False, "figure.figsize": (WIDTH - 1, 3)},
    )


def canvas(
    columns: int = 1, rows: int = 1, *, height: float = 4.0, **sharing: Any
) -> tuple[Figure, Any]:
    """A figure of the page's width, and its axes: one, or a flat array of them."""
    figure = Figure((WIDTH, height), layout=ConstrainedLayoutEngine(h_pad=0.07, w_pad=0.07))
    axes = figure.subplots(rows, columns, squeeze=False, **sharing).ravel()
    return figure, axes[0] if len(axes) == 1 else axes


def on(ax: Axes | None, height: float = 4.0) -> tuple[Any, Axes]:
    """The given axes with their figure, or new ones."""
    return (ax.figure, ax) if ax else canvas(height=height)


def percent(*axes: Axis) -> None:
    """Label shares as percentages."""
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:z.4g}%"))


def ratio_scale(ax: Axes) -> None:
    """A logarithmic y axis with plain numbers."""
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    steps = (
        [1] if high > 300 * low else [1, 2, 5] if high > 4 * low else [1, 1.2, 1.5, 2, 3, 5, 7, 8.5]
    )
    ax.yaxis.set(major_locator=LogLocator(subs=steps), minor_formatter=NullFormatter())
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def is_shaded(figure: Figure) -> bool:
    """Whether it holds a scan or a heat map."""
    return any(
        ax.images or any(isinstance(c, QuadMesh) for c in ax.collections) for ax in figure.axes
    )


def to_png(figure: Figure) -> bytes:
    """Draw a figure, and close it so that a notebook does not show it a second time."""
    buffer = io.BytesIO()
    figure.savefig(
        buffer,
        format="png",
        dpi=200,
        bbox_inches="tight",
        pad_inches=0.12,
        pil_kwargs={"compress_level": 3},
    )
    plt.close(figure)
    return buffer.getvalue()


def one_legend(figure: Figure, columns: int = 3) -> None:
    """Replace the legends of a figure's panels by one below them all."""
    entries: dict[str, Any] = {}
    for legend in filter(None, (ax.get_legend() for ax in figure.axes)):
        entries |= {
            text.get_text(): h for text, h in zip(legend.texts, legend.legend_handles, strict=True)
        }
        legend.remove()
    figure.legend(
        list(entries.values()),
        list(entries),
        loc="outside lower center",
        ncols=columns,
        frameon=False,
    )
