# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Validating a model on your cohort
#
# Does a risk model work for *your* patients? Give this chapter a table with what was predicted and
# what happened. The predictions can be your own, FRAX's, or those of the
# [previous chapter](score_patients.ipynb).
#
# ```text
# bonebook run practice/validate_model -p data clinic.xlsx -p risks '[frax, ours]' \
#     -p time years -p event status -p horizon 10 -p death competes
# ```
#
# The report covers the three checks that [Judging predictions](../foundations/judging_predictions.ipynb)
# explains: calibration, discrimination and net benefit. With no table, it judges the two versions
# of the Korean score in a made-up clinic.
#
# **You will learn** the checks that a model should pass before a clinic uses it, and how to repair
# one whose risks are the wrong size.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.evaluation import completed, evaluate
from helpers.parameters import (
    PUBLIC,
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
    TimeZero,
)
from helpers.practice import example, question, updating, validating, write_up
from helpers.report import Report
from helpers.wording import file_names

# %% tags=["parameters"]
# Seed of the example clinic, and of any cross-validation.
seed: Seed = 1
# Size of the example clinic.
n: Annotated[int, Between(1000, 1_000_000)] = 20_000
# Your table, with one row a patient. Empty means the example clinic.
data: Location = ""
# Your names, codes and units for our columns, if they differ.
columns: Columns = {}
# The text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet to read, if your workbook has several.
sheet: ByFile = ""
# The years within which the event counts. If follow-up has no stated unit, use its own scale.
horizon: Annotated[float, Between(0.001, 100_000)] | None = None
# What a blank outcome in your table means.
blank_outcome: BlankOutcome = "stop"
# Whether an event at time zero in your table was already there (prevalent) or is new.
time_zero: TimeZero = "stop"
# The columns of predicted risks, as proportions from 0 to 1.
risks: list[str] = []
# Columns of points or measurements, each with the end that is worse, such as {t_score: lower}.
scores: dict[str, Literal["higher", "lower"]] = {}
# The column of a yes/no outcome. Or else give time, event and horizon.
outcome: str = ""
# The column of follow-up times. It is converted to years if its name or `columns` gives a unit.
time: str = ""
# The column that says what ended follow-up: 0 nothing, 1 the event, 2 death.
event: str = ""
# Whether the model allows for death (competes) or ignores it (censors).
death: Literal["unstated", "competes", "censors"] = "unstated"
# A column of subgroups, such as sex or site.
by: str = ""
# Whether cases were oversampled. Without a prevalence, only discrimination can then be judged.
case_control: bool = False
# The share with the outcome in the population that a case-control sample came from.
prevalence: Annotated[float, Between(0.0001, 0.9999)] | None = None
# The highest risk threshold that the decision curves show.
max_threshold: Annotated[float, Between(0.01, 0.99)] = 0.3
# The risks at which you would act, for sensitivity and predictive values.
thresholds: list[Annotated[float, Between(0.0001, 0.9999)]] = [0.1, 0.2]
# What an update fits: the intercept alone, or the intercept and the slope.
update: Literal["intercept", "slope"] = "slope"
# Whether each subgroup gets an update of its own.
update_by_group: bool = False
# The saved model behind a column of `score_patients`, so that its update reads the same inputs.
model_file: Annotated[Location, PUBLIC] = ""

# %%
report = Report("practice/validate_model", globals(), for_paper=True)

# %% [markdown]
# ## The cohort and the question
#
# Everyone needs a value in every judged column, so that the models are compared on the same people.

# %%
asked = question.Question(
    risks,
    scores,
    outcome,
    time,
    event,
    horizon,
    death,
    by,
    case_control,
    prevalence,
)
cohort = question.load(report.request, asked, simulate=example.Settings(n, seed))
people, asked = report.cohort(cohort), cohort.linked["question"]
happened = completed(asked.outcome_of(people), asked.ranks_of(people).values())

