"""`Report`: the one way in which a chapter shows and keeps what it finds."""

import dataclasses
import json
import math
import os
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from IPython.display import display
from matplotlib.figure import Figure
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from helpers import figures
from helpers.bone.saved_models import SavedModel
from helpers.chapters import REPORTED, Chapter
from helpers.declarations import is_database
from helpers.errors import InputError, listing
from helpers.fingerprint import checksum, own_files
from helpers.locations import READ_FILES, book_root, private_folder
from helpers.parameters import KEEPS_VERDICTS
from helpers.recordings import Recording
from helpers.report import claims, frames, intake, ledger, markup, models, provenance, styling
from helpers.report.calculator import calculator_page
from helpers.report.document import Exhibit, write_document
from helpers.report.guard import guard
from helpers.report.replay import Replay
from helpers.tables import FEWEST_SHOWN, Cohort, Request, Schema
from helpers.tables.cohort import ORIGINS, Origin
from helpers.wording import human, with_interval

RESULTS_FORMAT = 1
type Value = float | pd.Series
_WHOSE = {
    "synthetic": "Synthetic data: nobody in the main cohort is real.",
    "open": "Open data: real people, from a public source.",
    "user": "Your own data.",
}


def _numbers(value: Value, low: float, high: float) -> tuple[float, float, float]:
    if isinstance(value, pd.Series):
        return float(value["estimate"]), float(value["low"]), float(value["high"])
    return float(value), float(low), float(high)


