"""No unit, site, horizon or direction is guessed. `tests/cases` holds files that once were misread."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support import CASES, SYNTHETIC

from helpers.bone.garvan import garvan_risk
from helpers.errors import InputError
from helpers.evaluation import evaluate
from helpers.genetics import read_genotypes, read_weights
from helpers.practice import question, scoring
from helpers.practice.question import Question
from helpers.report.intake import tables, warning_signs
from helpers.studies import dubbo, kfrs
from helpers.studies.dubbo.scoring import direction
from helpers.tables import Column, Request, Schema, headings, load, read_table

#: The people from whom the Korean cases were made.
SAMPLE = pd.read_csv(CASES / "korean_source.csv")
PATIENT = {"sex": "F", "age": 66, "weight": 60, "t_score": -1, "prior_fractures": 0, "falls": 0}


@pytest.fixture
def saved(tmp_path):
    def save(frame, name="t.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def judged(path, columns=None, **asked):
    cohort = question.load(Request(str(path), columns or {}), Question(**asked), simulate=None)
    outcome = cohort.linked["question"].outcome_of(cohort.frame)
    found = evaluate(outcome, {"": cohort.frame[asked["risks"][0]]}).summary.estimate[""]
    return cohort, outcome, found


def scored(path, *models, columns=None):
    chosen = scoring.choose(list(models))
    cohort = scoring.load(Request(str(path), columns or {}), chosen, {}, simulate=None)
    return scoring.score(cohort, chosen)


def korean(path, **columns):
    return load(Request(str(path), columns), kfrs.SCHEMA)


@pytest.mark.parametrize(
    "heading",
    ["months_to_event", "months_fu", "fu_month", "FollowUpMonths", "time (in months)", "FUMONTHS", "time2_months", "fu_10y_mo"],
)  # fmt: skip
def test_months_are_months_wherever_the_heading_says_so(saved, heading):
    path = saved(pd.read_csv(CASES / "months.csv").rename(columns={"months_to_event": heading}))
    _, outcome, found = judged(path, risks=["risk"], time=heading, event="status", horizon=3)
    assert outcome.case.sum() == 284 and found["observed_expected"] == approx(0.989, abs=0.001)


@pytest.mark.parametrize("heading", ["time", "Monate", "fu (quarters)", "days_or_months", "t (m)"])
def test_a_time_without_a_clear_unit_stops(saved, heading):
    path = saved(pd.read_csv(CASES / "months.csv").rename(columns={"months_to_event": heading}))
    asked = {"risks": ["risk"], "time": heading, "event": "status", "horizon": 3}
    with pytest.raises(InputError, match="unit: ___"):
        judged(path, **asked)
    assert judged(path, {heading: {"unit": "months"}}, **asked)[1].case.sum() == 284


@pytest.mark.parametrize(("longest", "cause"), [(60, "median of about 60"), (24, "live past 115")])
def test_follow_up_must_fit_into_a_life(saved, longest, cause):
    table = pd.read_csv(CASES / "dubbo_in_months.csv")
    request = Request(
        str(saved(table.assign(time_any=table.time_any.clip(upper=longest)))), horizon=4
    )
    with pytest.raises(InputError, match=rf"{cause}(?s:.*)unit: ___  # months"):
        dubbo.load(request, ["falls"], needs=[dubbo.follow_up("any")], simulate=None)


@pytest.mark.parametrize("cap", [None, 1825, 1826])
def test_five_years_in_days_reach_five_years(saved, cap):
    table = pd.read_csv(CASES / "five_years_in_days.csv")
    path = saved(table.assign(fu_days=table.fu_days.clip(upper=cap)))
    _, outcome, found = judged(
        path, risks=["risk"], time="fu_days", event="status", horizon=5, death="competes"
    )
    assert not outcome.lost.any() and found["auc"] == approx(0.709, abs=0.001)


def test_the_neck_is_told_from_the_spine(saved):
    risks = scored(CASES / "spine_tscore.csv", "garvan").values.garvan_hip_fracture_10y
    neck = pd.read_csv(CASES / "spine_tscore.csv").rename(columns={"Neck T-score": "t_score"})
    assert risks.tolist() == approx(garvan_risk(neck.assign(sex="female"), "hip", 10).tolist())
    assert risks.round(3).eq(0.017).any()
    only_spine = saved(pd.read_csv(CASES / "spine_tscore.csv").drop(columns="Neck T-score"))
    with pytest.raises(InputError, match=r"from: ___  # .*at the femoral neck"):
        scored(only_spine, "garvan")


@pytest.mark.parametrize(
    ("ours", "heading", "value"),
    [
        ("weight", "Weight (pounds)", 60 / 0.45359237),
        ("weight", "weight_lbs", 60 / 0.45359237),
        ("weight", "Body weight in stone", 60 / 6.35029318),
        ("age", "Age (months)", 66 * 12),
        ("age", "AgeAtBaseline", 66),
        ("sex", "Gender (M/F)", "F"),
        ("sex", "Sex (1 = female, 2 = male)", 1),
        ("t_score", "Femoral neck T-score (SD)", -1),
        ("falls", "Falls in the last year", 0),
        ("prior_fractures", "Fractures since the age of 50", 0),
    ],
)
def test_every_word_of_a_heading_counts(saved, ours, heading, value):
    expected = scored(saved(pd.DataFrame([PATIENT])), "garvan", "ost").values
    theirs = pd.DataFrame([PATIENT | {ours: value}]).rename(columns={ours: heading})
    pd.testing.assert_frame_equal(scored(saved(theirs), "garvan", "ost").values, expected)


@pytest.mark.parametrize(
    ("ours", "heading"),
    [
        ("falls", "Falls (per week)"),
        ("falls", "falls_past_5_years"),
        ("weight", "Weight (jin)"),
        ("weight", "Weight at 25"),
        ("age", "Age (menopause)"),
        ("t_score", "T-score total hip"),
    ],
)
def test_a_heading_that_says_something_else_stops(saved, ours, heading):
    path = saved(pd.DataFrame([PATIENT]).rename(columns={ours: heading}))
    with pytest.raises(InputError, match="from: ___") as error:
        scored(path, "garvan", "ost")
    assert heading in str(error.value)


def test_naming_a_column_does_not_discard_its_unit_or_period(saved):
    path = saved(
        pd.DataFrame([PATIENT]).rename(columns={"falls": "Falls (per week)", "weight": "W (jin)"})
    )
    with pytest.raises(InputError, match=r"is in jin|another period") as error:
        scored(path, "garvan", "ost", columns={"falls": "Falls", "weight": "W"})
    assert "2 problems" in str(error.value)


def test_one_patient_may_be_far_from_the_median(saved):
    assert (
        scored(saved(pd.DataFrame([PATIENT | {"t_score": -4.2}])), "garvan")
        .values.notna()
        .all(axis=None)
    )


def test_percent_cells_are_divided_once(saved):
    asked = {"risks": ["FRAX"], "outcome": "fx"}
    assert judged(CASES / "excel_percent.xlsx", **asked)[2]["observed_expected"] == approx(
        0.95, abs=0.005
    )
    with pytest.raises(
        InputError, match="no value is above 1"
    ):  # the same sheet, saved as plain numbers
        judged(saved(read_table(CASES / "excel_percent.xlsx")), **asked)


@pytest.mark.parametrize(
    "heading",
    ["garvan_any_fracture_10y", "FRAX 10-year", "TenYearRisk", "risk10yr", "p (120 months)"],
)
def test_a_risk_is_judged_only_at_its_horizon(saved, heading):
    table = pd.read_csv(CASES / "ten_year_risk.csv").rename(
        columns={"garvan_any_fracture_10y": heading}
    )
    asked = {"risks": [heading], "time": "time_years", "event": "event"}
    with pytest.raises(InputError, match=r"within 10 years(?s:.*)horizon: 10"):
        judged(saved(table), **asked, horizon=5)
    assert judged(saved(table), **asked, horizon=10)[2]["observed_expected"] == approx(1, abs=0.1)


def test_the_rule_for_death_and_what_was_assumed_travel_with_a_risk(saved):
    chosen = scoring.choose(["garvan"])
    people = pd.read_csv(SYNTHETIC / "dubbo/sample.csv").drop(columns="falls")
    cohort = scoring.load(Request(str(saved(people))), chosen, {"falls": "0"}, simulate=None)
    path = saved(scoring.score(cohort, chosen).output)
    asked = {
        "risks": ["garvan_any_fracture_10y"],
        "time": "time_any",
        "event": "event_any",
        "horizon": 10,
    }
    cohort, outcome, _ = judged(path, **asked)
    assert cohort.linked["question"].death == "censors" and outcome.event.max() == 1
    assert "rests on an assumed value of falls" in cohort.cautions[0]
    assert "the other rule for death" in judged(path, **asked, death="competes")[0].cautions[0]


def test_an_outcome_whose_heading_turns_it_round_stops(saved):
    table = pd.read_csv(CASES / "months.csv")
    path = saved(table.assign(censored=1 - table.status))
    with pytest.raises(InputError, match="yes may mean no"):
        judged(path, risks=["risk"], time="months_to_event", event="censored", horizon=3)


@pytest.mark.parametrize(
    "edit",
    [
        lambda t: t,
        lambda t: t.rename(columns={"record_id": "Probandennummer"}).drop(columns="redcap_event_name"),
        lambda t: t.assign(id=t.index, age=t.age + t.index % 3).rename(columns={"record_id": "X"}),
        lambda t: t.drop(columns=["record_id", "redcap_event_name"]).sample(frac=1, random_state=1),
        lambda t: t.drop(columns="record_id").assign(age=t.age + t.index % 3),
    ],
)  # fmt: skip
def test_visits_are_not_people(saved, edit):
    with pytest.raises(InputError, match="repeats: ___"):
        korean(saved(edit(pd.read_csv(CASES / "repeated_visits.csv"))))


@given(st.integers(0, 999), st.sampled_from([60, 400, 5000]), st.integers(1, 3), st.floats(0, 2.5))
def test_different_people_who_look_alike_are_not_repeats(tmp_path_factory, seed, n, digits, signal):
    rng = np.random.default_rng(seed)
    risk = (1 / (1 + np.exp(1 - signal * rng.normal(size=n)))).round(digits)
    table = pd.DataFrame(
        {"risk": risk, "y": 1 * (rng.random(n) < risk), "site": rng.integers(40, size=n)}
    )
    table.to_csv(path := tmp_path_factory.mktemp("alike") / "t.csv", index=False)
    assert (
        len(question.load(Request(str(path)), Question(["risk"], outcome="y"), simulate=None).frame)
        == n
    )


def test_value_labels_and_their_codes_are_both_understood(tmp_path):
    people = korean(CASES / "labelled.sav").frame
    assert len(people) == 1200 and people.age.max() == 90
    assert people.event.tolist() == SAMPLE.event[:1200].tolist()
    named = {"codes": {"Alive at end": "censored", "1": "fracture", "deceased": "death"}}
    pd.testing.assert_frame_equal(korean(CASES / "labelled.sav", event=named).frame, people)

    swapped = {"event": {0: "Alive", 1: "Deceased", 2: "Hip fx"}, "age": {98: "Refused"}}
    theirs = SAMPLE.assign(age=SAMPLE.age.mask(SAMPLE.index == 5, 98))
    pyreadstat.write_sav(theirs, tmp_path / "t.sav", variable_value_labels=swapped)
    with pytest.raises(InputError, match=r'98, which is labelled "Refused"(?s:.*)1: death'):
        korean(tmp_path / "t.sav")


def test_a_variable_label_may_hold_the_unit(tmp_path):
    theirs = SAMPLE.assign(time=SAMPLE.time_years * 12).drop(columns="time_years")
    theirs.to_stata(
        tmp_path / "t.dta", write_index=False, variable_labels={"time": "Follow-up (months)"}
    )
    assert korean(tmp_path / "t.dta").frame.time_years.to_numpy() == approx(SAMPLE.time_years)


def test_a_stata_date_is_no_spreadsheet_serial(tmp_path):
    dated = {"time_years": {"start": "entry", "end": "exit"}}
    years = korean(CASES / "stata_dates.dta", **dated).frame.time_years
    assert years.to_numpy() == approx(SAMPLE.time_years[:1200], abs=0.006)
    bare = pd.read_stata(CASES / "stata_dates.dta", convert_dates=False)  # with no display formats
    pyreadstat.write_dta(bare, tmp_path / "t.dta")
    with pytest.raises(InputError, match="must be a date"):
        korean(tmp_path / "t.dta", **dated)


def test_our_own_labels_are_understood_and_a_near_miss_is_suggested(saved):
    pd.testing.assert_frame_equal(
        korean(CASES / "our_own_labels.csv").frame, korean(saved(SAMPLE[:1200])).frame
    )
    with pytest.raises(InputError, match="smoking:\n    from: Smoker"):
        korean(saved(SAMPLE.rename(columns={"smoking": "Smoker"})))


def test_gender_is_sex_in_a_subgroup_too(saved):
    path = saved(SAMPLE.rename(columns={"sex": "Gender"}).assign(risk=0.1, y=SAMPLE.event % 2))
    assert set(judged(path, risks=["risk"], outcome="y", by="sex")[0].frame.sex) == {
        "female",
        "male",
    }


def test_rs_and_space_separated_files():
    assert read_table(CASES / "r_write_table.txt").age.tolist() == [70, 65, 80, 75]
    assert len(judged(CASES / "spaces.txt", risks=["risk"], outcome="y")[1]) == 300


def test_two_rows_of_headings_are_read_together(tmp_path, saved):
    pd.testing.assert_frame_equal(
        korean(CASES / "two_row_header.xlsx").frame.reset_index(drop=True),
        korean(saved(SAMPLE[:60])).frame.reset_index(drop=True),
    )
    book = openpyxl.Workbook()
    book.active.append([None] * 4 + ["Lumbar spine", "Femoral neck"])
    book.active.append(["sex", "age", "prior_fractures", "falls", "T-score", "T-score"])
    book.active.append(["F", 66, 0, 0, -3, -1])
    book.save(tmp_path / "t.xlsx")
    neck = scored(saved(pd.DataFrame([PATIENT])), "garvan").values.garvan_hip_fracture_10y
    assert scored(tmp_path / "t.xlsx", "garvan").values.garvan_hip_fracture_10y.item() == approx(
        neck.item()
    )


def test_a_row_of_units_that_is_not_recognised_is_named(saved):
    units = pd.DataFrame([{"age": "Jahre", "bmi": "Index", "time_years": "Monate"}])
    with pytest.raises(InputError, match="row 2 holds words above the numbers"):
        korean(saved(pd.concat([units, SAMPLE[["sex", "age", "bmi", "time_years", "event"]]])))


@pytest.mark.parametrize(
    ("trait", "stated", "meant"),
    [("Fracture", "auto", "fracture"), ("Heel bone mineral density", "auto", "bmd"), ("", "auto", None), ("", "bmd", "bmd"),
     ("Height", "fracture", "fracture"), ("Fracture", "bmd", None), ("Height", "auto", None)],
)  # fmt: skip
def test_the_header_of_the_weights_says_which_way_they_point(trait, stated, meant):
    if meant:
        assert direction(trait, stated) == meant
    else:
        with pytest.raises(InputError, match="weights_for: "):
            direction(trait, stated)


def test_those_left_out_are_compared_on_the_outcome():
    cohort = judged(CASES / "left_out.csv", risks=["risk"], outcome="y")[0]
    assert tables(cohort, {})["left_out"][0].p["y"] < 0.001
    assert "differ from the rest in their outcome" in warning_signs(cohort)[0]


def test_an_old_cohort_in_which_nobody_dies_draws_a_caution(saved):
    assert warning_signs(korean(saved(SAMPLE))) == []
    assert "No deaths" in warning_signs(korean(saved(SAMPLE.assign(event=SAMPLE.event % 2))))[0]


def test_names_and_other_columns_come_back_untouched(saved):
    output = scored(CASES / "names.csv", "ost").output
    assert output.surname[0] == "Na" and output.given[1] == "Nan" and output.age_group[0] == "≥70"
    assert read_table(CASES / "names.csv").surname.tolist() == ["Na", "Kim", "Lee"]
    odd = ["NA", " padded ", "007", "null", ".", "1,50", "-"]
    assert (
        scored(saved(pd.DataFrame([PATIENT] * 7).assign(odd=odd)), "ost").output.odd.tolist() == odd
    )


def test_na_can_be_a_subgroup(saved):
    table = pd.read_csv(CASES / "months.csv").assign(region=["NA", "EU"] * 750)
    assert set(
        judged(saved(table), risks=["risk"], outcome="status", by="region")[0].frame.region
    ) == {"NA", "EU"}


@pytest.mark.parametrize(
    ("text", "years"),
    [("risk_5y", 5), ("fx_2.5y", 2.5), ("risk_a", None), ("bmd 10 mg", None), ("model_2", None)],
)
def test_a_headings_period(text, years):
    assert headings.period(text) == years


@pytest.mark.parametrize(
    ("ours", "heading", "codes"),
    [
        ("smoking", "Smoking (1=no)", {0: 1, 1: 0}),
        ("exercise", "Exercise (0=yes)", {0: 1, 1: 0}),
        ("exercise", "No exercise", {0: 1, 1: 0}),
        ("smoking", "Non-smoker", {0: 1, 1: 0}),
        ("event", "Outcome (2=fracture)", {0: 0, 1: 2, 2: 1}),
    ],
)
def test_a_heading_that_turns_the_codes_round_is_asked_about(saved, ours, heading, codes):
    path = saved(SAMPLE.assign(**{ours: SAMPLE[ours].map(codes)}).rename(columns={ours: heading}))
    with pytest.raises(InputError, match="ambiguous"):
        korean(path, **{ours: {"from": heading}})
    read = korean(path, **{ours: {"from": heading, "codes": codes}})
    assert read.frame[ours].tolist() == SAMPLE[ours].tolist()


@pytest.mark.parametrize(
    ("one", "two"),
    [("{}", ""), ("p{}", "P{}"), ("{}-BL", "{}-Y1"), ("{}a", "{}b"), ("V1_{}", "V2_{}")],
)
def test_a_second_visit_is_noticed_however_its_identifier_is_written(saved, one, two):
    people = SAMPLE.head(400)
    visits = [
        people.assign(id=people.id.map(form.format), age=people.age + k)
        for k, form in enumerate([one, two])
    ]
    path = saved(pd.concat(visits).sort_index(kind="stable"))
    with pytest.raises(InputError, match="a repeated person"):
        korean(path)
    assert korean(path, id={"repeats": "first"}).frame.age.tolist() == people.age.tolist()


def test_identifiers_with_a_centre_or_a_household_in_them_are_different_people(saved):
    for size in (2, 40):
        ids = [f"H{k // size}-{k % size}" for k in range(len(SAMPLE))]
        assert len(korean(saved(SAMPLE.assign(id=ids))).frame) == len(SAMPLE)


@pytest.mark.parametrize("heading", ["risk_120m", "risk10", "FRAX", "risk_10a", "risk_hip"])
def test_a_risk_of_another_horizon_or_site_is_not_judged(saved, heading):
    frame = SAMPLE.assign(**{heading: 0.1}).rename(columns={"event": "event_any"})
    with pytest.raises(InputError, match=r"within 10 years|different fractures"):
        judged(
            saved(frame),
            risks=[heading],
            time="time_years",
            event="event_any",
            horizon=5,
            death="competes",
        )


@pytest.mark.parametrize(
    ("labels", "more", "cause"),
    [
        ({"falls": "Falls in the past 5 years"}, {}, "another period"),
        ({"t_score": "Femoral neck Z-score"}, {}, "Z-score"),
        ({"t_score": "T-score L1-L4"}, {}, "spine"),
        ({}, {"Site": "Lumbar spine"}, "spine"),
        ({}, {"falls": [0, 1, 0, 88] * 5}, "code for missing"),
        ({}, {"prior_fractures": [0] * 14 + [1, 2, 9, 9, 9, 9]}, "code for missing"),
    ],
)
def test_what_else_the_file_says_of_a_column_counts(tmp_path, labels, more, cause):
    frame = pd.DataFrame([PATIENT] * 20).assign(**more)
    frame.to_stata(tmp_path / "t.dta", variable_labels=labels, write_index=False)
    with pytest.raises(InputError, match=cause):
        scored(tmp_path / "t.dta", "garvan")


def test_a_death_after_the_last_visit_can_be_censored(saved):
    people = SAMPLE.head(50).assign(broke=0, died=[20.0, *[np.nan] * 49]).drop(columns="event")
    event = {"fracture": "broke", "death_time": "died"}
    with pytest.raises(InputError, match="a death after the end of follow-up"):
        korean(saved(people), event=event)
    read = korean(saved(people), event=event | {"late": "censor"}).frame
    assert (read.event.sum(), read.time_years.iloc[0]) == (0, SAMPLE.time_years[0])


@pytest.mark.parametrize(("column", "values"), [("event", [0, 1, 2, 3]), ("smoking", [0, 1, 2])])
def test_one_code_too_many_puts_the_usual_ones_in_doubt(saved, column, values):
    with pytest.raises(InputError, match="may not be the usual") as refusal:
        korean(saved(SAMPLE.assign(**{column: np.resize(values, len(SAMPLE))})))
    assert [fix.value for fix in refusal.value.fixes] == ["___"] * len(values)


@pytest.mark.parametrize(("usual", "code"), [([300, 800, 4000], -99), ([1, 2], 9)])
def test_a_code_for_missing_is_noticed_in_a_users_own_predictor(saved, usual, code):
    values = pd.DataFrame({"theirs": [*np.resize(usual, 200), code, code]}).assign(
        age=np.linspace(50, 90, 202)
    )
    schema = Schema((Column("theirs", "number", "theirs", blank="keep", own=True),), unique=())
    with pytest.raises(InputError, match=f"{code}, which looks like a code for missing"):
        load(Request(str(saved(values))), schema)


def test_an_assumed_value_settles_the_blanks_among_ticks(saved):
    ticks = saved(SAMPLE.assign(smoking=SAMPLE.smoking.map({1: "yes"})))
    cohort = scoring.load(
        Request(str(ticks)), scoring.choose(["kfrs"]), {"smoking": "no"}, simulate=None
    )
    assert cohort.frame.smoking.tolist() == SAMPLE.smoking.tolist()


def test_a_count_under_the_table_is_no_patient(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,sex,age\nA,f,60\nB,m,70\nn = 2,,\n")
    assert read_table(path).id.tolist() == ["A", "B"]


@pytest.mark.parametrize("written", ["%d/%m/%Y", "%Y-%m-%d", "%d %b %Y"])
def test_scans_may_be_dated(saved, written):
    scans = pd.read_csv(SYNTHETIC / "dubbo/scans.csv")
    days = pd.Timestamp("1995-06-20") + pd.to_timedelta((scans.years * 365.25).round(), "D")
    dated = saved(scans.drop(columns="years").assign(Date=days.dt.strftime(written)))
    request, asked = (
        Request(str(SYNTHETIC / "dubbo/sample.csv")),
        dubbo.Scans(str(dated), {"years": "Date"}),
    )
    found = dubbo.load(request, ["age"], scans=asked, simulate=None).linked["scans"]
    assert found.years.to_numpy() == approx(scans.years.to_numpy(), abs=0.01)


def test_each_sex_gets_the_weights_that_are_headed_with_it(saved):
    clean = pd.read_csv(SYNTHETIC / "dubbo/weights.csv")
    names = {"weight_female": "Beta (women)", "weight_male": "Beta (men)"}
    found = read_weights(saved(clean.rename(columns=names)))
    assert found[list(names)].to_numpy() == approx(clean[list(names)].to_numpy())
    assert found.attrs["notes"][0] == "The weights were read from Beta (women) and Beta (men)."
    dosages = pd.read_csv(SYNTHETIC / "dubbo/dosages.csv")
    theirs = read_genotypes(
        saved(dosages.rename(columns={"id": "Study ID"}).assign(Plate=1)), found
    )
    assert theirs.dosages.index.tolist() == dosages.id.tolist()


def test_a_birth_date_gives_the_age_once_the_later_date_is_named(saved):
    born = [f"{2006 - age}-03-14" for age in SAMPLE.age.astype(int)]
    path = saved(SAMPLE.drop(columns="age").assign(DOB=born, Seen="2006-03-14"))
    with pytest.raises(InputError, match="holds dates"):
        korean(path, age="DOB")
    read = load(
        Request(str(path), {"age": {"from": "DOB", "start": "DOB", "end": "Seen"}}), kfrs.SCHEMA
    )
    assert read.frame.age.tolist() == SAMPLE.age.astype(int).tolist()
