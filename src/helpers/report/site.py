"""What the finished site needs beyond Sphinx's own output: its search, downloads and links."""

import html
import json
import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx


def unlink_absent_pages(app: Sphinx, tree: nodes.document, docname: str) -> None:
    """In a site of a few chapters, a link to any other becomes plain text."""
    ids = {name for node in tree.findall(nodes.Element) for name in node["ids"]}
    for link in list(tree.findall(nodes.reference)):
        unresolved = any("myst" in inner["classes"] for inner in link.findall(nodes.inline))
        if unresolved and "refid" in link and link["refid"] not in ids:
            link.replace_self(nodes.Text(link.astext()))


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Jupyter Book adds this script twice, which is an error. It would need a server anyway."""
    scripts = context["script_files"]
    scripts[:] = [each for each in scripts if "thebe" not in f"{each.filename}{each.attributes}"]


def skip_index(app: Sphinx, tree: nodes.document, docname: str) -> None:
    """`finish` replaces Sphinx's index, so it need not make one."""
    app.env.metadata[docname]["no-search"] = ""


def _words(node: nodes.Node) -> str:
    if isinstance(node, nodes.raw):
        return html.unescape(
            re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", node.astext(), flags=re.S)
        )
    if isinstance(node, nodes.Text):
        return str(node)
    inner = (child for child in node.children if not isinstance(child, nodes.section))
    code = isinstance(node, nodes.Element) and "cell_input" in node["classes"]
    return (
        ""
        if code
        else ("" if isinstance(node, nodes.TextElement) else " ").join(map(_words, inner))
    )


def finish(app: Sphinx, error: Exception | None) -> None:
    """Write the search's index, and each source as a script that `bonebook.js` can load from disk."""
    site, pages = Path(app.outdir), []
    if error or not (site / "_static/search.js").exists():
        return
    for name in sorted(app.env.all_docs):
        sections = [
            {
                "id": each["ids"][0],
                "title": each[0].astext(),
                "text": " ".join(_words(each).split()),
            }
            for each in app.env.get_doctree(name).findall(nodes.section)
            if each["ids"] and len(each)
        ]
        pages += [{"page": name, "sections": sections}] * bool(sections)
    (site / "searchindex.js").write_text(f"Search.setIndex({json.dumps(pages)})", encoding="utf-8")
    shutil.copy(site / "_static/search.js", site / "_static/searchtools.js")
    for source in (
        path for path in site.glob("_sources/**/*.*") if path.suffix in (".ipynb", ".md")
    ):
        call = f"bonebookSave({json.dumps(source.name)}, {json.dumps(source.read_text('utf-8'))})"
        source.with_name(f"{source.name}.js").write_text(call, encoding="utf-8")
