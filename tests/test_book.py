"""The whole book at `--quick` size: built from a wheel outside the checkout, and read in Chromium."""

import ast
import json
import os
import re
import runpy
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import jupytext
import numpy as np
import pandas as pd
import pytest
from pytest import approx
from support import BIN, ROOT, bonebook, results

from helpers.bone.garvan import garvan_risk
from helpers.bone.kfrs import FACTORS, kfrs_model
from helpers.chapters import in_contents
from helpers.report import claims
from helpers.runner.planning import discover

pytestmark = pytest.mark.xdist_group("book")
CHAPTERS = in_contents(ROOT)


def pages(out):
    return sorted(
        path
        for folder in ("book", "docs", "notebooks")
        for path in (out / "html" / folder).rglob("*.html")
    )


def tagged(cells, tag):
    return [cell for cell in cells if tag in cell["metadata"].get("tags", [])]


def test_every_chapter_is_in_the_contents():
    assert discover(ROOT) == CHAPTERS


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_a_chapter_records_its_run_and_shows_nothing_raw(out, chapter):
    record = results(out, chapter.name)
    whose = ("open", False) if chapter.open_data else ("synthetic", True)
    assert (record["format"], record["data"], record["quick"]) == (1, *whose)
    for claim in record["claims"]:
        judged = claim["evidence"] in ("recomputed", "real")
        assert (claim["verdict"] != "not_judged") == judged
        assert claim["value"] is not None or claim["evidence"] != "recomputed", claim
    cells = json.loads((out / chapter.name / "notebook.ipynb").read_text())["cells"]
    plain = (o.get("data", {}).get("text/plain", "") for c in cells for o in c.get("outputs", []))
    assert not any(re.match(r"<Axes|\[Text|<\S+ (object )?at 0x", "".join(text)) for text in plain)
    assert len(tagged(cells, "exercise")) >= 3
    assert any(cell.get("outputs") for cell in tagged(cells, "solution"))
    page = (out / f"html/notebooks/{chapter.name}.html").read_text()
    assert f"This is a {'recorded' if chapter.open_data else 'quick'} run" in page
    assert f"_sources/notebooks/{chapter.name}.ipynb" in page


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda chapter: chapter.name)
def test_what_a_chapter_does_by_hand_agrees_with_the_helper(out, chapter):
    """A `gap_` is between two ways to one number. A `near_` also has another split or sample."""
    for name, result in results(out, chapter.name)["results"].items():
        if name.startswith(("gap_", "near_")):
            assert abs(result["value"]) < (1e-4 if name[0] == "g" else NEAR[name]), name


NEAR = {
    "near_balanced_first": 0.12,
    "near_split_first": 0.2,
    "near_keras": 0.1,
    "near_bootstrap": 0.015,
    "near_net_benefit": 0.03,
    "near_age_60": 0.05,
    "near_auc": 0.005,
    "near_concordance": 0.002,
    "near_observed": 0.001,
    "near_held_out": 0.03,
    "near_p": 0.15,
}
#: Each "change a parameter" exercise, a result that it asks about, and the way that it must move.
EXERCISES = {
    "foundations/bone_density": ({"age": 85}, "fractures_above_the_line", -1),
    "foundations/judging_predictions": ({"threshold": 0.4}, "cost_of_overstating", 1),
    "foundations/competing_risks": ({"death_rate": 0}, "fine_gray_ratio", 1),
    "diabetes/cohort": ({"codes": "733.0x"}, "cases", -1),
    "diabetes/benchmark": ({"threshold": 0.3}, "sensitivity", 1),
    "diabetes/explanation": ({"variants": ["LR_C1"]}, "largest_importance", 1),
    "diabetes/leakage": ({"effect_size": 0}, "auc_split_first", -1),
    "dubbo/genetic_score": ({"bmd_covariates": ["sex"]}, "score_effect_on_bmd", 0),
    "dubbo/fracture_risk": ({"cut_points": [0.2]}, "nri", 0),
    "dubbo/bone_loss": ({"least_scans": 4}, "sd_of_change", -1),
    "dubbo/net_benefit": ({"threshold": 0.03}, "gain_women_base_over_treat_all", -1),
    "dubbo/hip_network": ({"penalty": 0, "hidden_sizes": [16]}, "auc_network_training", 1),
    "kfrs/cohort": ({"mortality": 3}, "rate_women", 1),
    "kfrs/model": ({"horizon": 3}, "lowest_table_4_women", -1),
    "kfrs/validation": ({"n": 20_000}, "concordance_women", 0),
    "radiomics/segmentation": ({"height_loss": 0.1}, "fractured_at_baseline", 1),
    "radiomics/features": ({"bin_width": 50}, "contrast", -1),
    "radiomics/models": ({"n_radiomic": 15}, "cutoff", 0),
    "practice/score_patients": ({"models": ["garvan"]}, "scored_ost_index", 0),
    "practice/develop_model": ({"patients": 300}, "shrinkage", -1),
    "practice/validate_model": ({"death": "censors"}, "observed_expected_KFRS centred", 1),
}
TELL = """
# %%
import json, sys
heavy = {"tensorflow", "shap", "xgboost", "lightgbm", "catboost"} & set(sys.modules)
report.path("loaded.json").write_text(json.dumps(sorted(heavy)));
"""


