"""Each study's sample: it can be regenerated, it runs as `data`, and its patients stay private."""

import shutil
import stat

import pandas as pd
import pytest
from support import ROOT, bonebook, results

from helpers.runner.planning import select
from helpers.studies.__main__ import regenerate

STUDIES = sorted(folder.name for folder in (ROOT / "data/synthetic").iterdir())
MARKER = "ZQXMARK"
#: The decimals planted in the oldest age and the longest follow-up, which no summary may show.
DIGITS = "314159"


@pytest.mark.parametrize(
    "study",
    [pytest.param(s, marks=[pytest.mark.pyradiomics] * (s == "radiomics")) for s in STUDIES],
)
def test_the_sample_regenerates_and_runs_without_leaking(study, tmp_path):
    shipped, folder, out = ROOT / "data/synthetic" / study, tmp_path / "sample", tmp_path / "out"
    regenerate(study, folder)
    shutil.copy(shipped / "sample.yml", folder)
    assert {p.name for p in shipped.iterdir()} == {p.name for p in folder.iterdir()} | {
        "settings.yaml"
    }
    planted = 0
    for path in folder.glob("*.csv"):
        pd.testing.assert_frame_equal(
            pd.read_csv(path), pd.read_csv(shipped / path.name), rtol=1e-3, atol=1e-6
        )
        if "id" in (table := pd.read_csv(path, dtype=str, na_filter=False)):
            extra = {"remarks": MARKER + " note"} if path.name == "sample.csv" else {}
            for name in {"age", "age_years", "time_years", "time_any"} & set(table):
                top = table[name].astype(float).idxmax()
                table.loc[top, name] = f"{int(float(table[name][top]))}.{DIGITS}"
            table.assign(id=MARKER + table.id, **extra).to_csv(path, index=False)
            planted += 1
    assert planted

    options = "--quick", "--jobs", 1, "-f", folder / "sample.yml", "--out", out
    log = bonebook("run", study, *options, cwd=ROOT)
    assert MARKER not in log and f".{DIGITS}" not in log
    for path in (path for path in out.rglob("*") if path.is_file()):
        if path.parent.name == "private":
            assert stat.S_IMODE(path.parent.stat().st_mode) == 0o700
        else:
            assert "_static" in path.parts or f".{DIGITS}".encode() not in path.read_bytes(), path
            assert (
                MARKER.encode() not in path.read_bytes()
                and MARKER.lower().encode() not in path.read_bytes()
            ), path
    for chapter in select(ROOT, study):
        record, page = (
            results(out, chapter.name),
            (out / f"html/notebooks/{chapter.name}.html").read_text(),
        )
        assert record["data"] == "user" and str(folder) in record["command"]
        assert all(
            value.split(":")[0] in ("sha256", "folder") for value in record["inputs"].values()
        )
        assert "Your own data." in page and "bb-badge" not in page and "Exercises" not in page
