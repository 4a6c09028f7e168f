# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Fitting the score
#
# How much does each of nine risk factors add to a person's chance of a fracture? The paper fitted
# one [Fine-Gray model](../../book/glossary.md#Fine-Gray%20model) for men and one for women, on half of [its cohort](cohort.ipynb). It
# printed their hazard ratios (Table 3), and the seven-year risks of some typical people (Table 4).
#
# **You will learn** to turn categories into columns of ones and zeros, to fit Cox and Fine-Gray
# models to them, and to turn hazard ratios into risks.

# %%
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

# %% tags=["hide-input"]
from typing import Annotated

from helpers.bone.kfrs import kfrs_model
from helpers.evaluation import TimeToEvent
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
    TimeZero,
)
from helpers.report import Report
from helpers.studies import kfrs
from helpers.studies.kfrs import (
    descriptive,
    interactions,
    modelling,
    plots,
    profiles,
)
from helpers.survival.cox import fit_hazards

# %% tags=["parameters"]
# Seed of the synthetic cohort and of the split into halves.
seed: Seed = 1
# Size of the synthetic cohort. The default is that of the paper's Table 1.
n: Annotated[int, Between(2000, 5_000_000)] = 718_508
# A table with one row a person. Empty means synthetic.
data: Location = ""
# Your names, codes and units for our columns, if they differ.
columns: Columns = {}
# The text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet to read, if your workbook has several.
sheet: ByFile = ""
# What a blank outcome in your table means.
blank_outcome: BlankOutcome = "stop"
# Whether a fracture at time zero in your table was already there (prevalent) or is new.
time_zero: TimeZero = "stop"
# Multiplies the generator's death rates, which are our assumption.
mortality: Annotated[float, Between(0, 10)] = 1.0
# The years over which risk is predicted.
horizon: Annotated[float, Between(0.1, 50)] = 7.0

# %%
report = Report("kfrs/model", globals())

# %%
cohort = kfrs.load(report.request, simulate=kfrs.Settings(n, seed, mortality))
people = report.cohort(cohort)
development = kfrs.by_sex(people, "development")

# %% [markdown]
# ## Death competes with fracture
#
# A woman who dies in year two cannot break her hip in year five. A [Cox model](../../book/glossary.md#Cox%20model) treats her as
# if she still could, so it overstates the risk. The Fine-Gray model ([Fine and Gray, 1999](../../book/references.bib#fine1999)) counts her
# among those who will never fracture.
#
# First each category becomes a column of ones and zeros. Age 50 to 59 and a normal BMI get no column:
# they are the *reference* with which the other bands are compared, unless they have too few
# fractures. This is called *dummy coding*.

# %% [markdown] tags=["lesson"]
# Here it is for the women. `cut` makes the bands, and `get_dummies` makes their columns.
# Someone who falls in no band would get only zeros, and pass for the reference. So first we keep
# those who are old enough, and have a BMI.

# %% tags=["lesson"]
women = development["women"].query("age >= 50").dropna(subset="bmi")
age = pd.cut(women.age, [50, 60, 70, 80, 200], right=False, labels=[50, 60, 70, 80])
bmi = pd.cut(
    women.bmi,
    [0, 18.5, 23, 25, 200],
    right=False,
    labels=["low", "normal", "high", "obese"],
)
coded = pd.get_dummies(pd.DataFrame({"age": age, "bmi": bmi}), dtype=int)
coded = coded.drop(columns=["age_50", "bmi_normal"])
coded.head()

# %% [markdown] tags=["lesson"]
# Add the yes/no factors and the follow-up, and fit. `event` is 1 for a fracture, 2 for a death, and 0
# for neither. `FineGrayFitter` is Bonebook's, because no
# other well-kept Python library has the model, and it is called like those of lifelines.

# %%
from helpers.survival import FineGrayFitter

# %% tags=["lesson"]
factors = ["recent_fracture", "smoking", "exercise"]
rows = coded.join(women[[*factors, "time_years", "event"]])
by_hand = FineGrayFitter().fit(rows, "time_years", "event")
by_hand.summary["exp(coef)"]

