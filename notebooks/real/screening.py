# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Blood tests and osteoporosis in a real survey
#
# The [diabetes study](../diabetes/leakage.ipynb) says that routine blood tests find osteoporosis.
# Made-up patients showed that its method can flatter a model, but not whether the tests work. For
# that we need real people. What do 17 blood tests add to knowing someone's age and sex?
#
# NHANES ([NCHS](../../book/references.bib#nhanes)) examines a sample of the United States in *cycles* of two years, and
# publishes most answers and measurements. We use five cycles that asked about osteoporosis.
# These people live at
# home, where the paper's were in hospital, so this tests the idea and not the paper's own records.
#
# **You will learn** to build a cohort from a survey's tables, when to use survey weights, and how
# to ask whether new predictors beat simple ones.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.bone.density import t_score
from helpers.bone.garvan import ost
from helpers.evaluation import Binary, evaluate
from helpers.parameters import Between, Nhanes, Seed
from helpers.real import Survey, screening
from helpers.report import Report
from helpers.studies.diabetes import orders
from helpers.studies.diabetes.schema import TESTS
from helpers.wording import number, with_interval

# %% tags=["parameters"]
# A folder of NHANES files, from `bonebook fetch nhanes DIR`. Empty shows the recorded run.
nhanes: Nhanes = ""
# Seed of the folds and the models.
seed: Seed = 1
# Folds of cross-validation.
folds: Annotated[int, Between(2, 20)] = 5
# The youngest age. The last cycle asked nobody under 50 about osteoporosis.
youngest_age: Annotated[float, Between(50, 70)] = 50
# Whose records are used: people with diabetes, as in the paper, or everyone.
population: Literal["diabetes", "everyone"] = "diabetes"

# %%
report = Report("real/screening", globals())

# %% [markdown]
# ## From CDC's tables to a cohort
#
# Each topic has one file a cycle, such as `DEMO_J.xpt`, which `pd.read_sas` opens. Every row carries
# a person's number, `SEQN`. `survey.table` reads one topic and stacks its five cycles, with `SEQN` as
# the index, so that `join` puts each person's facts side by side. The column names are CDC's, and
# each has a page in its codebook.

# %% tags=["hide-input"]
codes = {test.nhanes: name for name, test in TESTS.items() if test.nhanes}
chemistry = [code for code in codes if code.startswith("LBXS")]
blood_count = [code for code in codes if code not in chemistry]

# %%
survey = Survey(nhanes)
raw = survey.table("DEMO", ["SDDSRVYR", "RIAGENDR", "RIDAGEYR"]).join(
    [
        survey.table("DIQ", ["DIQ010"]),  # told that they have diabetes
        survey.table("OSQ", ["OSQ060"]),  # told that they have osteoporosis
        survey.table("BIOPRO", [*chemistry, "LBXSC3SI"]),
        survey.table("CBC", blood_count),
        survey.table("BMX", ["BMXWT"]),
        survey.table("DXXFEM", ["DXXNKBMD"]),
    ]
)
raw.OSQ060.value_counts(dropna=False)

# %% [markdown]
# Answers are codes: 1 is yes, 2 is no, 7 is "refused" and 9 is "don't know". A blank means that the
# question was not asked, as of children. Left as they are, the nines would count as very much yes.
# `map` turns every code that we do not list into a blank.
#
# NHANES has no magnesium, which leaves 17 of the paper's 18 tests. One of them, the anion gap, we
# work out from three others.

# %%
everyone = raw[list(codes)].rename(columns=codes)
everyone["anion_gap"] = raw.LBXSNASI - raw.LBXSCLSI - raw.LBXSC3SI
tests = list(everyone)
everyone = everyone.assign(
    cycle=raw.SDDSRVYR,
    age=raw.RIDAGEYR,
    female=raw.RIAGENDR.map({1: 0, 2: 1}),
    weight=raw.BMXWT,
    reported=raw.OSQ060.map({1: 1, 2: 0}),
    t_score=t_score(raw.DXXNKBMD, "nhanes_iii"),
)

# %% [markdown]
# Now the rules for leaving people out, in order. The laboratory changed its methods twice, and
# `corrected` applies the equations that CDC publishes for creatinine and urea.

# %%
rules = {
    f"Under {youngest_age:g}": everyone.age < youngest_age,
    "No diabetes": (raw.DIQ010 != 1) & (population == "diabetes"),
    "Lacks a blood test": everyone[tests].isna().any(axis=1),
    "Did not say whether they have osteoporosis": everyone.reported.isna(),
}
cohort = survey.cohort(screening.corrected(everyone), rules)
people = report.cohort(cohort)
y = people.reported.astype(int)

