# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Developing your own model
#
# This book has shown several ways in which a model can mislead. How do you build one that a referee will accept?
# Choose the predictors first, check that you have enough people, lose nobody to a gap, fit on
# everyone, and then measure how much you have fooled yourself.
#
# ```text
# bonebook run practice/develop_model -p data clinic.xlsx \
#     -p predictors '[age, sex, t_score]' -p splines '{age: 4}' \
#     -p time years -p event status -p horizon 10 -p death competes
# ```
#
# For a yes/no outcome, give `-p outcome COLUMN` in place of the last four. With no table, the chapter
# predicts ten-year fracture in a made-up clinic.
#
# **You will learn** to size a study, to bend a line with splines, to fill gaps honestly, and to
# correct a model's performance with the bootstrap.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.development import develop
from helpers.errors import EstimationError
from helpers.evaluation import Binary, evaluate
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
    TimeZero,
)
from helpers.practice import contenders, developing, example, validating, write_up
from helpers.practice import predictors as reading
from helpers.practice.question import Question
from helpers.report import Report, models
from helpers.wording import with_interval

# %% tags=["parameters"]
# Seed of the example clinic, the imputations and the resamples.
seed: Seed = 1
# Size of the example clinic.
patients: Annotated[int, Between(300, 200_000)] = 1500
# Your table, with one row a patient. Empty means the example clinic.
data: Location = ""
# Your names, codes and units for our columns, if they differ.
columns: Columns = {}
# The text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet to read, if your workbook has several.
sheet: ByFile = ""
# The columns to predict from. The example uses age, with a spline, sex, t_score, prior_fractures and falls.
predictors: list[str] = []
# The predictors whose effect may bend, each with 3 to 7 knots, such as {age: 4}.
splines: dict[str, Annotated[int, Between(3, 7)]] = {}
# Pairs of predictors that change each other's effect, such as ["age:sex"].
interactions: list[str | list[str]] = []
# The predictors whose numbers are codes for categories. Columns of words need not be listed.
categories: list[str] = []
# The column of a yes/no outcome. Or else give time, event and horizon.
outcome: str = ""
# The column of follow-up times. It is converted to years if its name or `columns` gives a unit.
time: str = ""
# The column that says what ended follow-up: 0 nothing, 1 the event, 2 death.
event: str = ""
# The years within which the event counts. If follow-up has no stated unit, use its own scale.
horizon: Annotated[float, Between(0.001, 100_000)] | None = None
# Whether the model allows for death (competes, by Fine-Gray) or ignores it (censors, by Cox).
death: Literal["unstated", "competes", "censors"] = "unstated"
# The share with the outcome in the population that a case-control sample came from.
prevalence: Annotated[float, Between(0.0001, 0.9999)] | None = None
# What a blank outcome in your table means.
blank_outcome: BlankOutcome = "stop"
# Whether an event at time zero in your table was already there (prevalent) or is new.
time_zero: TimeZero = "stop"
# The AUC that earlier models reached, for the sample size. Empty assumes a modest model.
expected_auc: Annotated[float, Between(0.55, 0.95)] | None = None
# Times that the gaps are filled.
imputations: Annotated[int, Between(2, 200)] = 20
# Resamples of the bootstrap.
resamples: Annotated[int, Between(10, 5000)] = 200
# Whether the saved model is shrunk, to undo its overfitting.
shrink: bool = False
# Whether to set the model against a Keras network and a random forest.
compare: bool = False
# The highest risk threshold that the decision curves show.
max_threshold: Annotated[float, Between(0.01, 0.99)] = 0.5

# %%
report = Report("practice/develop_model", globals(), for_paper=True)

# %% [markdown]
# ## The people
#
# The predictors are named before any result is seen, from what is already known. Picking them by
# their p-values would spend the data twice. Nobody is set aside for a test, either: a split wastes
# people, and the bootstrap below does its job better.