# %% [markdown] tags=["lesson"]
# Those are the hazard ratios. For a Cox model, pass lifelines the same rows with a yes/no event. It
# is slower, so we give it 20,000 women.

# %% tags=["lesson"]
some = rows.head(20_000).assign(event=lambda rows: rows.event == 1)
CoxPHFitter().fit(some, "time_years", "event").hazard_ratios_

# %% [markdown]
# The full model has all nine factors, and is fitted for each sex. A *plan* does the dummy coding,
# and joins a band with too few fractures to its neighbour.

# %% tags=["hide-input"]
plans = modelling.plans(development, horizon, report)

# %%
designs = {sex: plan.design(development[sex]) for sex, plan in plans.items()}
models = {
    sex: FineGrayFitter().fit(design, "time_years", "event")
    for sex, design in designs.items()
}

# %% tags=["lesson", "hide-input"]
report.result(
    "near_age_60", by_hand.params_["age_60"] - models["women"].params_.iloc[0]
)

# %% [markdown]
# A hazard ratio above 1 means more fractures than in the reference, with the other factors held
# equal. While risks are small, a ratio of 2 means about twice the risk. One 95% interval in twenty misses
# the true ratio by chance.

# %% tags=["hide-input"]
ratios = profiles.table_3(models)

# %% tags=["lesson", "hide-input"]
ratios = profiles.beside_the_papers(ratios)
report.claim(
    "table_3",
    profiles.ratios_recovered(models),
    truth=sum(len(m.params_) for m in models.values()),
)

# %% tags=["hide-input"]
report.table(
    "table_3",
    ratios,
    "Table 3. Subdistribution hazard ratios (95% interval)",
    across="source",
)
alt = "Forest plots of each risk factor's hazard ratio."
report.figure(
    "table_3",
    plots.ratios(ratios),
    "Table 3 as a forest plot, on a log scale.",
    alt,
)

# %% [markdown]
# ## Two checks on the model
#
# The model multiplies the ratios together, so it assumes that each is the same whatever the other
# factors are. An *interaction* is a pair for which that fails. We test every pair. Among so many
# tests, about one in twenty falls below p = 0.05 by chance.

# %%
tests = {
    sex: interactions.pairwise_tests(development[sex], plan)
    for sex, plan in plans.items()
}

# %% tags=["hide-input"]
for sex, table in tests.items():
    tested, low = table.p.count(), (table.p < 0.05).sum()
    strict = (table.p < 0.05 / max(tested, 1)).sum()
    report.say(
        f"Pairs with enough fractures to test among {sex}: {tested}. With p below 0.05: {low}. "
        f"Still so after allowing for the number of tests: {strict}."
    )
    if sex == "men":
        report.claim("interactions", low)
report.table(
    "interactions",
    pd.concat(tests, names=["sex"]),
    "Every interaction test",
    fold=True,
)

# %% [markdown]
# The model also assumes *proportional hazards*: each ratio stays the same through follow-up.
# Schoenfeld residuals compare each person who fractures with those still at risk at that moment.
# Scaled by their variance and averaged over a period, they show the ratio within it. Look for a steady drift from the thin line.

# %%
report.figure(
    "residuals",
    plots.residuals(models),
    "Each effect over time, from scaled Schoenfeld residuals. Thin lines are the overall estimates.",
    "One small panel for each risk factor, showing its log hazard ratio by period with an interval.",
)

# %% [markdown]
# ## From ratios to risks
#
# Let $F_0$ be the risk of a person in every reference category. For anyone else,
#
# $$ \text{risk} = 1 - (1 - F_0)^{\text{product of their hazard ratios}}. $$

# %% [markdown] tags=["lesson"]
# Here is that sum for a smoker in her seventies, from the small model above. The fit holds the
# reference woman's *cumulative hazard*, which is her hazard added up over time, and that gives $F_0$.