# %% tags=["hide-input"]
report.figure(
    "flow",
    figures.attrition("Surveyed", len(everyone), cohort.left_out, "Cohort"),
    "From everyone in five cycles to the cohort.",
    "A flow chart with the number of people left out by each rule.",
)
report.result("people", len(y))
report.result("cases", y.sum())
report.say(
    f"Of the {len(y):,} people, {y.sum():,} say that they have osteoporosis."
)

# %% [markdown]
# ## Reported or measured?
#
# The paper's outcome is a diagnosis on record, and so is ours. But NHANES also scanned many of its
# people, which lets us ask whether that is the same thing. *Measured* osteoporosis is a [T-score](../../book/glossary.md#T-score)
# of −2.5 or less at the femoral neck.

# %%
scanned = people.dropna(subset=["t_score", "weight"])
scanned = scanned.assign(measured=1 * (scanned.t_score <= -2.5))
pd.crosstab(scanned.reported.astype(int), scanned.measured)

# %% [markdown]
# The survey seeks out some groups more than others. To describe the *country*, each person must
# count by their *survey weight*, the number of people whom they stand for. The intervals must also
# allow for sampling whole areas at a time, which `survey.mean` does.

# %%
weights = survey.design.weight[scanned.index]
scanned.measured.mean(), np.average(scanned.measured, weights=weights)

# %% tags=["hide-input"]
shares = {
    "Report osteoporosis": scanned.reported,
    "Have it on the scan": scanned.measured,
    "Of those who have it on the scan, report it": scanned.reported[
        scanned.measured == 1
    ],
    "Of those who report it, have it on the scan": scanned.measured[
        scanned.reported == 1
    ],
}
weighted = pd.DataFrame({k: 100 * survey.mean(v) for k, v in shares.items()}).T
report.table(
    "prevalence", weighted.rename_axis("people who"), "Percent, with survey weights"
)
report.result(
    "gap_weighted",
    weighted.estimate.iloc[1] / 100 - np.average(scanned.measured, weights=weights),
)
report.result("real_percent_diagnosed", weighted.iloc[2])
report.say(
    f"So {weighted.estimate.iloc[2]:.0f}% of those with osteoporosis on the scan know of it."
)

# %% [markdown]
# The two outcomes overlap little. A diagnosis can rest on the spine or on a fracture, and treatment
# can lift a T-score, so neither is simply wrong. We will model both.
#
# Models are fitted and compared *without* weights, since we want to know how they do on these people.
# The last section checks whether that matters.
#
# ## Three orders of steps
#
# These are the paper's steps, as the [leakage chapter](../diabetes/leakage.ipynb) wrote them out.
# [SMOTE](../../book/glossary.md#SMOTE) invents cases, and the question is whether it does so before or after the split. With few
# cases, one test set would be mostly luck, so we use [cross-validation](../../book/glossary.md#cross-validation).

# %%
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

balance = [
    StandardScaler(),
    RandomUnderSampler(sampling_strategy=0.5, random_state=seed),
    SMOTE(random_state=seed),
]
trees = ExtraTreesClassifier(n_estimators=200, random_state=seed)
cut = StratifiedKFold(folds, shuffle=True, random_state=seed)


def held_out(model, x, y):
    return cross_val_predict(model, x, y, cv=cut, method="predict_proba")[:, 1]


# %%
simple = ["age", "female"]
x = people[simple + tests]
x_even, y_even = make_pipeline(*balance).fit_resample(x, y)
ways = {
    "Balanced first": (y_even, held_out(trees, x_even, y_even)),
    "Split first": (y, held_out(make_pipeline(*balance, trees), x, y)),
    "Never balanced": (y, held_out(trees, x, y)),
}
pd.Series({way: roc_auc_score(*pair) for way, pair in ways.items()})

# %% [markdown]
# Those are [AUCs](../../book/glossary.md#AUC). `evaluate` adds intervals, and sets the cases observed against the number that
# the risks lead us to expect.

# %% tags=["hide-input"]
measures = ["auc", "observed_expected"]
by_way = pd.concat(
    evaluate(Binary(y), {way: risk}, measures=measures).summary
    for way, (y, risk) in ways.items()
)
report.table("orders", by_way, "ExtraTrees, with 95% intervals", across="measure")
leaky, honest = (by_way.loc[way, "auc"] for way in list(ways)[:2])
ratio = by_way.loc["Split first", "observed_expected"]
report.result("real_auc_balanced_first", leaky)
report.result("real_auc_split_first", honest)
report.claim("real_order_harmless", orders.inflation(leaky, honest))
report.claim("real_auc_split_first", honest)
report.claim("real_calibrated", ratio)
report.say(
    f"Balancing first adds {leaky.estimate - honest.estimate:.2f} to the AUC. Even split first, it "
    f"makes the risks {1 / ratio.estimate:.1f} times too high."
)