# %%
asked = Question(
    outcome=outcome,
    time=time,
    event=event,
    horizon=horizon,
    death=death,
    prevalence=prevalence,
)
plan = reading.Plan(predictors, splines, interactions, categories)
cohort = reading.load(
    report.request, asked, plan, simulate=example.Settings(patients, seed)
)
people = report.cohort(cohort)
asked, plan = cohort.linked["question"], cohort.linked["plan"]
x, happened = developing.predictors_of(cohort), asked.outcome_of(people)

# %% tags=["hide-input"]
developed = develop(
    x,
    happened,
    plan.predictors,
    splines=plan.splines,
    interactions=plan.interactions,
    resamples=resamples,
    imputations=imputations,
    thresholds=np.linspace(max_threshold / 50, max_threshold, 50),
    seed=seed,
)
gone = {reason: count for reason, count in cohort.left_out.items() if count} or {
    "Left out": 0
}
flow = figures.attrition("Rows", len(people) + sum(gone.values()), gone, "Analysed")
report.figure(
    "flow",
    flow,
    "Who was analysed.",
    "A flow chart from the table to those analysed.",
)
report.say(
    f"{asked.summary(people, cohort.linked['in_years'])} Of {len(people):,} people, {happened.case.sum():,} had the event."
)
report.result("events", happened.case.sum())
report.table(
    "table_1",
    developing.by_outcome(cohort, happened),
    "The people, by outcome: count (percent) or median (quartiles)",
)
gaps = pd.DataFrame({"missing": x.isna().sum(), "percent": 100 * x.isna().mean()})
report.table(
    "missing",
    gaps.rename(cohort.schema.labels).rename_axis("predictor"),
    "Missing values",
)
if gaps.percent.max() > 50:
    report.caution(
        "A predictor is missing for most people, so its effect rests on the imputation."
    )

# %% [markdown]
# ## Are there enough of them?
#
# Each coefficient has to be paid for in events. Riley's criteria ask how many people keep
# [overfitting](../../book/glossary.md#overfitting) small and pin down the average risk. The largest of the three is the answer.

# %% tags=["hide-input"]
needed = developing.people_needed(
    len(developed.design.names), happened, expected_auc
)
report.table(
    "sample_size",
    needed.rename(lambda text: text[0].upper() + text[1:])
    .rename_axis("criterion")
    .to_frame(),
    "People needed",
)
report.result("people_needed", needed.max())
size = f"{len(developed.design.names)} coefficients need {needed.max():,} people, and there are {len(people):,}."
if needed.max() > len(people):
    report.caution(
        f"By Riley's criteria, {size} Expect overfitting: use fewer predictors or knots."
    )
else:
    report.say(f"There are enough: {size}")

# %% [markdown] tags=["lesson"]
# ## The method, by hand
#
# To see the idea, simplify. We keep only the people who have every value and whose fate by the
# horizon is known, and fit a [logistic regression](../../book/glossary.md#logistic%20regression) with statsmodels.
#
# Risk need not rise in a straight line with age. A *restricted cubic spline*, `cr`, joins smooth
# curves at a few ages called *knots*, and runs straight beyond the outer two.

# %% tags=["lesson"]
import statsmodels.formula.api as smf

known = people[(people.event_any != 0) | (people.time_any > asked.horizon)]
known = known.dropna(subset="t_score").reset_index(drop=True)
known["y"] = 1 * ((known.event_any == 1) & (known.time_any <= asked.horizon))
knots = known.age.quantile([0.05, 0.35, 0.65, 0.95]).to_numpy()
formula = (
    "y ~ cr(age, knots=knots[1:3], lower_bound=knots[0], upper_bound=knots[3],"
    " constraints='center') + sex + t_score + prior_fractures + falls"
)
fitted = smf.logit(formula, known).fit(disp=False)

# %% [markdown] tags=["lesson"]
# Judged on the people who made it, a model shows its *apparent* performance, which is too good. The
# [bootstrap](../../book/glossary.md#bootstrap) measures by how much. Draw as many people again, with replacement, and build the model
# afresh on them. Its [AUC](../../book/glossary.md#AUC) on them, minus its AUC on the original people, is the *optimism*.

