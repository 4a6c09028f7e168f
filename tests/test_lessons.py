"""What every chapter's script must be like, for a student to read it and lift its code."""

import ast
import re

import jupytext
import pytest
from imblearn import FunctionSampler
from imblearn.pipeline import make_pipeline
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import MinMaxScaler, RobustScaler
from support import ROOT, SYNTHETIC, bonebook

from helpers import standard
from helpers.chapters import STANDARD, in_contents
from helpers.report.sphinx_extension import _only_reports
from helpers.studies import diabetes
from helpers.studies.diabetes import splitting
from helpers.tables import Request

every_chapter = pytest.mark.parametrize("chapter", in_contents(ROOT), ids=lambda c: c.name)


def unfolded(chapter):
    return [
        cell.source
        for cell in jupytext.read(chapter.script).cells
        if cell.cell_type == "code"
        and not {"hide-input", "parameters", "solution"} & set(cell.metadata.get("tags", []))
        and not _only_reports(cell.source)
    ]


@every_chapter
def test_unfolded_code_is_the_method_and_fits_the_page(chapter):
    for code in unfolded(chapter):
        assert not re.search(
            r"report\.(?!cohort|request)\w+\(|fit_once|cached|\b(caption|alt) =", code
        ), code
        assert max(map(len, code.splitlines())) <= 84, code
    for cell in jupytext.read(chapter.script).cells:
        if cell.cell_type == "code" and "solution" in cell.metadata.get("tags", []):
            assert max(map(len, cell.source.splitlines())) <= 84, cell.source


def imported(code):
    nodes = (n for n in ast.walk(ast.parse(code)) if isinstance(n, ast.Import | ast.ImportFrom))
    ours = ("helpers", "typing")
    return {
        alias.asname or alias.name
        for node in nodes
        for alias in node.names
        if not (getattr(node, "module", "") or alias.name).startswith(ours)
    }


@every_chapter
def test_unfolded_code_shows_the_import_of_every_library_name_that_it_uses(chapter):
    libraries, shown = imported(chapter.script.read_text()), set()
    for code in unfolded(chapter):
        shown |= imported(code)
        used = {node.id for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)}
        assert used & libraries <= shown, code


@every_chapter
def test_a_chapter_says_what_it_teaches_and_holds_no_raw_role(chapter):
    text = chapter.script.read_text()
    assert "**You will learn**" in text and not re.search(r"\{(term|cite:p)\}`", text)
    assert re.search(r"^# ## (The answer|What to take with you)", text, re.M)
    for cell in jupytext.read(chapter.script).cells:
        tags = cell.metadata.get("tags", [])
        if "solution" in tags and "remove-cell" not in tags:
            assert cell.metadata["jupyter"]["source_hidden"]


@every_chapter
def test_every_parameter_is_used(chapter):
    read = {
        node.id
        for node in ast.walk(ast.parse(chapter.script.read_text()))
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    assert set(chapter.parameters) <= read | set(vars(Request()))


def test_the_standard_run_is_that_of_the_scripts():
    assert (ROOT / STANDARD).read_text() == standard.standard_runs(ROOT)


@pytest.mark.parametrize("scaler", [RobustScaler(), MinMaxScaler()])
def test_another_scaler_works_in_the_benchmark(scaler):
    request = Request(str(SYNTHETIC / "diabetes/sample.csv"))
    patients = diabetes.load(request, simulate=diabetes.Settings(500, 1)).frame
    x, y = diabetes.predictors(patients), patients.osteoporosis
    prepare = make_pipeline(SimpleImputer(), scaler)
    splits = splitting.split_then_balance(x, y, prepare, FunctionSampler(validate=False), 1)
    ages = splits.in_units("test").age
    assert ages.tolist() == pytest.approx(x.age[ages.index].tolist())


def test_restore_brings_back_a_chapter_and_keeps_the_students_work(tmp_path):
    bonebook("new", book := tmp_path / "my book é", "--without-solutions")
    script = book / "notebooks/kfrs/model.py"
    original = script.read_bytes()
    for number in (1, 2):
        script.write_bytes(original + f"# My note {number}\n".encode())
        bonebook("restore", "kfrs/model", cwd=book)
        assert script.read_bytes() == original
    kept = sorted(path.read_text()[-10:] for path in book.glob("my-work/*/model.py"))
    assert kept == ["My note 1\n", "My note 2\n"]
