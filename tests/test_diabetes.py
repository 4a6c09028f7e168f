import glob
import gzip
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import pytest
from pytest import approx
from support import bonebook, lacking, results

from helpers.bone.saved_models import SavedModel
from helpers.errors import InputError
from helpers.studies import diabetes
from helpers.studies.diabetes import generator, mimic, modelling
from helpers.studies.diabetes.hospital import hospital
from helpers.studies.diabetes.variants import VARIANTS
from helpers.tables import Request


def load(data="", *rules, n=1500, seed=1, **more):
    return diabetes.load(Request(str(data)), *rules, simulate=diabetes.Settings(n, seed), **more)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_sql_returns_the_generators_truth(seed):
    truth, study = hospital(1500, seed, 1, 1)[1], load(seed=seed)
    columns = list(study.frame)
    pd.testing.assert_frame_equal(study.frame, truth[columns], check_dtype=False)
    narrow = load("", "733.0x", seed=seed)
    assert (
        narrow.frame.osteoporosis.tolist()
        == (truth.osteoporosis & ~(truth.other_disorder & (truth.version == 9))).tolist()
    )
    in_icu = load(seed=seed, window="icu").frame
    assert in_icu.id.tolist() == truth.id[truth.in_icu].tolist()


def test_the_papers_counts_and_consistent_blood():
    people = generator.patients(46_226, np.random.default_rng(0))
    assert people.osteoporosis.sum() == 3672
    assert people.true_risk.mean() == approx(people.osteoporosis.mean(), abs=0.003)
    ratio = (10 * people.hematocrit / people.red_blood_cells / people.mcv).dropna()
    assert ratio.between(0.99, 1.01).all()
    assert len(VARIANTS) == 70


def test_forests_that_share_their_trees_give_the_risks_of_forests_grown_alone():
    people = load().frame
    splits = modelling.standard_splits(
        diabetes.predictors(people), people.osteoporosis, 1, sound=False
    )
    names = ["RF_100", "ET_100", "RF_depth8", "RF_50", "Ada_50", "ET_50", "Ada_100"]
    risks = modelling.validation_risks([VARIANTS[name] for name in names], splits, 3)
    assert list(risks) == names
    for name in names:
        alone = VARIANTS[name].build(3).fit(splits.x["training"], splits.y["training"])
        assert risks[name] == approx(alone.predict_proba(splits.x["validation"])[:, 1])


def test_the_sound_order_learns_nothing_from_held_out_rows():
    study = load()
    splits = modelling.standard_splits(
        diabetes.predictors(study.frame), study.frame.osteoporosis, 1, sound=True
    )
    spoiled = study.frame.copy()
    spoiled.loc[splits.y["test"].index.union(splits.y["validation"].index), ["age", "sodium"]] += 50
    again = modelling.standard_splits(
        diabetes.predictors(spoiled), study.frame.osteoporosis, 1, sound=True
    )
    pd.testing.assert_frame_equal(again.x["training"], splits.x["training"])
    assert splits.y["training"].mean() == 0.5 and splits.y["test"].mean() == approx(
        study.frame.osteoporosis.mean(), abs=0.005
    )
    assert splits.x["training"].female.nunique() == 2
    leaky = modelling.standard_splits(
        diabetes.predictors(study.frame), study.frame.osteoporosis, 1, sound=False
    )
    assert sum(map(len, leaky.y.values())) == 4 * study.frame.osteoporosis.sum()


def test_the_demo_has_35_patients_and_too_few_cases(realdata):
    study = load(realdata / "mimic_iv_demo")
    assert (study.counts["patients_with_diabetes"], study.frame.osteoporosis.sum()) == (35, 1)
    assert study.left_out["Over 30% of tests missing"] == 2  # a third was tested on the way in
    assert study.frame.id[study.frame.osteoporosis == 1].tolist() == ["10012853"]
    with pytest.raises(InputError, match="1 case is too few"):
        diabetes.caution(diabetes.predictors(study.frame), study.frame.osteoporosis)


def test_a_damaged_mimic_file_is_not_quoted(tmp_path):
    for name, frame in hospital(500, 1, 1, 1)[0].items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    assert len(load(tmp_path).frame.osteoporosis) == 500
    with (tmp_path / "patients.csv").open("a") as file:
        file.write("77777777,F,Mrs Secret,2150\n")
    with pytest.raises(InputError, match="anchor_age") as error:
        load(tmp_path)
    assert "Secret" not in str(error.value) and "77777777" not in str(error.value)


