# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Validating the score
#
# Does the score work for people it has not seen? On the second half of its cohort, the paper
# reported c-statistics of 0.68 in men and 0.65 in women, and risks that matched what happened in
# every tenth of predicted risk.
#
# We judge up to three versions: the [model that we fit](model.ipynb), the score as the paper's Table 4
# prints it, and the same score *centred*, so that its baseline risk is that of the average Korean.
#
# **You will learn** to check a model on people it has not seen, and how a score can rank well and
# still give the wrong risks.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers import figures
from helpers.bone.kfrs import kfrs_model, table_1_shares
from helpers.evaluation import TimeToEvent, evaluate
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
    TimeZero,
)
from helpers.published import paper
from helpers.report import Report
from helpers.studies import kfrs
from helpers.studies.kfrs import generator, modelling, plots, profiles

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
report = Report("kfrs/validation", globals())

# %%
cohort = kfrs.load(report.request, simulate=kfrs.Settings(n, seed, mortality))
people = report.cohort(cohort)

# %% [markdown]
# ## Fit on one half, predict the other
#
# A plan's `design` is the dummy coding of the [last chapter](model.ipynb).

# %%
development, validation = (
    kfrs.by_sex(people, "development"),
    kfrs.by_sex(people, "validation"),
)

# %% tags=["hide-input"]
plans = modelling.plans(development, horizon, report)

# %%
from helpers.survival import FineGrayFitter

models = {
    sex: FineGrayFitter().fit(plan.design(development[sex]), "time_years", "event")
    for sex, plan in plans.items()
}
scores = {"Fitted here": modelling.portable(development, plans, models, horizon)}

# %% [markdown]
# The published score gives only a seven-year risk, and needs all nine factors.

# %% tags=["hide-input"]
if horizon == 7 and not kfrs.absent(people):
    scores |= {
        "As printed": kfrs_model(centred=False),
        "Centred": kfrs_model(centred=True),
    }
else:
    report.say(
        "So this run cannot apply it, and judges only the model fitted here."
    )

# %% [markdown] tags=["lesson"]
# ## Validation by hand
#
# Take up to 20,000 women whom the model has not seen, and predict their risks.

# %% tags=["lesson"]
women = validation["women"].head(20_000)
coded = plans["women"].design(women)
risk = models["women"].predict_cumulative_incidence(coded, [horizon]).iloc[0]
risk.describe()

# %% [markdown] tags=["lesson"]
# Sort them into fifths by that risk, and set each mean prediction beside what happened. Counting the
# fractures would miss those of women who were lost early, so we use the
# [Aalen-Johansen estimator](../../book/glossary.md#Aalen-Johansen%20estimator). lifelines needs all times to differ, so each gets a tiny nudge.

# %% tags=["lesson"]
from lifelines import AalenJohansenFitter

years = women.time_years * np.random.default_rng(seed).uniform(
    0.999999, 1, len(women)
)


def observed(group):
    curve = AalenJohansenFitter(calculate_variance=False)
    curve.fit(years[group.index], women.event[group.index], event_of_interest=1)
    return curve.predict(horizon)


fifth = pd.qcut(risk, 5, labels=False, duplicates="drop").rename("group")
checked = risk.groupby(fifth).agg(predicted="mean", observed=observed)
checked

# %% [markdown] tags=["lesson"]
# If the model is calibrated, the two columns match in every row, but for chance.
#
# The paper's c-statistic is the [concordance](../../book/glossary.md#concordance). lifelines expects a score that is higher for
# those who last *longer*, so the risk needs a minus sign. A woman who dies will never fracture, so
# she counts as lasting beyond the horizon.

# %% tags=["lesson"]
from lifelines.utils import concordance_index

broke = (women.event == 1) & (women.time_years <= horizon)
lasted = women.time_years.mask(women.event == 2, horizon + 1)
by_hand = concordance_index(lasted, -risk, broke)
by_hand

# %% [markdown]
# ## Every measure at once
#
# `evaluate` gives each measure with an interval. `TimeToEvent` counts someone who dies first as a person who did not fracture. People lost before
# the horizon are allowed for by giving more weight to those who stayed.