# %% tags=["hide-input"]
report.say(
    f"{asked.summary(people, cohort.linked['in_years'])} Of {len(people):,} people, {happened.case.sum():,} had the event."
)
report.result("events", happened.case.sum())
if gone := {reason: count for reason, count in cohort.left_out.items() if count}:
    flow = figures.attrition(
        "Rows", len(people) + sum(gone.values()), gone, "Analysed"
    )
    report.figure(
        "flow",
        flow,
        "Who was left out.",
        "A flow chart from the table to those analysed.",
    )

# %% [markdown] tags=["lesson"]
# ## The two main checks by hand
#
# Nobody in the example clinic is lost before seven years, so scikit-learn is enough. The first
# number is observed over expected, and the second is the [AUC](../../book/glossary.md#AUC).

# %% tags=["lesson"]
from sklearn.metrics import roc_auc_score

risk = people["KFRS as printed"]
broke = (people.event == 1) & (people.time_years <= asked.horizon)
broke.mean() / risk.mean(), roc_auc_score(broke, risk)

# %% [markdown] tags=["lesson"]
# In a real clinic some people are lost, and counting them as unbroken would flatter a low risk.
# `evaluate` allows for them, and adds intervals.

# %% [markdown]
# Any column that ranks people can be judged for discrimination. Only a probability, in a sample with
# a realistic share of cases, can be judged for the rest.

# %%
ranked = evaluate(happened, asked.ranks_of(people), measures=["auc"])
cuts = np.linspace(max_threshold / 30, max_threshold, 30)
judged = (
    evaluate(happened, dict(people[asked.absolute]), thresholds=cuts)
    if asked.absolute
    else None
)

# %% tags=["hide-input"]
report.caution(ranked.caution)

# %% tags=["lesson", "hide-input"]
report.result(
    "near_auc",
    roc_auc_score(broke, risk) - ranked.summary.estimate["KFRS as printed", "auc"],
)

# %% [markdown]
# ## Calibration: are the risks the right size?
#
# Points on the diagonal are right. *Observed / expected* should be 1; below that, the model
# overstates risk. The *intercept* should be 0, and the *slope* 1. A slope below 1 means that the
# risks are spread too widely. The *ICI* is the mean gap between the smooth curve and the diagonal,
# and should be near 0. Half of the people have a gap below *E50*, and nine in ten below *E90*.