@pytest.fixture(scope="module")
def exercised(out, tmp_path_factory):
    """The book, built with each chapter's exercise done."""
    bonebook("new", book := tmp_path_factory.mktemp("student") / "book")
    for chapter in in_contents(book):
        values = EXERCISES.get(chapter.name, [{}])[0]
        typed = "".join(f"{name} = {value!r}\n" for name, value in values.items())
        text = chapter.script.read_text().replace("report = Report(", f"{typed}report = Report(")
        chapter.script.write_text(text + TELL * bool(values))
    done = subprocess.run(
        [BIN / "bonebook", "build", "--quick", "--jobs", "1"],
        cwd=book,
        env=os.environ | {"PYTHONPATH": str(out.parents[1] / "site")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return book / "_build/book"


@pytest.mark.parametrize("name", EXERCISES)
def test_an_exercise_moves_what_it_asks_about(out, exercised, name):
    values, result, way = EXERCISES[name]
    asked = (ROOT / f"notebooks/{name}.py").read_text().partition("**Change a parameter.**")[2]
    assert all(f"`{parameter}`" in asked.partition("# %%")[0] for parameter in values)
    before = results(out, name)["results"][result]["value"]
    after = results(exercised, name)["results"].get(result, {"value": 0})["value"]
    assert after != before and way in (0, np.sign(after - before))


@pytest.mark.parametrize("name", EXERCISES)
def test_a_chapter_loads_no_heavy_library_that_it_does_not_use(exercised, name):
    assert results(exercised, name)["results"]
    boosting = {"xgboost", "lightgbm", "catboost"}  # one of these may be the winner
    used = {"diabetes/benchmark": boosting, "diabetes/explanation": boosting | {"shap"}}
    used |= dict.fromkeys(
        ["dubbo/hip_network", "radiomics/segmentation"], frozenset(["tensorflow"])
    )
    assert set(json.loads((exercised / name / "loaded.json").read_text())) <= used.get(name, set())


def test_the_quick_books_network_gives_no_vertebra_anothers_name(out):
    found = {k: v["value"] for k, v in results(out, "radiomics/segmentation")["results"].items()}
    assert found["dice"] > max(0.88, found["dice_threshold"])
    refused = results(out, "radiomics/features")["results"]["scans_left_out"]["value"]
    assert found["levels_misnamed"] == 5 * refused <= 10  # so none has another's name


@pytest.mark.pyradiomics
def test_the_ledger_and_front_page_hold_every_study(out):
    ledger = (out / "html/book/ledger.html").read_text()
    assert ledger.count('class="bb-badge') == 2 * sum(
        len(claims.claims_of(study)) for study in claims.studies()
    )
    front = (out / "html/book/index.html").read_text()
    assert all(notes["grade"] in front for notes in claims.studies().values())
    verdicts = {c["id"]: c["verdict"] for c in results(out, "radiomics/models")["claims"]}
    assert (verdicts["above_chance"], verdicts["beats_frax_major"]) == ("agrees", "inconclusive")


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.targets, self.anchors = [], set()
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.anchors.add(found.get("id"))
        self.targets += [found[key] for key in ("href", "src") if found.get(key)]


def test_no_link_is_broken(out):
    parsed, broken = {page: Links(page) for page in pages(out)}, []
    for page, links in parsed.items():
        for target in (url for url in map(urlsplit, links.targets) if not url.scheme):
            path = (page.parent / unquote(target.path)).resolve() if target.path else page
            lost = (
                target.fragment
                and path in parsed
                and unquote(target.fragment) not in parsed[path].anchors
            )
            if not path.exists() or lost or "private" in path.parts[len(out.parts) :]:
                broken.append((page.name, target.geturl()))
    assert broken == []


def test_every_page_reads_offline_on_a_phone(out, browser):
    page, faults = browser.new_page(viewport={"width": 375, "height": 700}), []
    page.route(
        lambda url: not url.startswith("file:"),
        lambda route: (faults.append(route.request.url), route.abort()),
    )
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", lambda request: faults.append(request.url))
    for path in pages(out):
        page.goto(path.as_uri())
        if page.locator(".math").count():
            page.wait_for_selector(".math mjx-container", state="attached")
        assert (
            page.evaluate("[...document.images].filter(i => !i.naturalWidth || !i.alt).length") == 0
        ), path
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, path
        assert "Bonebook 0." in page.inner_text("footer.bd-footer-content")
    page.goto((out / "html/search.html").as_uri() + "?q=censoring")
    page.wait_for_selector("ul.search li a")
    assert [url for url in faults if not url.endswith(".html")] == []


def test_the_calculator_agrees_with_python(out, browser):
    page, rng = browser.new_page(), np.random.default_rng(0)
    page.goto((out / "html/book/calculator.html").as_uri())

    def enter(form, person):
        for name, value in person.items():
            control = page.locator(f"#{form} [name={name}]")
            if name == "sex":
                control.select_option(value)
            else:
                control.set_checked(bool(value)) if name in FACTORS else control.fill(str(value))
        return [
            float(each.get_attribute("data-risk"))
            for each in page.locator(f"#{form} [data-risk]").all()
        ]

    for sex, age, bmi in [
        ("female", 50, 18.4),
        ("male", 59.9, 18.5),
        ("female", 70, 23),
        ("male", 90, 25),
    ]:
        person = {"sex": sex, "age": age, "bmi": bmi} | dict(
            zip(FACTORS, rng.integers(0, 2, 7), strict=True)
        )
        expected = [kfrs_model(centred=c).risk(pd.DataFrame([person]), 7)[0] for c in (False, True)]
        assert enter("kfrs", person) == approx(expected)
        assert page.locator("#kfrs .bb-people").first.locator(".bb-hit").count() == round(
            100 * expected[0]
        )
        person = {
            "sex": sex,
            "age": max(age, 60),
            "t_score": -bmi / 10,
            "prior_fractures": 1,
            "falls": 5,
        }
        expected = [
            garvan_risk(pd.DataFrame([person]), site, years)[0]
            for site in ("hip", "any")
            for years in (5, 10)
        ]
        assert enter("garvan", person) == approx(expected)
    for age in (49, 90.5, "", "old"):
        assert enter("kfrs", {"age": age}) == [] and "from 50 to 90" in page.inner_text(
            "#kfrs [role=alert]"
        )

    enter("kfrs", {"age": 75, "recent_fracture": 1, "smoking": 1})
    page.goto((out / "html/book/course.html").as_uri())
    page.go_back()
    page.wait_for_timeout(200)
    now = {name: page.is_checked(f"#kfrs [name={name}]") for name in FACTORS}
    now |= {name: page.input_value(f"#kfrs [name={name}]") for name in ("sex", "age", "bmi")}
    row = pd.DataFrame([now]).astype({name: float for name in now if name != "sex"})
    assert enter("kfrs", {})[0] == approx(kfrs_model(centred=False).risk(row, 7)[0])

    page = browser.new_page()
    page.goto((out / "html/book/calculator.html").as_uri())
    page.focus("#kfrs [name=sex]")
    for key in (
        "Tab",
        "5",
        "0",
        "Tab",
        "Tab",
        "Space",
    ):  # Table 4: a woman of 50 with a recent fracture
        page.keyboard.press(key)
    assert "13.3%" in page.inner_text("#kfrs")


def test_a_class_copy_has_no_solutions_and_needs_none(tmp_path):
    bonebook("new", tmp_path / "class", "--without-solutions")
    for chapter in in_contents(tmp_path / "class"):
        cells, full = (
            jupytext.read(chapter.script).cells,
            jupytext.read(ROOT / f"notebooks/{chapter.name}.py").cells,
        )
        solutions = tagged(full, "solution")
        assert [c.source for c in cells] == [c.source for c in full if c not in solutions]
        # All that remains ran before the first solution did, so it cannot depend on one.
        assert all(
            c.cell_type == "markdown"
            for c in full[full.index(solutions[0]) :]
            if c not in solutions
        )
    assert str(tmp_path / "class") in bonebook(
        "run", "foundations/bone_density", "--quick", cwd=tmp_path / "class"
    )
    assert not any(
        b"ordinary bones break" in p.read_bytes()
        for p in (tmp_path / "class").rglob("*")
        if p.is_file()
    )


def test_the_stock_tools_work(tmp_path):
    bonebook("new", book := tmp_path / "book")
    notebook = "notebooks/kfrs/validation.ipynb"
    for command in (
        ["jupytext", "--sync", *book.glob("notebooks/*/*.py")],
        ["papermill", notebook, notebook, "-p", "n", "20000"],
        ["jupyter-book", "build", "-W", "."],
    ):
        environment = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        done = subprocess.run(
            [BIN / command[0], *command[1:]],
            cwd=book,
            env=environment,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    assert (
        "with changed settings: n"
        in (book / "_build/html/notebooks/kfrs/validation.html").read_text()
    )
    assert (
        "kfrs/validation.html#claim-concordance_men"
        in (book / "_build/html/book/ledger.html").read_text()
    )


def test_set_up_asks_for_the_pinned_python_and_says_so_if_there_is_none(tmp_path):
    bonebook("new", tmp_path / "class")
    make, asked = runpy.run_path(str(tmp_path / "class/make.py")), []

    def run(*command, needed=True):
        asked.append(" ".join(map(str, command)))
        return "--clear" in command

    make["set_up"].__globals__.update(run=run)
    pinned = "{}.{}".format(*sys.version_info)
    with pytest.raises(SystemExit, match=f"^Bonebook needs Python {pinned}. Install it"):
        make["set_up"]()
    assert f"--python {pinned}" in asked[-1]


def test_set_up_leaves_pyradiomics_until_there_is_a_compiler(tmp_path, capsys):
    bonebook("new", tmp_path / "class", "--without-solutions")
    make, installed = runpy.run_path(str(tmp_path / "class/make.py")), []

    def run(*command, needed=True):
        make["VENV"].mkdir(exist_ok=True)
        installed.extend(
            (make["ROOT"] / word).read_text() for word in map(str, command) if word.endswith(".txt")
        )
        return 0

    for compiler in (False, False, True, True):
        make["set_up"].__globals__.update(run=run, has_compiler=lambda found=compiler: found)
        make["set_up"]()
    assert [("pyradiomics" in lock, "lifelines" in lock) for lock in installed] == [
        (False, True),
        (True, False),
    ]
    assert capsys.readouterr().out.count("install a C compiler") == 2


@pytest.mark.skipif(not str(ROOT).isascii(), reason="an ASCII locale cannot name this folder")
def test_a_chapter_runs_in_an_ascii_locale(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    bonebook(
        "run", "kfrs/cohort", "--quick", "-p", "seed", 77, "--out", tmp_path / "my book", cwd=ROOT
    )
    assert "kg/m²" in (tmp_path / "my book/html/notebooks/kfrs/cohort.html").read_text("utf-8")


def test_imports_run_one_way():
    methods = {"evaluation", "survival", "learning", "genetics", "imaging", "bone", "tables"}
    methods.add("development")
    rank = {
        "runner": 1,
        "report": 3,
        "figures": 3,
        "studies": 4,
        "practice": 4,
        "real": 4,
    } | dict.fromkeys(methods, 2)
    for path in (ROOT / "src/helpers").rglob("*.py"):
        own = rank.get(path.relative_to(ROOT / "src/helpers").parts[0], 0)
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "helpers":
                names = node.module.split(".")[1:2] or [alias.name for alias in node.names]
                assert all(rank.get(name, 0) <= own for name in names), (path, node.module)
                assert "runner" not in names or own == rank["runner"], (path, node.module)


def test_no_helper_imports_a_heavy_library_until_it_is_used():
    modules = [
        ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
        for path in (ROOT / "src").rglob("*.py")
    ]
    script = f"import sys, {', '.join(m for m in modules if m != 'helpers.imaging.layers')}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tensorflow", "keras", "shap", "xgboost", "lightgbm", "catboost"} & set(loaded)
