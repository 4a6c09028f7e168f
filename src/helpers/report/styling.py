"""Makes a chapter's outputs as tidy in JupyterLab as they are on its page."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from IPython import get_ipython

from helpers import figures

#: The page's colours, under the names that JupyterLab gives its own.
_COLOURS = {
    "text-base": "content-font-color1",
    "info": "info-color1",
    "info-bg": "info-color3",
    "warning": "warn-color1",
    "warning-bg": "warn-color3",
    "border": "border-color2",
    "surface": "layout-color2",
    "primary": "content-link-color",
    "text-muted": "content-font-color2",
}


def tidy_outputs() -> None:
    """Three decimals for whatever a cell ends in, one theme for figures, and a quiet TensorFlow."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    figures.use_theme()
    pd.set_option("display.precision", 3, "display.max_columns", 8)
    np.set_printoptions(precision=3, suppress=True, legacy="1.25")
    if shell := get_ipython():
        plain = shell.display_formatter.formatters["text/plain"]
        plain.float_precision = "3"
        plain.for_type(pd.Series, lambda series, page, _: page.text(series.to_string(max_rows=60)))


def stylesheet(root: Path) -> str:
    """The book's own styles, for a notebook. A page has them already, and drops this."""
    path = root / "book" / "_static" / "bonebook.css"
    own = path.read_text("utf-8").replace(".bd-content ", "") if path.exists() else ""
    colours = "".join(
        f"--pst-color-{ours}: var(--jp-{theirs});" for ours, theirs in _COLOURS.items()
    )
    left = ".jp-RenderedHTMLCommon .bb-table :is(td, th):not(.bb-number) { text-align: left; }"
    layout = ".jp-RenderedHTMLCommon .bb-table table { table-layout: auto; margin-left: 0; }"
    return f"<style>body {{{colours}}}\n{own}\n{left}\n{layout}</style>"
