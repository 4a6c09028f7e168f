"""What Jupyter Book adds to the executed notebooks. `_config.yml` loads this module.

It works from the notebooks alone, so `jupyter-book build .` gives the same pages as the runner.
"""

import ast
import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from helpers.chapters import REPORTED, without_lessons
from helpers.fingerprint import edition
from helpers.locations import book_root
from helpers.report import site

Cell = dict[str, Any]


def _markdown(text: str) -> Cell:
    return {"cell_type": "markdown", "metadata": {}, "source": text}


def _tags(cell: Cell) -> list[str]:
    return cell["metadata"].setdefault("tags", [])


def _outputs(notebook: dict[str, Any], key: str) -> list[dict[str, Any]]:
    outputs = (output for cell in notebook["cells"] for output in cell.get("outputs", []))
    return [output for output in outputs if key in output.get("metadata", {})]


def _only_reports(code: str) -> bool:
    """Whether a cell holds no method, only calls that show or record a result."""
    try:
        statements = ast.parse(code).body
    except SyntaxError:  # IPython's magics
        return False
    return all(
        ast.unparse(statement).startswith(("report.", "report = ")) for statement in statements
    )


def _with_roles(text: str) -> str:
    """A chapter's links to the glossary and the references work in JupyterLab. Sphinx gets roles."""
    text = re.sub(
        r"\[([^]]+)\]\([./]*book/glossary.md#([^)]+)\)",
        lambda m: f"{{term}}`{m[1]} <{unquote(m[2])}>`",
        text,
    )
    return re.sub(r"\(\[[^]]+\]\([./]*book/references.bib#(\w+)\)\)", r"{cite:p}`\1`", text)


def _plain(prose: str) -> str:
    """The paragraph that leads up to a plain figure, as its text for those who cannot see it."""
    return " ".join(re.sub(r"\{\w+\}| <[^>]+>|[`*#]", "", prose.rpartition("\n\n")[2]).split())


def _joined(cells: list[Cell]) -> list[Cell]:
    """Neighbouring folded cells share one fold."""

    def folded(cell: Cell) -> bool:
        return "hide-input" in _tags(cell) and "solution" not in _tags(cell)

    result = cells[:1]
    for cell in cells[1:]:
        if folded(cell) and folded(last := result[-1]):
            last["source"] = f"{''.join(last['source'])}\n\n{''.join(cell['source'])}"
            last["outputs"] += cell["outputs"]
        else:
            result.append(cell)
    return result


def _with_coursework(cells: list[Cell], page: str) -> list[Cell]:
    """Turn cells tagged `exercise` and `solution` into sphinx-exercise's boxes and drop-downs."""
    result, count = [], 0
    solving = [False, *("solution" in _tags(cell) for cell in cells), False]
    for position, cell in enumerate(cells, start=1):
        if "exercise" in _tags(cell):
            count += 1
            title, text = re.match(
                r"(?:\*\*(.+?)\.?\*\*)?\s*(.*)", "".join(cell["source"]), re.S
            ).groups()  # type: ignore[union-attr]
            cell = _markdown(
                f"`````{{exercise}} {title or ''}\n:label: {page}-{count}\n\n{text}\n`````"
            )
        if solving[position] and not solving[position - 1]:
            result.append(_markdown(f"```{{solution-start}} {page}-{count}\n:class: dropdown\n```"))
        result.append(cell)
        if solving[position] and not solving[position + 1]:
            result.append(_markdown("```{solution-end}\n```"))
    return result


def prepare_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    """Say at the top whose data these are, fold the set-up away, and box the exercises."""
    if not str(app.env.doc2path(docname)).endswith(".ipynb"):
        return
    notebook = json.loads(source[0])
    if "bonebook_unmet" in notebook["metadata"]:
        return
    if any(output["metadata"][REPORTED] == "user" for output in _outputs(notebook, REPORTED)):
        notebook["cells"] = without_lessons(notebook["cells"])
    cells = [
        cell
        for cell in notebook["cells"]
        if not {"injected-parameters", "remove-cell"} & {*_tags(cell)}
    ]
    banners = _outputs(notebook, "bonebook_banner")
    styles, said = _outputs(notebook, "bonebook_style"), ""
    for cell in cells:
        code = cell["cell_type"] == "code" and "remove-input" not in _tags(cell)
        if code and ("parameters" in _tags(cell) or _only_reports("".join(cell["source"]))):
            _tags(cell).append("hide-input")
        if banners and banners[0] in cell.get("outputs", []):
            cell["outputs"].remove(banners[0])
        if cell["cell_type"] == "markdown":
            cell["source"] = said = _with_roles("".join(cell["source"]))
        elif "outputs" in cell:
            cell["outputs"] = [o for o in cell["outputs"] if o not in styles]
            cell["metadata"].setdefault("mystnb", {"image": {"alt": _plain(said)}})
    html = "".join("".join(banner["data"]["text/html"]) for banner in banners)
    html = html or '<p class="bb-banner">This chapter has not been run, so it shows no results.</p>'
    title, _, rest = "".join(cells[0]["source"]).partition("\n")
    cells[0]["source"] = f"{title}\n\n{html}\n\n{rest}"
    notebook["cells"] = _with_coursework(_joined(cells), docname.replace("/", "-"))
    for number, cell in enumerate(notebook["cells"]):
        cell["id"] = f"cell-{number}"
    notebook["nbformat_minor"] = 5
    source[0] = json.dumps(notebook)


@cache
def _records(notebook: Path, _changed: int) -> list[dict[str, Any]]:
    """The results that a notebook holds. Many pages ask for them."""
    outputs = _outputs(json.loads(notebook.read_text(encoding="utf-8")), "bonebook")
    return [output["metadata"]["bonebook"] for output in outputs]


class Computed(SphinxDirective):
    """```{computed} NAME``` inserts what `helpers.report.pages.NAME` makes of the chapters' results."""

    required_arguments, optional_arguments, has_content = 1, 1, True

    def run(self) -> list[nodes.Node]:
        from helpers.report import pages

        self.env.note_reread()
        paths = {name: Path(self.env.doc2path(name)) for name in sorted(self.env.found_docs)}
        records = {
            name.removeprefix("notebooks/"): record
            for name, path in paths.items()
            if path.suffix == ".ipynb"
            for record in _records(path, path.stat().st_mtime_ns)
        }
        name, *rest = self.arguments
        book = pages.Book(records, "../" * self.env.docname.count("/"))
        html = getattr(pages, name)(book, *rest, *filter(None, self.content))
        return [nodes.raw("", html, format="html")]


def setup(app: Sphinx) -> dict[str, bool]:
    def stamp(app: Sphinx, config: Any) -> None:
        text = os.environ.get("BONEBOOK_EDITION") or edition(book_root())
        config.html_theme_options["extra_footer"] = (
            f"<p>{text}. For teaching and research, not for care.</p>"
        )

    app.connect("config-inited", stamp)
    app.connect("source-read", prepare_notebook)
    app.connect("doctree-resolved", site.unlink_absent_pages)
    app.connect("doctree-resolved", site.skip_index)
    app.connect("html-page-context", site.drop_thebe, priority=900)
    app.connect("build-finished", site.finish)
    app.add_directive("computed", Computed)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