# %% [markdown]
# ## What do the blood tests add?
#
# A model is worth its trouble only if it beats something simpler. Our first rival knows age and sex.
# The second is OST, a screening index that needs a pair of scales: weight in kilograms minus age,
# divided by five. A [logistic regression](../../book/glossary.md#logistic%20regression) turns each into a risk.

# %%
from sklearn.linear_model import LogisticRegression

logistic = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
(
    roc_auc_score(y, held_out(logistic, x[simple], y)),
    roc_auc_score(y, held_out(logistic, x, y)),
)

# %% [markdown]
# The first number is without the tests, and the second with them. Now every model, for both outcomes,
# on the same folds. OST needs a weight, so the few without one are left out.

# %%
models = {
    "Age and sex": (logistic, simple),
    "OST": (logistic, ["ost"]),
    "With 17 tests": (logistic, simple + tests),
    "The paper's ExtraTrees": (make_pipeline(*balance, trees), simple + tests),
}
groups = {"reported": people.dropna(subset="weight"), "measured": scanned}
risks = {
    outcome: screening.held_out(
        models, rows.assign(ost=ost(rows.weight, rows.age)), outcome, cut
    )
    for outcome, rows in groups.items()
}

# %% tags=["hide-input"]
ys = {outcome: rows[outcome] for outcome, rows in groups.items()}
judged = {
    k: evaluate(Binary(ys[k]), risks[k], thresholds=np.arange(1, 26) / 100)
    for k in ys
}
aucs = pd.concat(
    {
        k.capitalize(): j.summary.xs("auc", level="measure")
        for k, j in judged.items()
    },
    names=["outcome"],
)
report.table(
    "aucs", aucs, "AUC for each outcome, with 95% intervals", across="outcome"
)
pairs = [
    ("With 17 tests", "Age and sex"),
    ("The paper's ExtraTrees", "Age and sex"),
    ("With 17 tests", "OST"),
    ("The paper's ExtraTrees", "OST"),
]
gains = pd.DataFrame(
    {
        (k.capitalize(), f"{a} − {b}"): screening.gain(ys[k], risks[k], a, b)
        for k in ys
        for a, b in pairs
    }
).T.rename_axis(["outcome", "comparison"])
report.table(
    "gains", gains, "Differences in AUC, on the same people", across="outcome"
)
added, added_measured = (gains.loc[k].iloc[0] for k in ("Reported", "Measured"))
report.result("real_auc_age_sex", aucs.loc["Reported", "Age and sex"])
report.result("real_auc_trees", aucs.loc["Reported", "The paper's ExtraTrees"])
report.result("real_tests_add", added)
report.claim("real_tests_add", added)
report.claim("real_tests_add_measured", added_measured)
rivals = {
    "Trees": ways["Split first"][1],
    "Line": held_out(make_pipeline(*balance, logistic[-1]), x, y),
}
report.claim("real_trees_win", screening.gain(y, rivals, "Trees", "Line"))

# %% [markdown]
# Read the second table. Where an interval includes zero, the two models have not been shown to differ.
#
# Screening means choosing whom to scan, so [net benefit](../../book/glossary.md#net%20benefit) matters more than the AUC. A threshold of
# 5% says that finding one case is worth 20 scans.

# %% tags=["hide-input"]
figure, axes = figures.canvas(2, height=4.2)
for ax, (outcome, each) in zip(axes, judged.items(), strict=True):
    figures.decision_curve(each, ax)
    ax.set_title(f"{outcome.capitalize()} osteoporosis")
figures.one_legend(figure)
report.figure(
    "decision_curves",
    figure,
    "Net benefit of scanning those whom each model flags. Here, to treat is to scan.",
    "Decision curves of four models, for reported and for measured osteoporosis.",
)
benefit = pd.concat(
    {
        (k.capitalize(), name): j.benefit_difference(name, "Age and sex", [0.05])
        for k, j in judged.items()
        for name in list(models)[1:]
    },
    names=["outcome", "model"],
).droplevel("threshold")
report.table(
    "benefit",
    100 * benefit,
    "Cases gained over age and sex in each 100 people, at 5%",
    across="outcome",
)

# %% [markdown]
# A model whose risks are too high flags nearly everyone, so its curve follows "treat all".
#
# ## Does a model last?
#
# A model is used in later years than it was made in, and laboratories change. Look at the mean anion
# gap in each cycle. Before the last one, NHANES moved to another make of analyser.

# %%
people.groupby(people.cycle.map(screening.YEARS)).anion_gap.agg(["mean", "std"])