# %% tags=["hide-input"]
if judged:
    alt = "Observed against predicted risk as a curve and in groups, above a histogram of the risks."
    groups = int(np.clip(happened.case.sum() // 10, 2, 10))
    report.figure(
        "calibration",
        figures.calibration(judged, groups),
        "Calibration, with 95% intervals.",
        alt,
    )
    report.table(
        "measures",
        judged.summary,
        "Every measure, with its 95% interval",
        across="model",
    )
    report.table(
        "calibration_curve",
        validating.calibration_points(judged),
        "The points of the curves",
        fold=True,
    )
    report.table(
        "calibration_groups",
        judged.calibration_curve(groups),
        "The groups",
        fold=True,
    )
    for (name, measure), row in judged.summary.iterrows():
        report.result(f"{measure}_{name}", row)
    for note in judged.notes:
        report.caution(note)
else:
    report.say(asked.why_only_ranks)

# %% [markdown]
# ## Discrimination: are people in the right order?
#
# An [AUC](../../book/glossary.md#AUC) of 0.5 is chance. Two models are compared on the same people, so look at the
# interval of their *difference*, not at whether their own intervals overlap.

# %% tags=["hide-input"]
report.figure(
    "roc",
    figures.roc(ranked),
    "ROC curves.",
    "Sensitivity against the false positive rate.",
)
report.table(
    "roc_curve",
    validating.roc_points(ranked),
    "The points of the curves",
    fold=True,
)
report.table("auc", ranked.summary.droplevel("measure"), "AUC")
for name, row in ranked.summary.droplevel("measure").iterrows():
    report.result(f"auc_{name}", row)
contrasts = pd.concat([each.contrasts for each in (ranked, judged) if each])
if len(contrasts):
    caption = "Each model minus its reference. Higher is better, except for the Brier score"
    report.table("contrasts", contrasts[~contrasts.index.duplicated()], caption)

# %% [markdown]
# ## Net benefit: would acting on it help?
#
# Find the threshold at which you would treat. The model is useful there only if its curve lies above
# both "treat all" and "treat none".

# %% tags=["hide-input"]
if judged:
    alt = "Net benefit by threshold, beside treating all and treating none."
    report.figure(
        "decision_curve",
        figures.decision_curve(judged),
        "Decision curves, with 95% intervals.",
        alt,
    )
    report.table(
        "decision_curve",
        judged.decision_curve,
        "The points of the curves",
        fold=True,
    )
else:
    report.say(asked.why_only_ranks)

# %% [markdown]
# Acting means drawing a line. [Sensitivity](../../book/glossary.md#sensitivity) is the share of cases above it, and
# [specificity](../../book/glossary.md#specificity) the share of the rest below it. The *positive predictive value* (PPV) is the share of those
# above it who have the event, and the *negative* one (NPV) the share of those below it who do not.

# %% tags=["hide-input"]
if judged and thresholds:
    acting = pd.concat(
        {f"{100 * t:g}%": judged.at_threshold(t) for t in thresholds},
        names=["threshold"],
    )
    acting = acting.query("measure in ['sensitivity', 'specificity', 'ppv', 'npv']")
    report.table(
        "thresholds",
        acting,
        "Flagging those at or above each threshold",
        across="measure",
    )
    for (line, name, measure), row in acting.iterrows():
        report.result(f"{measure}_{name}_at_{line.removesuffix('%')}", row)

# %% tags=["lesson", "hide-input"]
report.slider(
    "thresholds",
    {
        f"{t:.0%}": figures.at_threshold(judged, "KFRS as printed", t)
        for t in cuts[[2, 4, 9, 14, 19]]
    },
    "Threshold",
    "Whom the printed score flags at each threshold. The last bar holds all higher risks.",
    "A histogram of risks cut at the threshold, beside the decision curves.",
    start=2,
)

# %% [markdown]
# ## Updating
#
# A model that ranks well but has the wrong size can be repaired with two numbers:
#
# $$ \operatorname{logit}(\text{new risk}) = a + b \times \operatorname{logit}(\text{old risk}), $$
#
# where $\operatorname{logit}(p) = \log\,(p / (1 - p))$. This is [recalibration](../../book/glossary.md#recalibration). With few events, fit only $a$, and
# leave $b$ at 1. Judging the repair on the people who supplied it would flatter it, so we judge it by
# [cross-validation](../../book/glossary.md#cross-validation).

# %%
apart = people[asked.by] if update_by_group else None
updated, notes = {}, [asked.why_only_ranks]
if judged:
    updated, notes = updating.update_all(
        judged, apart, seed, slope=update == "slope"
    )

# %% tags=["hide-input"]
for note in notes:
    report.say(note)
if updated:
    report.table(
        "recalibration", updating.lines(updated), "The update for this cohort"
    )
    measures = ["auc", "brier", "observed_expected", "calibration_slope", "ici"]
    after = evaluate(
        happened,
        {name: each.held_out for name, each in updated.items()},
        measures=measures,
    )
    report.table(
        "recalibrated",
        after.summary,
        "After updating, cross-validated",
        across="model",
    )
    died = bool(asked.event) and bool((people[asked.event] == 2).any())
    files = file_names(f"updated_{name}" for name in updated)
    for name, file in zip(updated, files, strict=True):
        model = updating.saved_model(
            name, updated[name].update, asked, died, model_file
        )
        report.model(file, model)
        report.result(f"brier_updated_{name}", after.summary.loc[name, "brier"])
        before, now = (
            each.summary.estimate[name, "brier"] for each in (judged, after)
        )
        reads = (
            "the old risk"
            if model.inputs[0].name == name
            else "the same inputs as the old one"
        )
        report.say(
            f"Updating takes the Brier score of {name} from {before:.4f} to {now:.4f}, where lower is better. "
            f"The new model reads {reads}, and is in `models/{file}.json`."
        )

# %% [markdown]
# ## Subgroups
#
# A model can be right on average, and wrong in opposite ways for two groups.

# %% tags=["hide-input"]
if asked.by:
    table, notes = validating.subgroups(
        people[asked.by], *filter(None, (ranked, judged))
    )
    report.table(
        "subgroup_sizes",
        validating.sizes(people[asked.by], ranked),
        "The subgroups",
    )
    for note in notes:
        report.caution(note)
    if parts := validating.within(people[asked.by], judged or ranked):
        drawn = validating.subgroup_figure(parts, absolute=bool(judged))
        report.figure(
            "subgroups",
            drawn,
            f"The curves in each group of {asked.by}.",
            "A row of curves for each subgroup.",
        )
        curves = {"roc": validating.roc_points}
        if judged:
            curves = {
                "calibration": validating.calibration_points,
                "decision": lambda each: each.decision_curve.set_index("model"),
            }
        for kind, points in curves.items():
            stacked = pd.concat(
                {label: points(each) for label, each in parts.items()},
                names=["subgroup"],
            )
            report.table(
                f"subgroup_{kind}_curves",
                stacked,
                f"The points of the {kind} curves",
                fold=True,
            )
    if len(table):
        shown = table.query(
            "measure in ['auc', 'observed_expected', 'calibration_slope']"
        )
        report.table(
            "subgroups",
            shown,
            f"By {asked.by}, with 95% intervals",
            across="measure",
        )
else:
    report.say("No subgroups were asked for. To add them, use `-p by COLUMN`.")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
for name, auc in ranked.summary.droplevel("measure").estimate.items():
    size = ""
    if judged and name in judged.risks:
        ratio = judged.summary.loc[name, "observed_expected"]
        way = (
            "too high"
            if ratio.high < 1
            else "too low"
            if ratio.low > 1
            else "not clearly too high or too low"
        )
        size = f" Its risks are {way}: {100 * ratio.estimate:.0f} events happened for each 100 that it expected."
    report.say(f"Ranked by {name}, these people give an AUC of {auc:.2f}.{size}")

# %% [markdown]
# ## For the paper
#
# `report.docx` holds this paragraph, the tables and figures, and a list of what the reporting guideline
# TRIPOD+AI ([Collins et al., 2024](../../book/references.bib#collins2024)) still asks of you. Each figure is also saved as SVG and PDF.

# %% tags=["hide-input"]
how = (
    "the intercept"
    + " and slope" * (update == "slope")
    + f" within groups of {asked.by}" * update_by_group
)
methods = write_up.of_validation(cohort, happened, list(updated), how)
report.document(
    "Validation of a prediction model", methods, write_up.checklist(developed=False)
)

# %% [markdown]
# ## What this can and cannot show
#
# This is an honest validation only if these people played no part in making the model. It assumes
# that those lost to follow-up were like those who stayed. If death censors, the dead need only be like
# the living who had the same predicted risks. If high-risk patients were treated, they
# had fewer fractures, and a good model will seem to overstate their risk.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `death` to `censors`. Which way does observed / expected move, and why?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
from dataclasses import replace

ways = {
    way: replace(asked, death=way).outcome_of(people)
    for way in ("competes", "censors")
}
ratios = {
    w: evaluate(
        o, dict(people[asked.risks]), measures=["observed_expected"]
    ).summary
    for w, o in ways.items()
}
report.table(
    "solution_death",
    pd.concat(ratios, names=["death"]),
    "Observed / expected",
    across="model",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Up. Censoring the dead credits them with fractures that they never lived to have, which raises the
# "observed" risk. Judge a model under the rule that it was built for.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Find each model's sensitivity and specificity at a threshold of 5%.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
at_five = judged.at_threshold(0.05).query(
    "measure in ['sensitivity', 'specificity']"
)
report.table(
    "solution_threshold", at_five, "At a threshold of 5%", across="measure"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The version with the higher risks flags more people. So it finds more fractures, and raises more
# false alarms.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "In 200 patients with 12 fractures, observed / expected did not differ
# significantly from 1, so the model is well calibrated."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# With 12 events the interval runs from about half the estimate to nearly double. It would include 1
# for a badly wrong model too. Read the interval, and aim for at least 100 events.