# %%
judged = {}
for sex in models:
    group = validation[sex]
    outcome = TimeToEvent(group.time_years, group.event, horizon)
    risks = {name: score.risk(group, horizon) for name, score in scores.items()}
    highest = min(0.6, 3.5 * outcome.mean(outcome.case).value)
    judged[sex] = evaluate(
        outcome, risks, thresholds=np.linspace(highest / 40, highest, 40)
    )

# %% tags=["lesson", "hide-input"]
theirs = TimeToEvent(women.time_years, women.event, horizon)
same = evaluate(theirs, {"": risk}, measures=["concordance"]).summary.estimate
report.result("near_concordance", by_hand - same.iloc[0])
first = theirs.risk_among((fifth == 0).to_numpy()).value
report.result("near_observed", checked.observed.iloc[0] - first)

# %% [markdown]
# ## Calibration
#
# Figure 2 sorts people into tenths by predicted risk. Points below the diagonal are risks that
# were overstated. The curve shows the same without groups, and the histogram where people are. The score has only so many distinct values, so the tenths are uneven.

# %% tags=["hide-input"]
report.figure(
    "figure_2",
    plots.each_sex(judged, lambda j, ax: figures.calibration(j, ax=ax), 4.2),
    f"Figure 2. Predicted and observed risk within {horizon:g} years, with 95% intervals.",
    "Calibration plots by tenth of predicted risk, for each sex.",
)
tenths = pd.concat(
    {s: j.calibration_curve() for s, j in judged.items()}, names=["sex"]
).droplevel(1)
report.table(
    "tenths", tenths.drop(columns="se"), "The points of Figure 2", fold=True
)
if "women" in judged:
    top = tenths.loc[["women"]].query("model == 'Fitted here'").iloc[-1]
    report.claim(
        "top_tenth_ratio", *top[["observed", "low", "high"]] / top.predicted
    )

# %% [markdown]
# ## Discrimination
#
# The concordance is the chance that someone who fractures was ranked above someone who fractured
# later or never. The [AUC](../../book/glossary.md#AUC) ignores when, and so differs a little. Both follow from the hazard ratios and from how
# common the factors are. The baseline $F_0$ does
# not change anyone's rank, so two versions that differ only in it will tie. The tables also give the
# [calibration intercept and slope](../../book/glossary.md#calibration%20intercept), which should be 0 and 1, and the [ICI](../../book/glossary.md#ICI).

# %% tags=["hide-input"]
for sex, result in judged.items():
    caption = f"The validation half, {sex}, with 95% intervals"
    report.table(f"measures_{sex}", result.summary, caption, across="model")
    report.caution(result.caution and f"{sex.capitalize()}: {result.caution}")
    report.result(f"mean_risk_{sex}", result.risks["Fitted here"].mean())
    report.claim(
        f"concordance_{sex}", result.summary.loc["Fitted here", "concordance"]
    )
    report.result(
        f"concordance_{sex}", result.summary.loc["Fitted here", "concordance"]
    )

# %% [markdown] tags=["lesson"]
# The generator was given the hazard ratios and the share with each factor, so a match with the
# paper confirms little. Most of the
# concordance comes from age alone, as an exercise shows.

# %% [markdown] tags=["lesson"]
# ## Table 4 is too high for its own cohort
#
# This needs only the paper's numbers. Take the woman of 50 to 59 with the *lowest* risk that the
# printed score allows. Even her risk should not exceed the average of her age group.

# %% tags=["lesson", "hide-input"]
women = profiles.every_profile().query("sex == 'female' and age == 50")
lowest = kfrs_model(centred=False).risk(women, 7).min()
group = table_1_shares("women")["age_50_59"] * paper(
    "kfrs", "table_1.n.total_women"
)
fractured = generator.table_2_events("women", "age_50_59") / group
report.say(
    f"Her risk is {lowest:.2%}. Yet only {fractured:.2%} of all women of that age fractured."
)
report.claim("table_4_fits_cohort", *[lowest / fractured] * 3)