# %% tags=["lesson"]
f0 = 1 - np.exp(-by_hand.baseline_cumulative_hazard_.asof(horizon))
ratio = by_hand.summary["exp(coef)"][["age_70", "smoking"]].prod()
her_risk = 1 - (1 - f0) ** ratio
her_risk

# %% [markdown] tags=["lesson"]
# The model does the same for every row of a table that has its columns.

# %% tags=["lesson"]
her = pd.DataFrame(0, ["Her"], by_hand.params_.index).assign(age_70=1, smoking=1)
predicted = by_hand.predict_cumulative_incidence(her, [horizon])
predicted

# %% tags=["lesson", "hide-input"]
report.result("gap_risk", her_risk - predicted.iloc[0, 0])

# %% [markdown]
# One Cox model cannot give this risk, since it ignores death. [Two of them](../foundations/competing_risks.ipynb#two-cox-models-give-the-risk-too) can.

# %% [markdown] tags=["lesson"]
# Nor does the sum for $F_0$ carry over to lifelines, whose baseline belongs to the *average* person,
# and not to the reference one. There, call `predict_survival_function`. Mixing up those two baselines
# is the very slip that the [next chapter](validation.ipynb) suspects in the paper.

# %% [markdown]
# $F_0$ and the ratios are the whole model, and `portable` packs them up for both sexes. We also fit them on both halves together and save that,
# so that another hospital could [score its patients](../practice/score_patients.ipynb) without seeing ours.

# %%
score = modelling.portable(development, plans, models, horizon)
ours = profiles.table_4(score, horizon, development)

# %% tags=["hide-input"]
everyone = kfrs.by_sex(people)
refitted = {
    sex: FineGrayFitter().fit(plan.design(everyone[sex]), "time_years", "event")
    for sex, plan in plans.items()
}
report.model(
    "fine_gray",
    modelling.portable(everyone, plans, refitted, horizon),
    cohort.schema,
)

# %% tags=["hide-input"]
for sex, risks in ours.xs(profiles.NONE, level="factor").iterrows():
    report.result(f"lowest_table_4_{sex.lower()}", risks.min())
report.table(
    "table_4",
    ours,
    f"Table 4. Percent who fracture within {horizon:g} years, at a normal BMI",
)
report.figure(
    "figure_1",
    plots.by_factors(profiles.by_number_of_factors(score, horizon, development)),
    f"Figure 1. Risk within {horizon:g} years by age and number of factors, averaged over which ones.",
    "Lines of risk against age, one for each number of risk factors, for each sex.",
)

# %% [markdown] tags=["lesson"]
# ## The paper's Table 4, from its Table 3
#
# Our Table 4 is not the paper's: at seven years, most of the paper's risks are higher. First, does its
# table follow from its own ratios? That check needs no cohort. Take $F_0$ from the first cell of the published Table 4, and the
# ratios from the published Table 3. The formula should give all 64 cells.

# %% tags=["lesson", "hide-input"]
printed = profiles.printed_table_4()
gaps = profiles.table_4(kfrs_model(centred=False), 7) - printed
largest = gaps.abs().max(axis=None)

# %% tags=["lesson"]
report.say(
    f"Over {gaps.count().sum()} cells, the largest gap is {largest:.2f} percentage points."
)
report.claim("table_4", largest)
report.table(
    "table_4_printed", printed, "Table 4 as published, in percent", fold=True
)
report.table(
    "table_4_gaps",
    gaps.round(2),
    "Recomputed minus published, in points",
    fold=True,
)

# %% [markdown] tags=["lesson"]
# So the paper's Table 4 does follow from its Table 3. Whether Table 4 agrees with the paper's own patients is
# a question for the [next chapter](validation.ipynb).

# %% [markdown]
# ## How far Cox overstates the risk
#
# We fit lifelines' Cox model to the same columns, and compare the mean risks in each age band with
# what was observed.


