"""Each refusal of a table ends in a parameter file. Following it gives a run, and the right people."""

import pandas as pd
import pytest
from support import ROOT, SYNTHETIC, advised, bonebook, results

from helpers.advice import Fix, advice, parameter_file
from helpers.errors import InputError
from helpers.runner.planning import plan, select
from helpers.studies import dubbo, kfrs
from helpers.tables import Request, load

CLEAN = pd.read_csv(SYNTHETIC / "kfrs/sample.csv")[:600]


def some(table, column, value, rows=(3, 40, 77)):
    return table.assign(
        **{column: table[column].astype(object).mask(table.index.isin(rows), value)}
    )


#: What is wrong, the answers to the blanks, and how many people the advice says that it leaves out.
REFUSALS = {
    "another name": (lambda t: t.rename(columns={"age": "Alter"}), ["Alter"], 0),
    "a near miss": (lambda t: t.rename(columns={"smoking": "Smoker"}), [], 0),
    "a near miss in other codes": (lambda t: t.assign(Smoker=2 - t.smoking).drop(columns="smoking"), ["no", "yes"], 0),
    "a related heading": (lambda t: t.rename(columns={"high_alcohol": "Alcohol"}), ["Alcohol"], 0),
    "two candidates": (lambda t: t.rename(columns={"age": "AGE"}).assign(**{"Age (years)": 70}), ["AGE"], 0),
    "sex in numbers": (lambda t: t.assign(sex=1 + (t.sex == "female")), ["female", "male"], 0),
    "events in words": (lambda t: t.assign(event=t.event.map({0: "Alive", 1: "Fx", 2: "Dead"})), [], 0),
    "unknown words": (lambda t: t.assign(smoking=t.smoking.map({0: "nein", 1: "ja"})), ["no", "yes"], 0),
    "ticks": (lambda t: t.assign(smoking=t.smoking.map({1: "x"})), ["yes", "no"], 0),
    "ticks and dashes": (lambda t: t.assign(smoking=t.smoking.map({1: "x", 0: "-"})), ["yes", "no"], 0),
    "yes or nothing": (lambda t: t.assign(smoking=t.smoking.map({1: "Yes"})), ["no"], 0),
    "events from one": (lambda t: t.assign(event=t.event + 1), ["censored", "death", "fracture"], 0),
    "a date for follow-up": (lambda t: t.assign(time_years="14/03/2011", entry="14/03/2004"), ["entry"], 0),
    "days": (lambda t: t.assign(time_years=t.time_years * 365.25), [], 0),
    "months": (lambda t: t.assign(time_years=t.time_years * 12), ["months"], 0),
    "a foreign unit": (lambda t: t.assign(**{"BMI (g/cm2)": t.bmi / 10}).drop(columns="bmi"), ["10"], 0),
    "a code for missing": (lambda t: some(t, "bmi", 999), [], 3),
    "a top code": (lambda t: t.assign(age=t.age.astype(object).mask(t.age == 50, "<50")), [], 0),
    "a word among numbers": (lambda t: some(t, "bmi", "refused"), ["missing"], 3),
    "free text": (lambda t: some(t, "bmi", "see Mrs Secret's notes", [9]), ["missing"], 1),
    "free text among codes": (lambda t: some(t, "smoking", "see Mrs Secret's notes", [9]), ["missing"], 1),
    "an impossible value": (lambda t: some(t, "bmi", 231.5, [9]), ["missing"], 1),
    "an impossible event": (lambda t: some(t, "event", 7), ["missing", "exclude"], 3),
    "an impossible time": (lambda t: some(t, "time_years", -1.5, [9]), ["missing", "exclude"], 1),
    "a blank outcome": (lambda t: some(t, "event", None), ["exclude"], 3),
    "time zero": (lambda t: some(some(t, "event", 1), "time_years", 0), ["prevalent"], 3),
    "visits": (lambda t: pd.concat([t, t[:50]]), ["first"], 50),
    "visits under another name": (lambda t: pd.concat([t, t]).rename(columns={"id": "Nr"}), ["first"], 600),
    "visits with no name": (lambda t: pd.concat([t, t]).drop(columns="id"), ["first"], 600),
}  # fmt: skip


def loaded(folder, files=()):
    [run] = plan(select(ROOT, "kfrs/cohort"), [("data", str(folder / "t.csv"))], list(files), False)
    return load(Request(**run.values), kfrs.SCHEMA)


@pytest.mark.parametrize("fault", REFUSALS)
def test_the_advice_settles_the_refusal_and_says_whom_it_loses(tmp_path, fault):
    edit, answers, lost = REFUSALS[fault]
    (theirs := edit(CLEAN)).to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(InputError) as refusal:
        loaded(tmp_path)
    assert "Secret" not in str(refusal.value)
    (tmp_path / "fixes.yml").write_text(text := advised(refusal.value, *answers))
    people = loaded(tmp_path, [tmp_path / "fixes.yml"]).frame
    assert len(people) == len(theirs) - lost and (not lost or f" {lost} " in text.replace(".", " "))
    expected = CLEAN.assign(time_years=7) if "entry" in theirs else CLEAN
    expected = expected.loc[people.index - 2, list(people)].set_axis(people.index)
    pd.testing.assert_frame_equal(people, expected, check_dtype=False)


def test_bad_rows_are_listed_in_order(tmp_path):
    some(some(CLEAN, "age", 130, [300, 20]), "age", 125, [100]).to_csv(
        tmp_path / "t.csv", index=False
    )
    with pytest.raises(InputError, match="rows 22, 102 and 302 hold"):
        loaded(tmp_path)


