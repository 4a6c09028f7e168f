"""The built book in Chromium, opened from disk as most readers will."""

import json
import re

import pytest
from support import ROOT, results

pytestmark = pytest.mark.xdist_group("book")
PHONE = {"width": 375, "height": 700}


@pytest.fixture
def visit(out, browser):
    context, errors = browser.new_context(viewport=PHONE, has_touch=True), []
    page = context.new_page()
    page.on("pageerror", lambda error: errors.append(str(error)))

    def open_page(name, query=""):
        page.goto((out / f"html/{name}.html").as_uri() + query)
        return page

    yield open_page
    context.close()
    assert errors == []


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("0.862", "diabetes|ledger|index"),
        ("c-statistic", "glossary|kfrs|judging"),
        ("SMOTE", "diabetes"),
    ],
)
def test_search_puts_the_right_page_first(visit, query, page):
    first = visit("search", f"?q={query}").locator("ul.search li").first
    assert re.search(page, first.locator("a").get_attribute("href"))
    assert query.lower() in first.inner_text().lower()


def test_search_shows_a_query_as_text(visit):
    said = visit("search", "?q=<b>nothing</b>").inner_text("#search-results")
    assert "No page holds “<b>nothing</b>”" in said


def test_download_saves_the_notebook(visit):
    page = visit("notebooks/kfrs/model")
    with page.expect_download() as download:
        page.locator("a.btn-download-source-button").first.dispatch_event("click")
    assert download.value.suggested_filename == "model.ipynb"
    assert len(json.loads(download.value.path().read_bytes())["cells"]) > 20


def test_a_solutions_title_opens_it(visit):
    solution = visit("notebooks/foundations/bone_density").locator(".solution").first
    closed = solution.bounding_box()["height"]
    solution.locator(".admonition-title a").click()
    solution.page.wait_for_timeout(600)
    assert solution.bounding_box()["height"] > closed + 20


@pytest.mark.parametrize(
    "part", ["foundations", "diabetes", "dubbo", "kfrs", "radiomics", "real", "practice"]
)
def test_each_part_has_a_slider_for_keys_and_touch_that_prints_as_a_still(out, visit, part):
    if part == "radiomics":
        results(out, "radiomics/segmentation")
    chapter = next(
        path.stem
        for path in sorted(out.glob(f"html/notebooks/{part}/*.html"))
        if 'class="bb-slider"' in path.read_text()
    )
    page = visit(f"notebooks/{part}/{chapter}")
    handle = page.locator(".bb-slider input").first
    figure = handle.locator("xpath=ancestor::*[.//img][1]")

    def state():
        [picture] = figure.locator("img:visible").all()
        return picture.get_attribute("src"), figure.locator("output").inner_text()

    handle.press("End")
    last = state()
    handle.tap(position={"x": 4, "y": 20})
    first = state()
    assert first[0] != last[0] and first[1] != last[1]
    page.emulate_media(media="print")
    assert state() == first and not handle.is_visible()


def test_a_figure_can_be_enlarged_on_a_phone(visit):
    page = visit("notebooks/foundations/bone_density")
    page.locator(".cell_output img:visible").first.tap()
    assert page.locator("dialog.bb-enlarged img").bounding_box()["width"] > 1.5 * PHONE["width"]
    page.keyboard.press("Escape")
    assert not page.is_visible("dialog.bb-enlarged")


@pytest.mark.parametrize("name", [f"docs/{page.stem}" for page in sorted(ROOT.glob("docs/*.md"))])
def test_no_code_in_the_manual_wraps_on_a_laptop(visit, name):
    page = visit(name)
    page.set_viewport_size({"width": 1280, "height": 800})
    page.add_style_tag(content="article pre { white-space: pre !important }")
    too_wide = "all => all.filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"
    assert page.locator("article pre").evaluate_all(too_wide) == []


def test_each_number_on_the_front_page_leads_to_where_it_was_computed(out, visit):
    links = visit("book/index").locator("article a[href*='#result-'], article a[href*='#claim-']")
    targets = {link.get_attribute("href") for link in links.all()}
    assert len(targets) >= 6
    for target in targets:
        name, anchor = target.removeprefix("../").split(".html#")
        page = visit(name, f"#{anchor}")
        page.wait_for_function(
            "id => Math.abs(document.getElementById(id).getBoundingClientRect().top - 300) < 400",
            arg=anchor,
        )


def test_on_a_phone_the_calculators_refusal_is_in_view(visit):
    page = visit("book/calculator")
    page.click("#kfrs [name=age]")
    page.fill("#kfrs [name=age]", "30")
    reason = page.locator("#kfrs label").get_by_text("from 50 to 90")
    assert 0 <= reason.bounding_box()["y"] < PHONE["height"]