# %% tags=["lesson"]
from sklearn.metrics import roc_auc_score


def auc(model, rows):
    return roc_auc_score(rows.y, model.predict(rows))


draws = np.random.default_rng(seed).integers(len(known), size=(25, len(known)))
optimism = []
for rows in (known.iloc[drawn] for drawn in draws):
    again = smf.logit(formula, rows).fit(disp=False)
    optimism.append(auc(again, rows) - auc(again, known))
auc(fitted, known), auc(fitted, known) - np.mean(optimism)

# %% [markdown] tags=["lesson"]
# The first number is the apparent AUC, and the second the *corrected* one. Bonebook's `develop` does
# the same in one call, for several measures.

# %% tags=["lesson"]
five = ["age", "sex", "t_score", "prior_fractures", "falls"]
simple = develop(known, Binary(known.y), five, splines={"age": 4}, resamples=draws)
simple.performance

# %% tags=["lesson", "hide-input"]
report.result(
    "gap_optimism", simple.performance.optimism["auc"] - np.mean(optimism)
)

# %% [markdown]
# ## The model, on everyone
#
# Dropping people with a gap wastes them, and biases the model if they differ from the rest. So each
# gap takes a value from a similar person, with the outcome counted in "similar". This is done many
# times, the model is fitted to each copy, and the intervals widen by how much the copies disagree.
# That is *multiple [imputation](../../book/glossary.md#imputation)*, pooled by *Rubin's rules*. The outcome itself is never filled in.
#
# A yes/no outcome gets logistic regression. With follow-up it is a [Cox model](../../book/glossary.md#Cox%20model) or, if death
# competes, a [Fine-Gray model](../../book/glossary.md#Fine-Gray%20model). Each ratio is for one unit of its predictor, with the others held
# equal. For a spline, it compares each knot with the first.

# %% tags=["hide-input"]
ratio = "Odds ratio" if developed.kind == "logistic" else "Hazard ratio"
table = developing.ratios(developed.coefficients, cohort)
report.table(
    "coefficients",
    table,
    f"{ratio}s of the {developing.KINDS[developed.kind]}, before any shrinkage",
)
for term, row in table.iterrows():
    report.result(f"ratio_{term}", row)
if developed.kind == "fine_gray":
    try:
        causes = developing.ratios(developed.cause_specific, cohort)
        report.table(
            "cause_specific",
            causes,
            "Hazard ratios of two Cox models, of the event and of death",
            across="cause",
        )
        other = developed.cause_specific_risk(x) - developed.risk(x)
        report.say(
            "A predictor that hastens death has a lower Fine-Gray ratio than its Cox ratio for the event. "
            f"Risks from the two Cox models differ from ours by {100 * other.abs().mean():.1f} points on average."
        )
    except EstimationError as error:
        report.say(f"There are no cause-specific models. {error}")

# %% [markdown]
# A curve is easier to read than a spline's ratios. Each panel moves one predictor, and compares the
# result with a typical person.

# %% tags=["hide-input"]
effects = developing.effects(developed)
report.figure(
    "effects",
    developing.effects_figure(effects, cohort, ratio),
    "The effect of each predictor, with 95% intervals. The others stay at their typical values.",
    "One small panel for each predictor, with its ratio on a log scale.",
)
report.table("effects", effects, "The points of the curves", fold=True)
report.caution(developing.reversed_effects(effects, cohort))

# %% [markdown]
# ## How good is it, honestly?
#
# Each resample repeats everything that saw the outcome: the imputation and the fit. Report the
# corrected values. A calibration slope below 1 says that high risks will prove too high in new people,
# and low ones too low.

# %%
performance = developing.performance(developed)