# %% tags=["hide-input"]
def by_age(sex):
    group = development[sex]
    cox = fit_hazards(
        CoxPHFitter(), designs[sex].rename(columns={"time_years": "time"}), sex
    )
    risks = {
        "Fine-Gray": score.risk(group, horizon),
        "Cox": cox.risk(designs[sex], horizon),
    }
    bands = descriptive.age_band(group)
    table = pd.DataFrame(risks).groupby(bands, observed=True).mean()
    outcome = TimeToEvent(group.time_years, group.event, horizon)
    table["Observed"] = [
        outcome.risk_among((bands == band).to_numpy()).value for band in table.index
    ]
    return (100 * table).assign(
        **{"Cox / Fine-Gray": table["Cox"] / table["Fine-Gray"]}
    )


compared = {sex: by_age(sex) for sex in models}

# %% tags=["hide-input"]
caption = f"Percent who fracture within {horizon:g} years. Cox departs where deaths are common."
alt = "Bars of observed, Fine-Gray and Cox risks in each age band."
report.figure("cox", plots.each_sex(compared, plots.by_age, 3.6), caption, alt)
report.table(
    "cox", pd.concat(compared, names=["sex"]), "The same risks, in percent"
)
for sex, table in compared.items():
    report.result(
        f"cox_overstatement_oldest_{sex}", table["Cox / Fine-Gray"].iloc[-1]
    )

# %% [markdown] tags=["lesson"]
# The excess comes from death alone. Here are new cohorts, with the same fractures and from no deaths
# to four times ours.

# %% tags=["lesson", "hide-input"]
worlds = {
    f"{m:g} × ours": modelling.excess_of_cox(m, seed, horizon)
    for m in (0, 0.5, 1, 2, 4)
}
top = 1.05 * pd.concat(worlds).max(axis=None)
report.slider(
    "death_rates",
    {label: plots.excess(table, top) for label, table in worlds.items()},
    "Death rate",
    f"Risk within {horizon:g} years, from age alone. With no deaths, the two models are one.",
    "Bars of the Fine-Gray and Cox risks in each age band.",
    start=2,
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
for sex, model in models.items():
    top = model.summary["exp(coef)"].nlargest(2)
    named = " and ".join(
        f"{name} ({ratio:.1f} times)" for name, ratio in top.items()
    )
    report.say(
        f"Among {sex}, the hazard rises most with: {named}. In the oldest band, Cox gives {compared[sex]['Cox / Fine-Gray'].iloc[-1]:.2f} times the Fine-Gray risk."
    )

# %% [markdown]
# ## What this can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic data the generator is given the paper's ratios, so recovering them tests our code.
# The size of Cox's error rests on death rates that we assumed, since the paper reports none.

# %% [markdown]
# A Fine-Gray ratio describes who ends up with a fracture. It does not show what causes
# one.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `horizon` to 3. Which of Tables 3 and 4 changes, and why?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
shorter = profiles.table_4(modelling.portable(development, plans, models, 3), 3)
report.table(
    "solution_horizon",
    shorter.xs(profiles.NONE, level="factor"),
    "Percent within 3 years",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Only Table 4. The ratios are fitted over all of follow-up. The horizon just chooses $F_0$.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Bands waste information. Fit one model to both sexes, with age as a number
# and an interaction between sex and smoking. `FineGrayFitter` takes a formula.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
formula = "age + C(sex) * smoking"
pooled = FineGrayFitter().fit(
    people.head(100_000), "time_years", "event", formula=formula
)
table = pooled.summary[["exp(coef)", "p"]].rename(
    columns={"exp(coef)": "hazard_ratio"}
)
report.table("solution_formula", table, formula)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The ratio for age is now for each year. The last row says how much the ratio for smoking differs
# in men, and 1 would mean not at all.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Exercise has a hazard ratio of 0.76 in men, so taking it up will cut a
# man's fracture risk by a quarter."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Frail men exercise less *and* fall more, and the model does not measure frailty. The ratio tells
# us what to expect of a man who exercises. It does not tell us what would happen if he started.