# %% [markdown]
# CDC offers no correction for it. We fit each model on the first three cycles, and judge it on each
# of the later two.

# %%
lasting = {name: model for name, model in models.items() if name != "OST"}
later = screening.over_time(lasting, people, "reported")

# %% tags=["hide-input"]
report.table(
    "over_time", later, "Fitted on 2005 to 2010, and judged later", across="measure"
)
last = later.loc["2017–18"].estimate
report.result("real_auc_tests_2017", later.loc["2017–18", "With 17 tests", "auc"])
report.say(
    f"In 2017–18, age and sex give an AUC of {last['Age and sex', 'auc']:.2f}, and the tests make it "
    f"{last['With 17 tests', 'auc']:.2f}. With the tests, {100 * last['With 17 tests', 'observed_expected']:.0f} "
    "cases are found for each 100 expected."
)

# %% [markdown]
# Read each ratio of observed to expected with its interval. Age and sex alone can drift too.
#
# ## How much do our choices matter?
#
# We left out people with a missing test, trusted CDC's corrections, and ignored the survey weights.
# NHANES also hides high ages: everyone over 80 is written as 80, or as 85 in the first cycle. Each row
# below undoes one choice, and gives again what the tests add to age and sex.

# %% tags=["hide-input"]
from sklearn.impute import SimpleImputer

filled = make_pipeline(
    SimpleImputer(strategy="median"), StandardScaler(), logistic[-1]
)
pair = {"without": (filled, simple), "with": (filled, simple + tests)}
fewer_rules = {k: v for k, v in rules.items() if k != "Lacks a blood test"}
worlds = {
    "Missing tests filled with the median": survey.cohort(
        screening.corrected(everyone), fewer_rules
    ).frame,
    "No laboratory corrections": everyone.loc[people.index],
    "Nobody of 80 or over": people[people.age < 80],
    "Women only": people[people.female == 1],
}
choices = {"As above": added} | {
    name: screening.gain(
        rows.reported,
        screening.held_out(pair, rows, "reported", cut),
        "with",
        "without",
    )
    for name, rows in worlds.items()
}
choices["Judged with survey weights"] = screening.weighted_gain(
    survey, ys["reported"], *(risks["reported"][name] for name in pairs[0])
)
choices = pd.DataFrame(choices).T.rename_axis("choice")
report.table(
    "choices", choices, "What 17 tests add to the AUC, for reported osteoporosis"
)
report.depends_on(survey.read)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
does = (
    "add to"
    if added.low > 0
    else "take away from"
    if added.high < 0
    else "add nothing clear to"
)
report.say(
    f"The blood tests {does} age and sex: the AUC changes by {with_interval(added.estimate, added.low, added.high)}. "
    f"Over our other choices, that ranges from {number(choices.estimate.min(), 0.1)} to {number(choices.estimate.max(), 0.1)}. "
    f"The paper's model scores {leaky.estimate:.2f} in the paper's order, and {honest.estimate:.2f} for new people."
)

# %% [markdown]
# ## What this can and cannot show
#
# These people were well enough to come to a clinic. In hospital, blood tests vary far more, and may
# say more about frailty. The paper also had twelve times as many cases to learn from, and small gains
# need many cases to show. What we can say is that a large gain would have been seen here.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `population` to `everyone`. There are then several times as many cases.
# Do the tests add more, or does the interval only narrow?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
wider = survey.cohort(
    screening.corrected(everyone),
    {k: v for k, v in rules.items() if k != "No diabetes"},
).frame
gain = screening.gain(
    wider.reported,
    screening.held_out(pair, wider, "reported", cut),
    "with",
    "without",
)
added = with_interval(gain.estimate, gain.low, gain.high)
report.say(f"In {len(wider):,} people the tests add {added}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# More people narrow the interval, so that even a small gain can stand clear of zero. Whether it is
# worth 17 tests is another question, and the decision curve is the one to ask.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Add `weight` to age and sex, and find the AUC for measured osteoporosis in
# `scanned`. Compare it with the 17 tests.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
with_weight = held_out(logistic, scanned[[*simple, "weight"]], scanned.measured)
by_weight = roc_auc_score(scanned.measured, with_weight)
report.say(
    f"Age, sex and weight score {by_weight:.3f}. Age, sex and the tests "
    f"score {aucs.estimate['Measured', 'With 17 tests']:.3f}."
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Light people have light bones. The best rival to a new model is often a fact that is already on the
# chart.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The model found people with a diagnosis of osteoporosis, so it will find
# those who do not yet have one."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The table of reported against measured osteoporosis shows that these are largely different people.
# A model of diagnoses learns who gets sent for a scan. Screening is for those whom nobody sends.