# %% tags=["hide-input"]
shown = performance[["apparent", "optimism"]].assign(
    **{
        "Corrected (95% interval)": [
            with_interval(*row)
            for row in performance[["estimate", "low", "high"]].to_numpy()
        ]
    }
)
report.table(
    "performance", shown.reset_index(), f"Performance, from {resamples:,} resamples"
)
for measure, row in performance.iterrows():
    report.result(f"{measure}_apparent", row.apparent)
    report.result(f"{measure}_corrected", row)
report.result("shrinkage", developed.shrinkage)
report.result("resamples_failed", sum(developed.failed.values()))
for reason, count in developed.failed.items():
    report.caution(
        f"{count:,} of {resamples:,} resamples failed, so the correction may be too small. {reason}"
    )

# %% [markdown]
# On the left is the apparent [calibration](../../book/glossary.md#calibration). A bend there is a pattern that the model misses. On the
# right is the [net benefit](../../book/glossary.md#net%20benefit): the model is useful where its corrected curve is above both "treat all"
# and zero.

# %% tags=["hide-input"]
judged = evaluate(happened, {"Apparent": developed.fitted[0]})
groups = int(np.clip(happened.case.sum() // 10, 2, 10))
benefit = developing.benefit(developed)
figure, (left, right) = figures.canvas(2)
figures.calibration(judged, groups, left)
figures.bands(
    benefit,
    "threshold",
    "net_benefit",
    "Threshold risk",
    "Net benefit per person",
    hue="model",
    ax=right,
)
right.axhline(0, color="black", linewidth=0.8)
right.set_ylim(np.array([-0.2, 1.1]) * max(benefit.net_benefit.max(), 0.001))
figures.percent(right.xaxis)
report.figure(
    "calibration",
    figure,
    "Calibration and net benefit.",
    "A calibration curve, and decision curves before and after correction.",
)
report.table(
    "calibration_curve",
    validating.calibration_points(judged),
    "The points of the calibration curve",
    fold=True,
)
report.table(
    "calibration_groups", judged.calibration_curve(groups), "Its groups", fold=True
)
report.table(
    "decision_curve",
    developed.net_benefit.assign(treat_all=benefit.net_benefit["Treat all"]),
    "The points of the decision curves",
    fold=True,
)

# %% [markdown]
# A model can be right on average and still give one patient a risk that is largely luck. The resamples
# show how her risk would have varied, had other people come to the clinic.

# %% tags=["hide-input"]
spread = developing.instability(developed)
figure = figures.bands(
    spread.assign(same=spread.risk),
    "risk",
    "same",
    "Risk from our model",
    "Risk from other samples",
)
figures.percent(figure.axes[0].xaxis, figure.axes[0].yaxis)
report.figure(
    "instability",
    figure,
    "The band holds 95% of a person's risks over the resamples, averaged among people of similar risk.",
    "A band around the diagonal, which widens as the risk rises.",
)
report.table("instability", spread, "The points of the band", fold=True)
report.result("mean_change_in_risk", developed.instability.change.mean())
top = spread.iloc[-1]
report.say(
    f"A person's risk moves by {100 * developed.instability.change.mean():.1f} points on average. In the highest "
    f"group, a risk of {top.risk:.0%} could have been anything from {top.low:.0%} to {top.high:.0%}."
)

# %% [markdown]
# ## Would machine learning do better?

# %% tags=["hide-input"]
if compare:
    rivals = contenders.compare(developed, seed)
    report.table(
        "comparison",
        rivals,
        "Each method, tuned and judged by repeated cross-validation",
        across="column",
    )
    for name, row in rivals.loc["AUC"].iterrows():
        report.result(f"auc_held_out_{name.split()[-1]}", row)
    behind = (rivals.loc["The regression's lead"].high < 0).any()
    report.say(
        "A rival is clearly ahead: look for a missing bend or interaction."
        if behind
        else "Neither is clearly ahead of the regression."
    )
else:
    report.say(
        "To set the model against a Keras network and a random forest, use `-p compare true`."
    )

# %% [markdown]
# ## The equation
#
# A model that is not printed in full cannot be checked or used. Multiply each term by its coefficient,
# and add them to the constant to get $x$. For a yes/no outcome the risk is $1 / (1 + e^{-x})$. With
# follow-up it is $1 - \exp(-H e^x)$.
#
# *Shrinkage* multiplies the coefficients by the corrected slope over the apparent one, at most 1.
# That pulls extreme risks inwards.

# %% tags=["hide-input"]
name = asked.outcome or (
    "any fracture" if asked.event == "event_any" else asked.event
)
model = developing.saved_model(developed, cohort, name, shrunk=shrink)
report.table(
    "equation",
    models.equation(model, asked.horizon),
    f"The full equation, {'shrunk' if shrink else 'not shrunk'}",
)
report.model("model", model)
report.say(
    f"The shrinkage factor is {developed.shrinkage:.2f}, and is {'applied' if shrink else 'not applied: to apply it, use `-p shrink true`'}. "
    "`models/model.json` holds the model and no patient's data, and `models/model.html` is its calculator."
)

# %% [markdown]
# Give that file to [the scoring chapter](score_patients.ipynb) as `model_file`, here or at another site.
#
# ## The answer

# %% tags=["hide-input"]
auc_row, slope = performance.loc["auc"], performance.estimate["calibration_slope"]
report.say(
    f"The model's AUC looks like {auc_row.apparent:.3f}. For new people from the same source, expect "
    f"{with_interval(auc_row.estimate, auc_row.low, auc_row.high)}, with a calibration slope of {slope:.2f}."
)

# %% [markdown]
# ## For the paper
#
# `report.docx` holds this paragraph, the tables and figures, and a list of what the reporting guideline
# TRIPOD+AI ([Collins et al., 2024](../../book/references.bib#collins2024)) still asks of you. Each figure is also saved as SVG and PDF.

# %% tags=["hide-input"]
methods = write_up.of_development(
    cohort, developed, needed, resamples, shrunk=shrink
)
report.document(
    "Development of a prediction model", methods, write_up.checklist(developed=True)
)

# %% [markdown]
# ## What this can and cannot show
#
# The bootstrap corrects only for what it repeats. If you tried several sets of predictors and kept
# the best, it does not know. It says nothing of other clinics or later years, which need a
# [validation](validate_model.ipynb). Imputation assumes that the other columns explain why a value is
# missing.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `patients` to 300. What happens to the optimism, and to the corrected
# calibration slope?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
few = develop(
    x.head(300),
    happened.take(np.arange(300)),
    plan.predictors,
    splines=plan.splines,
    resamples=50,
    imputations=3,
)
both = {
    f"{len(x):,} people": developed.performance,
    "The first 300": few.performance,
}
both = pd.concat(both, names=["clinic"]).query(
    "measure in ['auc', 'calibration_slope']"
)
report.table("solution_size", both, "The same model in a smaller clinic")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The optimism grows and the slope falls, since the same coefficients are paid for with fewer events.
# The apparent values give no warning of that.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Add 20 columns of random numbers to `known`, and develop the model again with
# them. Which way does each AUC move?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
noise = pd.DataFrame(
    np.random.default_rng(seed).normal(size=(len(known), 20))
).add_prefix("noise_")
noisy = develop(
    known.join(noise),
    Binary(known.y),
    [*five, *noise],
    splines={"age": 4},
    resamples=draws,
)
both = {"Five predictors": simple, "With noise": noisy}
report.table(
    "solution_noise",
    pd.DataFrame({k: v.performance.loc["auc"] for k, v in both.items()}).T,
    "AUC",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Noise can be fitted too, so the apparent AUC tends to rise. Its optimism rises more, and the corrected
# AUC falls.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "We kept the 5 of 40 predictors with p below 0.05, and bootstrapped the model
# of those five. Its optimism was tiny."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Most of the overfitting was in the choosing, and the resamples did not repeat it. Each would have had
# to choose again from all 40.