class Report:
    """Start one below the parameters cell, with `Report("part/chapter", globals())`.

    It checks the parameters, says whose data these are, and lists the parameters. Files go to
    the runner's folder or, in JupyterLab, to `_build/interactive` in the book. With `for_paper`,
    figures are also saved as vector files, and `document` can gather what was shown.
    """

    def __init__(self, name: str, namespace: Mapping[str, Any], *, for_paper: bool = False) -> None:
        self.name, self._started = name, time.monotonic()
        self._chapter = chapter = Chapter(book_root(), name)
        guard().chapter, guard().replay = chapter, None
        declared = chapter.parameters
        if absent := [name for name in declared if name not in namespace]:
            raise InputError(f"The parameters cell must set {listing(absent)}. Run it first.")
        self.parameters = {n: p.check(namespace[n]) for n, p in declared.items()}
        self._changed = {n: v for n, v in self.parameters.items() if v != declared[n].standard}
        #: Without its open data, a chapter shows its recorded run.
        self.replay = None
        if chapter.open_data and not self.parameters[chapter.open_data[0]]:
            self.replay = Replay(Recording(chapter), list(self._changed))
        self.quick = bool(os.environ.get("BONEBOOK_QUICK")) and not self.replay
        self._settings = [n for n in self._changed if not declared[n].marked(KEEPS_VERDICTS)]
        brought = chapter.locations(self.parameters, private=True)
        reading = {field.name for field in dataclasses.fields(Request)} & set(self.parameters)
        given: dict[str, Any] = {"data": next(iter(brought), "")}
        #: The parameters that say how to read the user's table, for a loader.
        self.request = Request(**given | {name: self.parameters[name] for name in reading})

        interactive = chapter.root / "_build" / "interactive" / name
        self.folder = Path(os.environ.get("BONEBOOK_OUT") or interactive)
        self._claims = claims.claims_in(name)
        self._found: dict[str, claims.Found] = {}
        self._results: dict[str, dict[str, float | None]] = {}
        self._cautions: list[str] = []
        self._inputs: dict[str, str] = {}
        self._for_paper, self._exhibits = for_paper, dict[str, Exhibit]()
        self._by_lessons: list[Path | str] = []
        named = [place for place in chapter.locations(self.parameters) if not is_database(place)]
        self.depends_on(map(Path, named))
        self._named = dict(self._inputs)

        styling.tidy_outputs()
        # Until a cohort says whose it is, any file that may hold patients is taken to.
        self._become("user" if brought else "open" if chapter.open_data else "synthetic")
        self._show(self._banner(), display_id=name, bonebook_banner=True)
        self._show(styling.stylesheet(chapter.root), bonebook_style=True)
        rows = (
            [markup.Html(f"<code>{n}</code>"), self._value(n), p.meaning, p.allowed]
            for n, p in declared.items()
        )
        table = markup.grid(["Parameter", "This run", "Meaning", "Allowed"], rows)
        self._show(markup.folded(f"The {len(declared)} parameters of this run", table))
        if self.replay:
            self._take_over(self.replay)

    def _take_over(self, replay: Replay) -> None:
        recording = replay.recording
        self.depends_on([recording.folder])
        self._results, self._cautions = recording.record["results"], recording.record["cautions"]
        self._found = {each["id"]: claims.found_in(each) for each in recording.record["claims"]}
        replay.copy_files(self.folder)
        self._show(replay.sources)
        guard().replay = replay

    def recorded(self, chapter: str) -> dict[str, float]:
        """The results of another chapter's recorded run, to quote."""
        recording = Recording(Chapter(self._chapter.root, chapter))
        self.depends_on([recording.folder / "results.json"])
        return {name: each["value"] for name, each in recording.record["results"].items()}

    def _value(self, name: str) -> str:
        value = self.parameters[name]
        text = "empty" if value in ("", [], {}, None) else str(value)
        return f"{text} (changed)" if name in self._changed else text

    def _show(
        self, html: str, display_id: str | None = None, update: bool = False, **record: Any
    ) -> None:
        marked = {REPORTED: self.origin, **record}
        display(
            {"text/html": html}, raw=True, metadata=marked, display_id=display_id, update=update
        )

    def _become(self, origin: Origin) -> None:
        #: Whose data these are: the most private of the cohorts so far.
        self.origin = origin
        guard().protect(origin == "user")

    def _banner(self) -> str:
        size = "This is a full run."
        if self.replay:
            size = f"This is a recorded run: nothing was computed just now. {self.replay.how}"
        elif self.quick:
            size = "This is a quick run, with small cohorts and short loops."
        elif self._settings and self.origin != "user":
            size = f"A full run, with changed settings: {', '.join(self._settings)}."
        return markup.paragraph(f"{_WHOSE[self.origin]} {size}", "banner")

    def reveal(self) -> None:
        """In JupyterLab, show every output from here on, though it may hold patients' rows."""
        guard().withholds = False

    def path(self, relative: str) -> Path:
        """Where to write a file of this chapter, such as `models/network.keras`."""
        path = self.folder / relative
        if any(path.resolve() == Path(read).resolve() for read in self._named):
            raise InputError(f"This run would replace its own input, {path}. Copy that elsewhere.")
        self._by_lessons += [path] * guard().in_lesson
        path.parent.mkdir(parents=True, exist_ok=True)
        if relative.startswith("private/"):
            private_folder(self.folder / "private")
        return path

    def depends_on(self, paths: Iterable[Path]) -> None:
        """Name files read beyond the parameters, so that a change to one reruns the chapter."""
        self._inputs |= {str(path): checksum(path) for path in paths}

    def say(self, text: str) -> None:
        """A sentence about this run. Fixed prose must hold for every run."""
        self._show(markup.paragraph(text))

    def caution(self, text: str) -> None:
        """A reason to doubt this run, repeated at the top of the page. Empty text says nothing."""
        if text and text not in self._cautions:
            self._cautions.append(text)
            self._show(markup.paragraph(f"Caution: {text}", "caution"), bonebook_banner=True)

    def listing(self, code: str, language: str) -> None:
        """Show source code that lives outside the chapter, such as a query."""
        self._show(highlight(code, get_lexer_by_name(language), HtmlFormatter()))

    def result(
        self, name: str, value: Value, low: float = math.nan, high: float = math.nan
    ) -> None:
        """Keep a number, or a row with `estimate`, `low` and `high`, in results.json."""
        self._by_lessons += [name] * guard().in_lesson
        ends = map(claims.finite, _numbers(value, low, high))
        self._results[name] = dict(zip(("value", "low", "high"), ends, strict=True))
        if self.origin != "user" and claims.is_quoted(name):
            self._show(
                markup.anchor(
                    f"result-{name}",
                    f"{human(name)}, {with_interval(**self._results[name])}, is computed here.",
                )
            )

    def claim(
        self, id: str, value: Value, low: float = math.nan, high: float = math.nan, **known: float
    ) -> None:
        """Give our value for a claim, with the generator's `truth` or a study's `power` if known."""
        if id not in self._claims:
            raise KeyError(f"data/published/claims lists no claim {id!r} for {self.name}")
        self._found[id] = claims.Found(*_numbers(value, low, high), **known)
        self._show(
            markup.anchor(
                f"claim-{id}",
                f"Our value, {with_interval(*self._found[id][:3])}, is computed here.",
            )
        )

    def table(
        self, name: str, frame: pd.DataFrame, caption: str, *, across: str = "", fold: bool = False
    ) -> None:
        """Show a table and save it. `across` spreads an index level of estimates over the columns."""
        frames.write_csv(frame, self.path(f"tables/{name}.csv"))
        html = frames.to_html(frame, "" if fold else caption, f"table-{name}", across)
        if not fold:
            self._keep("table", Exhibit(name, caption, frames.as_text(frame, across)))
        self._show(markup.folded(caption, html) if fold else html)

    def figure(self, name: str, figure: Figure, caption: str, alt: str) -> None:
        """Show a figure and save it. `alt` tells a reader who cannot see it what is drawn."""
        png = figures.to_png(figure)
        self.path(f"figures/{name}.png").write_bytes(png)
        self._keep("figure", Exhibit(name, caption, png))
        for kind in ("svg", "pdf") if self._for_paper else ():
            figure.savefig(self.path(f"figures/{name}.{kind}"), bbox_inches="tight")
        self._show(markup.picture(png, caption, alt, f"figure-{name}", figures.is_shaded(figure)))

    def _keep(self, kind: str, exhibit: Exhibit) -> None:
        if self._for_paper and not guard().in_lesson:
            self._exhibits[f"{kind} {exhibit.name}"] = exhibit

    def document(
        self, title: str, methods: str, checklist: Mapping[str, tuple[list[str], str]]
    ) -> None:
        """Write `report.docx`: the methods, the unfolded tables and figures so far, and a checklist."""
        notes = [_WHOSE[self.origin]] * (self.origin != "user") + [
            f"Caution: {c}" for c in self._cautions
        ]
        command = self._command
        for place in self._named:  # a paper should not hold the author's folders
            command = command.replace(place, Path(place).name)
        exhibits = list(self._exhibits.values())
        write_document(
            self.path("report.docx"), title, notes, methods, command, exhibits, checklist
        )
        self.say(methods)

    @property
    def _command(self) -> str:
        return provenance.command(
            self.name, self._chapter.explicit(self.parameters, self.quick), self.quick
        )

    def slider(
        self,
        name: str,
        states: Mapping[str, Figure],
        control: str,
        caption: str,
        alt: str,
        start: int = 0,
    ) -> None:
        """A figure for each value of a `control`, with a slider. The one at `start` is saved."""
        pictures = {label: figures.to_png(figure) for label, figure in states.items()}
        start %= len(pictures)
        self.path(f"figures/{name}.png").write_bytes(list(pictures.values())[start])
        self._show(
            markup.slider(
                pictures,
                start,
                control,
                caption,
                alt,
                f"figure-{name}",
                any(map(figures.is_shaded, states.values())),
            )
        )

    def may_summarise(self, people: int) -> bool:
        """Whether a summary of so many may be shown. That of a user's few would show them."""
        return self.origin != "user" or people >= FEWEST_SHOWN

    def private(
        self,
        name: str,
        item: pd.DataFrame | Figure,
        caption: str,
        alt: str = "",
        *,
        fold: bool = False,
    ) -> None:
        """Anything that shows single patients. On a user's data it goes to `private/` instead."""
        if self.origin != "user" and isinstance(item, Figure):
            return self.figure(name, item, caption, alt)
        if isinstance(item, Figure):
            path = self.path(f"private/{name}.png")
            path.write_bytes(figures.to_png(item))
        else:
            path = self.path(f"private/{name}.csv")
            frames.write_csv(item, path)
            if self.origin != "user":
                html = frames.to_html(
                    frames.first_rows(item), "" if fold else caption, f"table-{name}"
                )
                return self._show(markup.folded(caption, html) if fold else html)
        return self._show(
            markup.paragraph(
                f"This shows single patients, so it is kept off the page, in `private/{path.name}`.",
                "note",
            )
        )

    def model(self, name: str, model: SavedModel, schema: Schema | None = None) -> None:
        """Save `models/<name>.json` and its calculator. With a `schema`, check a regression's signs."""
        made_up = "synthetic" in (self.origin, model.data if model.updates else "")
        model = model.model_copy(update={"data": "synthetic" if made_up else "user"})
        model.save(self.path(f"models/{name}.json"))
        if schema and not model.equations[0].layers:
            caption = f"The coefficients in models/{name}.json"
            self.table(f"model_{name}", models.coefficients(model), caption, fold=True)
            self.caution(models.reversed_effects(name, model, schema))
        doubts = [each for each in self._cautions if ".json" not in each or f" {name}.json" in each]
        page = calculator_page(model, self.parameters.get("horizon"), doubts, self._chapter.root)
        self.path(f"models/{name}.html").write_text(page, encoding="utf-8")

    def cohort(self, cohort: Cohort, reference: Mapping[str, str] | None = None) -> pd.DataFrame:
        """Say who these people are and how they were read, beside a paper's `reference`."""
        if ORIGINS.index(cohort.origin) > ORIGINS.index(self.origin):
            self._become(cohort.origin)
            self._show(self._banner(), display_id=self.name, update=True, bonebook_banner=True)
        for kept in self._by_lessons if self.origin == "user" else []:
            self._results.pop(kept, None) if isinstance(kept, str) else kept.unlink(missing_ok=True)
        self.depends_on(cohort.files)
        for name, count in (intake.counts(cohort) | cohort.counts).items():
            self.result(name, count)
        if text := " ".join([*intake.account(cohort), *cohort.notes]):
            self.say(text)
        for name, (frame, caption) in intake.tables(cohort, reference or cohort.reference).items():
            self.table(name, frame, caption, fold=len(frame) > 30)
        for doubt in [*cohort.cautions, *intake.warning_signs(cohort)[:10]]:
            self.caution(doubt)
        return cohort.frame

    def finish(self) -> None:
        """Set our values beside the paper's, show how to repeat the run, and write results.json."""
        if self.replay:
            self.replay.check()
        judged = not (self.quick or self._settings)
        records = [c.record(self._found.get(c.id), judged=judged) for c in self._claims.values()]
        if records and self.origin == "user":
            records = []
            self.say("This run used your data, so it passes no verdict on the paper.")
        elif records:
            entries = zip(self._claims.values(), records, [""] * len(records), strict=True)
            self._show(ledger.tables(entries))
            if not judged:
                self.say(
                    "In a quick run, or with changed settings, only recomputed claims are judged."
                )
        self.depends_on(own_files())
        record = {
            "format": RESULTS_FORMAT,
            "chapter": self.name,
            "data": self.origin,
            "quick": self.quick,
            "parameters": self.parameters,
            "inputs": self._named,
            "command": self._command,
            "versions": provenance.versions(),
            "seconds": round(time.monotonic() - self._started, 1),
            "cautions": self._cautions,
            "results": self._results,
            "claims": records,
        }
        if self.replay:
            then = self.replay.recording.record
            record |= {name: then[name] for name in ("recorded", "inputs", "versions", "seconds")}
            record["command"] = self.replay.command
        self.path("results.json").write_text(json.dumps(record, indent=1, allow_nan=False), "utf-8")
        self.path(READ_FILES).write_text(json.dumps(self._inputs), "utf-8")
        repeat = f"<pre>{markup.safe(record['command'])}</pre>"
        self._show(
            f'<div class="bb-repeat {markup.PLAIN}">To repeat this run:{repeat}</div>',
            bonebook=record,
        )