# %% [markdown] tags=["lesson"]
# The paper's Methods subtract the cohort's mean from each factor before applying $F_0$. This is
# *centring*, and it makes $F_0$ the risk of the *average* person. Table 4 gives that same $F_0$ to
# a person with *no* risk factors, who is healthier than average. We can work out the mean risk of
# the paper's cohort both ways, from the shares in its Table 1.

# %% tags=["lesson", "hide-input"]
means = profiles.own_cohort()
report.table("own_cohort", means.T, "The published score in the published cohort")
for sex, row in means.iterrows():
    report.result(f"overprediction_{sex.lower()}", row["As printed / fractured"])

# %% [markdown] tags=["lesson"]
# Centring all but closes the gap. But which version did the authors validate? They report the mean
# predicted risk of the tenth of women at highest risk, and the last two rows give it both ways.

# %% tags=["lesson", "hide-input"]
reported = paper("kfrs", "validation.top_decile.women.predicted_percent")
as_printed, centred = means.loc["Women"].filter(like="Top tenth")
report.say(
    f"The paper reports {reported}%. Centred gives {centred:.1f}%, and as printed {as_printed:.1f}%."
)
report.claim("top_tenth_women", centred)
report.claim("top_tenth_printed", as_printed)
report.result("top_tenth_centred", centred)
report.result("top_tenth_printed", as_printed)

# %% [markdown] tags=["lesson"]
# So the authors seem to have validated the centred model, which is sound, and only Table 4 is off.
# That is our inference: they do not say
# so. The sums treat the factors as independent. They also flatter the printed score a little, since
# the paper counted fractures over seven to eight years. The [calculator](../../book/calculator.md)
# shows both versions.

# %% [markdown]
# ## Net benefit
#
# Does the difference matter? A decision curve shows the [net benefit](../../book/glossary.md#net%20benefit) of treating everyone
# whose risk reaches a threshold. Risks that are too high send too many people for treatment. Where a
# curve falls below zero, following the score does more harm than treating nobody.

# %%
report.figure(
    "net_benefit",
    plots.each_sex(judged, figures.decision_curve),
    "Decision curves in the validation half, allowing for death, with 95% intervals.",
    "Net benefit by threshold for each version of the score and each sex.",
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
for sex, result in judged.items():
    found = result.summary.estimate
    sizes = ", ".join(
        f"{found[name, 'observed_expected']:.2f} {name.lower()}" for name in scores
    )
    report.say(
        f"In {sex}, the concordance is {found['Fitted here', 'concordance']:.2f}. For each fracture expected, the number seen is {sizes}."
    )

# %% [markdown]
# ## What this can and cannot show
#
# Two random halves of one cohort are as alike as two groups can be. Good calibration between them
# shows only that the model is not overfitted. It says nothing about another country or decade. For
# that, [validate it on your own cohort](../practice/validate_model.ipynb).

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `n` to 20,000. Which changes more, the concordance or its interval?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
sex = next(iter(judged))
whole = judged[sex]
rows = np.arange(min(5000, len(whole.outcome)))
small = evaluate(
    whole.outcome.take(rows), {"Fitted here": whole.risks["Fitted here"][rows]}
)
both = {
    f"{len(j.outcome):,} {sex}": j.summary.loc["Fitted here", "concordance"]
    for j in (whole, small)
}
report.table("solution_size", pd.DataFrame(both).T, "Concordance")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The interval: with a quarter of the people, it is twice as wide. More people make a modest
# c-statistic more certain. They do not make it higher.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** How much does the score add to age alone? Compare the two by AUC.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
rivals = {"Age alone": validation[sex].age, "The score": whole.risks["Fitted here"]}
compared = evaluate(whole.outcome, rivals, measures=["auc"])
report.table("solution_age", compared.contrasts, f"Gain in AUC, {sex}")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The other eight factors add little to the order that age already gives. With so many people, even
# that little is certain.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The printed and centred scores have the same c-statistic, so it does not
# matter which a clinic uses."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A clinic acts when a risk passes a threshold, and the two versions put different people above it.
# The c-statistic sees only ranks, so it is blind to that. Calibration and net benefit are not.
