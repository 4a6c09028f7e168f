import os
import shutil
import subprocess
import zipfile

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright
from support import BIN, NO_PYRADIOMICS, ROOT, lacking, outside_folder

from helpers.runner import child

# For pytest's workers, which are started after this and have a core each.
os.environ.update(child.NUMERICS)
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if NO_PYRADIOMICS and item.get_closest_marker("pyradiomics"):
        lacking(NO_PYRADIOMICS)


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Tests never read or fill the user's cache."""
    os.environ["BONEBOOK_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def outside():
    """The folder that BONEBOOK_TEST_DATA names. It holds `realdata/` and `oracles/`."""
    return outside_folder() or lacking("BONEBOOK_TEST_DATA does not name a folder with realdata/")


@pytest.fixture(scope="session")
def realdata(outside):
    return outside / "realdata"


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or lacking("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    """The quick book, built from a wheel, in a folder with a space and an accent."""
    place = tmp_path_factory.mktemp("elsewhere") / "my clàss"
    place.mkdir()
    subprocess.run([BIN / "uv", "build", "-q", "--out-dir", place, ROOT], check=True)
    zipfile.ZipFile(next(place.glob("*.whl"))).extractall(place / "site")
    (place / "helpers.py").write_text("raise SystemExit('the wrong helpers')")
    environment = os.environ | {"PYTHONPATH": str(place / "site")}
    done = subprocess.run(
        [BIN / "bonebook", "build", "--quick"],
        cwd=place,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert f"Book: {place / 'site/helpers/_book'}" in done.stdout
    return place / "_build/book"