def test_a_mapping_for_another_chapter_is_passed_over_and_a_slip_is_not(tmp_path):
    CLEAN.assign(momfrac=0).to_csv(tmp_path / "t.csv", index=False)
    others = {"falls": "Falls", "time_any": {"unit": "days"}, "mother": "momfrac"}
    assert len(load(Request(str(tmp_path / "t.csv"), others), kfrs.SCHEMA).frame) == 600
    for slip in ({"smokng": "momfrac"}, {"Alter": "years of age"}):
        with pytest.raises(InputError, match="is not a column of ours"):
            load(Request(str(tmp_path / "t.csv"), slip), kfrs.SCHEMA)


def test_one_file_settles_a_messy_sheet_for_a_whole_part(tmp_path):
    people = pd.read_csv(SYNTHETIC / "dubbo/sample.csv")
    messy = pd.DataFrame(
        {
            "Record ID": people.id,
            "Gender": 1 + (people.sex == "female"),
            "Age": people.age,
            "Weight (lb)": (people.weight / 0.45359237).round(1),
            "FN BMD": people.bmd_neck * 1000,
            "Prior fracture": people.prior_fractures.astype(object).mask(
                people.prior_fractures > 1, "2+"
            ),
            "Follow-up days": (people.time_any * 365.25).round(),
            "Status": people.event_any.map({0: "Alive", 1: "Fracture", 2: "Died"}),
        }
    )
    messy.to_excel(tmp_path / "clinic.xlsx", index=False, startrow=2)
    common = "run", "dubbo", "--quick", "--out", tmp_path / "out"
    flags = "-p", "data", tmp_path / "clinic.xlsx", "-p", "columns", "{time_any: Follow-up days}"
    message = bonebook(*common, *flags, "-p", "columns", "{event_any: Status}", status=1)
    assert message.count("Save the lines") == 1 and not (tmp_path / "out/html").exists()
    (tmp_path / "fixes.yml").write_text(advised(message, "male", "female", "none", "none", '""'))
    log = bonebook(*common, "-f", tmp_path / "fixes.yml")
    assert "dubbo/bone_loss cannot run" in log and "dubbo/hip_network cannot run" in log
    found = results(tmp_path / "out", "dubbo/fracture_risk")["results"]
    assert found["rows_left_out"]["value"] == 0 and found["auc_cox"]["low"] > 0.6


def test_the_advice_settles_the_sheet_encoding_and_direction_of_each_file(tmp_path):
    read = {n: pd.read_csv(SYNTHETIC / f"dubbo/{n}.csv") for n in ("sample", "scans", "dosages")}
    with pd.ExcelWriter(book := tmp_path / "study.xlsx") as writer:
        for name, table in read.items():
            table.to_excel(writer, sheet_name=f"{name} #1", index=False)
    weights = pd.read_csv(SYNTHETIC / "dubbo/weights.csv").drop(columns="trait")
    weights.to_csv(tmp_path / "weights.csv", index=False, encoding="utf-16-le")
    given = dict.fromkeys(["data", "scans", "genotypes"], book) | {"sheet": "sample #1"}
    pairs = [(n, str(v)) for n, v in (given | {"weights": tmp_path / "weights.csv"}).items()]

    def opened(values):
        return dubbo.load(
            Request(values["data"], {}, values.get("encoding", ""), values["sheet"]),
            ["score"],
            genes=dubbo.Genes(
                values["genotypes"], values["weights"], {}, values.get("weights_for", "auto")
            ),
            scans=dubbo.Scans(values["scans"], {}),
            simulate=None,
        )

    [run] = plan(select(ROOT, "dubbo/bone_loss"), pairs, [], False)
    for answers in (['"dosages #1"', '"scans #1"', "utf-16-le"], ["bmd"]):
        with pytest.raises(InputError) as refusal:
            opened(run.values)
        text = advised(advice(refusal.value.fixes, "", run.values), *answers)
        (tmp_path / "fixes.yml").write_text(text)
        [run] = plan(select(ROOT, "dubbo/bone_loss"), [], [tmp_path / "fixes.yml"], False)
    [clean] = plan(select(ROOT, "dubbo/bone_loss"), [], [SYNTHETIC / "dubbo/sample.yml"], False)
    found, expected = opened(run.values), opened(clean.values | {"sheet": ""})
    assert found.frame.score.to_numpy() == pytest.approx(expected.frame.score.to_numpy())
    assert found.linked["scans"].bmd.tolist() == expected.linked["scans"].bmd.tolist()


def test_one_file_asks_for_each_sheet_whichever_chapter_stops_last():
    fixes = [Fix(["sheet"]), Fix(["sheet", "scans"]), Fix(["sheet"])]
    assert parameter_file(fixes) == "sheet:\n  data: ___\n  scans: ___"


def test_no_event_cannot_settle_a_blank_time_and_the_advice_says_what_can(tmp_path):
    some(some(CLEAN, "event", None), "time_years", None).to_csv(tmp_path / "t.csv", index=False)
    (chosen := tmp_path / "chosen.yml").write_text("blank_outcome: no_event")
    with pytest.raises(InputError, match="leaves out 3 people") as refusal:
        loaded(tmp_path, [chosen])
    (tmp_path / "fixes.yml").write_text(advised(refusal.value, "missing"))
    assert len(loaded(tmp_path, [chosen, tmp_path / "fixes.yml"]).frame) == 597