def test_an_impossible_result_is_counted_and_stays_out_of_the_mean(tmp_path):
    tables, truth = hospital(500, 1, 1, 1)
    patient, labs = int(truth.id[0]), tables["labevents"]
    own = (labs.subject_id == patient) & (labs.itemid == diabetes.TESTS["potassium"].mimic_item)
    tables["labevents"] = pd.concat([labs[~own], labs[own].iloc[[0, 0]].assign(valuenum=[4, 9999])])
    for name, frame in tables.items():
        frame.to_csv(tmp_path / f"{name}.csv", index=False)
    cohort = load(tmp_path)
    assert cohort.frame.potassium[0] == 4 and cohort.counts["impossible_results"] == 1


@pytest.mark.parametrize("suffix", ["csv", "csv.gz", "parquet"])
@pytest.mark.parametrize("cut", ["labevents", "admissions", "diagnoses_icd", "patients"])
def test_a_mimic_file_that_is_cut_short_is_refused(tmp_path, suffix, cut):
    for name, frame in hospital(500, 1, 1, 1)[0].items():
        write = frame.to_parquet if suffix == "parquet" else frame.to_csv
        write(tmp_path / f"{name}.{suffix}", index=False)
    whole = (path := tmp_path / f"{cut}.{suffix}").read_bytes()
    for end in range(len(whole) * 7 // 10, len(whole) * 7 // 10 + 40, 3):
        if whole[end - 1 : end] != b"\n":
            path.write_bytes(whole[:end])
            with pytest.raises(InputError, match=r"cannot be read|cut short"):
                load(tmp_path)


def test_nhanes_files_that_are_left_out_are_named(realdata, tmp_path):
    for path in (realdata / "nhanes").glob("*_[HJ].csv.xz"):
        if path.name != "OSQ_H.csv.xz":
            shutil.copy(path, tmp_path)
    shutil.copy(tmp_path / "DEMO_J.csv.xz", tmp_path / "P_DEMO.csv.xz")
    cohort = load(tmp_path)
    said = " ".join(cohort.notes)
    assert "again: P_DEMO.csv.xz" in said and "have no OSQ file: BIOPRO_H.csv.xz" in said
    assert cohort.origin == "open" and cohort.frame.id.astype(int).min() > 93_702  # cycle J's first


@pytest.fixture
def postgresql():
    """A server of our own, on a socket in a temporary folder."""
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default="")
    tools = Path(found or lacking("PostgreSQL is not installed")).resolve().parent
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        if user:
            shutil.chown(folder, user)

        def run(tool, *words):
            subprocess.run(
                [tools / tool, "-D", f"{folder}/db", *words],
                user=user,
                cwd=folder,
                check=True,
                stdout=subprocess.DEVNULL,
            )

        run("initdb", "-U", "tester", "-A", "trust", "--no-sync")
        run("pg_ctl", "-o", f"-k {folder} -c listen_addresses=''", "-l", f"{folder}/log", "start")
        yield f"postgresql:///postgres?host={folder}&user=tester"
        run("pg_ctl", "-m", "immediate", "stop")


def test_postgresql_gives_the_same_table(realdata, postgresql):
    folder = realdata / "mimic_iv_demo"
    with psycopg.connect(postgresql) as database:
        database.execute("CREATE SCHEMA mimiciv_hosp; CREATE SCHEMA mimiciv_icu")
        for name, path in mimic.files_in(folder).items():
            content = gzip.decompress(path.read_bytes())
            types = mimic.LAYOUT[name] | {"valuenum": "FLOAT8", "icd_code": "CHAR(7)"}
            columns = ", ".join(
                f"{c} {types.get(c, 'TEXT')}" for c in content.split(b"\n")[0].decode().split(",")
            )
            table = f"mimiciv_{path.parent.name}.{name}"
            database.execute(f"CREATE TABLE {table} ({columns})")
            with database.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv, HEADER)") as copy:
                copy.write(content)
    for window in ("admission", "icu"):
        ours, theirs = (load(source, window=window) for source in (str(folder), postgresql))
        pd.testing.assert_frame_equal(ours.frame, theirs.frame, check_exact=True)
        assert ours.left_out == theirs.left_out


def test_nhanes_runs_every_chapter_and_shows_the_leak(realdata, tmp_path):
    bonebook(
        "run",
        "diabetes",
        "-p",
        "data",
        realdata / "nhanes",
        "-p",
        "variants",
        "ET_50, LR_C1, XGB_depth3",
        "--out",
        tmp_path,
    )
    found = results(tmp_path, "diabetes/leakage")
    assert found["results"]["cases"]["value"] == 294
    assert found["results"]["auc_published_order"]["value"] == approx(0.88, abs=0.05)
    assert found["results"]["auc_split_first"]["value"] == approx(0.72, abs=0.07)
    assert found["claims"] == []
    assert SavedModel.load(tmp_path / "diabetes/benchmark/models/logistic.json").data == "user"
