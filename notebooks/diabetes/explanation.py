# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Explaining the winner
#
# A forest of 200 trees cannot be read like an equation. Which predictors does it lean on, and why
# did it give this patient that score? The paper answered with [SHAP values](../../book/glossary.md#SHAP%20value)
# ([Lundberg et al., 2020](../../book/references.bib#lundberg2020)). It found that sex and age mattered most, followed by blood tests such as
# haemoglobin and the width of the red cells.
#
# A SHAP value is one predictor's share of the gap between a patient's score and the average score.
# Imagine revealing the patient's predictors to the model one at a time, in every possible order. A
# predictor's value is how far it moves the score, on average, when its turn comes.
#
# **You will learn** to compute and read SHAP values with the shap library, and what they cannot
# tell you.

# %%
import numpy as np
import pandas as pd
import shap
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.preprocessing import StandardScaler

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.learning import explaining
from helpers.learning.imputation import NearestImputer
from helpers.parameters import (
    KEEPS_VERDICTS,
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
)
from helpers.report import Report
from helpers.studies import diabetes
from helpers.studies.diabetes import modelling, plots, splitting
from helpers.studies.diabetes.variants import VARIANTS, chosen

# %% tags=["parameters"]
# Seed of the synthetic cohort, the split and the models. The paper used 42.
seed: Seed = 42
# Size of the synthetic cohort.
n: Annotated[int, Between(500, 1_000_000)] = 46_226
# A MIMIC-IV folder or PostgreSQL address, an NHANES folder, or a table. Empty means synthetic.
data: Location = ""
# Your names, codes and units for our columns, if they differ.
columns: Columns = {}
# The text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet to read, if your workbook has several.
sheet: ByFile = ""
# What a blank outcome in your table means.
blank_outcome: BlankOutcome = "stop"
# The ICD-9 codes that count as osteoporosis. The paper's 733.x includes other bone disorders.
codes: Literal["733.x", "733.0x"] = "733.x"
# The stay over which each test is averaged.
window: Literal["admission", "icu"] = "admission"
# Multiplies every effect in the generator. At 0, nothing predicts osteoporosis.
effect_size: Annotated[float, Between(0, 3)] = 1.0
# Multiplies the generator's effects that a straight line misses.
non_linearity: Annotated[float, Between(0, 10)] = 1.0
# Balance before splitting (published) or after (sound). Auto is published on synthetic data only.
order: Literal["auto", "published", "sound"] = "auto"
# The variants to compare, such as [ET_200, LR_C1]. Empty means all 70.
variants: list[str] = []
# How many predictors the figures show by name.
features_shown: Annotated[int, Between(2, 20), KEEPS_VERDICTS] = 12

# %%
report = Report("diabetes/explanation", globals())

# %% [markdown]
# ## The model to explain
#
# We repeat the steps of the [previous chapter](benchmark.ipynb). If that has been run, its results
# come from the cache. If you changed a step there, change it here too.

# %%
candidates = chosen(variants)
synthetic = diabetes.Settings(n, seed, effect_size, non_linearity)
cohort = diabetes.load(report.request, codes, window, simulate=synthetic)
patients = report.cohort(cohort)
x, y = diabetes.predictors(patients), patients.osteoporosis

# %% tags=["hide-input"]
report.caution(diabetes.caution(x, y))

# %% tags=["hide-input"]
sound = order != "published"

# %% tags=["lesson", "hide-input"]
sound = (
    order == "sound"
)  # the synthetic cohort follows the paper, unless it is told otherwise

# %%
prepare = make_pipeline(NearestImputer(n_neighbors=5), StandardScaler())
balance = make_pipeline(
    RandomUnderSampler(sampling_strategy=splitting.two_to_one, random_state=seed),
    SMOTE(random_state=seed),
    splitting.rounding("female"),
)
arrange = splitting.split_then_balance if sound else splitting.balance_then_split
splits = arrange(x, y, prepare, balance, seed)

# %%
risks = modelling.validation_risks(candidates, splits, seed)
winner = VARIANTS[
    modelling.league(candidates, risks, splits.y["validation"]).index[0]
]
model = modelling.fitted(winner, splits, seed)

# %% [markdown] tags=["lesson"]
# ## One patient, with the shap library
#
# We start with a small forest on four predictors. `TreeExplainer` takes the fitted forest, and
# gives a value for each patient, each predictor and each of the two classes. We keep those for
# class 1, osteoporosis. A boosted model gives only one set, and must not have that `[..., 1]`.
#
# The forest is the last step of a pipeline, and knows only rows that have been through the steps
# before it. Raw rows would give no error, only wrong values. So we pass the rows through each step
# that has a `transform`. Samplers such as SMOTE have none, since they act only in training.

# %% tags=["lesson"]
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

four = x[["female", "age", "hemoglobin", "rdw"]]
forest = RandomForestClassifier(30, max_depth=4, random_state=seed)
small = make_pipeline(SimpleImputer(strategy="median"), forest).fit(four, y)

ready = four.head(5)
for step in small[:-1]:
    if hasattr(step, "transform"):
        ready = step.transform(ready)
explained = shap.TreeExplainer(small[-1])(ready)[..., 1]
pd.DataFrame(explained.values, columns=four.columns)

# %% [markdown] tags=["lesson"]
# Each row is a patient. Add a row to the average score, and you get that patient's own score.

# %% tags=["lesson"]
added_up = explained.base_values[0] + explained.values[0].sum()
added_up, small.predict_proba(four.head(1))[0, 1]

# %% tags=["lesson", "hide-input"]
report.result(
    "gap_shap",
    np.abs(
        explaining.shap_values(small[-1], ready).values - explained.values
    ).max(),
)

# %% [markdown]
# ## SHAP values for the test set
#
# Now the winner, and every patient of the test set. The values have a unit. For a forest it is probability, and for a boosted or linear model it is
# log odds. They explain the model's own score, *before recalibration*. That score comes from
# balanced data, so it is not a patient's risk.

# %%
values = modelling.explained(winner, splits, seed)
names = list(splits.x["test"].columns)
values.feature_names = [diabetes.LABELS[name] for name in names]
scale = explaining.scale_for(model)

# %% tags=["hide-input"]
unit = f"in {scale}, before recalibration"
used = "sound" if sound else "published"
report.say(
    f"{winner.name} won in the {used} order. We explain {len(values):,} test rows, {unit}."
)
if not sound:
    report.caution(
        "This run balances before it splits, so some test rows are invented by SMOTE."
    )

# %% [markdown]
# For a forest, Bonebook computes the exact values by a method that is far faster than the `shap`
# library's. We check a few rows against the library. For any model, a row's values must add up to
# its score minus the average score.

# %% tags=["hide-input"]
few = splits.x["test"].head(3)
score = model.predict_proba(few)[:, 1]
score = score if scale == "probability" else np.log(score / (1 - score))
gap = np.abs(values.base_values[:3] + values.values[:3].sum(axis=1) - score).max()
report.say(f"The values add up to the score to within {gap:.0e}.")
if explaining.method_for(model) == "forest":
    gap = np.abs(
        shap.TreeExplainer(model).shap_values(few)[..., 1] - values.values[:3]
    ).max()
    report.say(
        f"They differ from those of shap's TreeExplainer by at most {gap:.0e}."
    )
    report.result("largest_gap_from_shap", gap)

# %% [markdown]
# ## Which predictors matter
#
# Figure 9 ranks the predictors by the mean size of their values, ignoring the sign. shap draws it
# in one call. Leave out `show=False` to see it at once: we hold it back only to fit it to the page.

# %%
bars = shap.plots.bar(values, max_display=features_shown, show=False)
figure = plots.drawn_by_shap(f"Mean size of the SHAP value ({scale})")

# %% tags=["hide-input"]
for label, bar in zip(bars.texts, bars.patches, strict=False):
    label.set_text(f"{bar.get_width():.3f}")  # shap rounds them to two places
report.figure(
    "figure_9",
    figure,
    f"Figure 9. Importance of each predictor, {unit}.",
    "Horizontal bars of the mean absolute SHAP value, largest first.",
)

# %% tags=["hide-input"]
importance = pd.Series(np.abs(values.values).mean(axis=0), names).sort_values(
    ascending=False
)
leaders = [diabetes.LABELS[name] for name in importance.index[:4]]
report.say(f"The leading predictors are: {', '.join(leaders)}.")
report.claim(
    "top_features", len({"female", "age"} & set(importance.index[:2])), truth=2
)
report.result("largest_importance", importance.iloc[0])
table = (
    importance.rename(diabetes.LABELS)
    .rename_axis("predictor")
    .to_frame("Mean size")
)
report.table(
    "importance", table, f"Mean size of the SHAP values, {unit}", fold=True
)

# %% [markdown]
# Figure 10 adds direction. Each point is a patient. Red points on the right mean that high values
# of a predictor raise the score.

# %%
with plots.steady_jitter():
    shap.plots.beeswarm(values, max_display=features_shown, s=7, show=False)
figure = plots.drawn_by_shap(f"SHAP value ({scale})")

# %% tags=["hide-input"]
report.figure(
    "figure_10",
    figure,
    f"Figure 10. Every patient's SHAP values, {unit}.",
    "One swarm of points for each predictor, coloured from low values in blue to high in red.",
)

# %% [markdown]
# Figure 11, from `shap.plots.scatter`, plots the value against the predictor itself, which reveals any bend. Vertical spread
# means that its effect depends on the other predictors. The grey bars count the patients.

# %% tags=["hide-input"]
figure, axes = figures.canvas(2, 2, height=5.6)
for ax, name in zip(axes, importance.index, strict=False):
    with plots.steady_jitter():
        shap.plots.scatter(
            values[:, names.index(name)], dot_size=5, ax=ax, show=False
        )
    plots.label_dependence(ax, name, scale)
report.figure(
    "figure_11",
    figure,
    f"Figure 11. Dependence on the leading predictors, {unit}.",
    "Scatter plots of the SHAP value against each of the leading predictors.",
)

# %% [markdown]
# ## Two single patients
#
# A waterfall, `shap.plots.waterfall(values[row])`, starts at the bottom from the average score, and adds one predictor at a time until it
# reaches this patient's. We draw the patients with the highest and the lowest score, and pass
# over any row that SMOTE invented.

# %% tags=["hide-input"]
totals = pd.Series(values.values.sum(axis=1))
totals = totals[~splits.invented("test")[: len(totals)]]
for end, row in {"highest": totals.idxmax(), "lowest": totals.idxmin()}.items():
    shap.plots.waterfall(values[row], max_display=8, show=False)
    caption = f"The patient with the {end} score, {unit}."
    alt = "Bars that lead from the average score to one patient's score."
    report.private(f"patient_{end}", plots.drawn_by_shap(height=3.8), caption, alt)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
top = importance.head(2)
report.say(
    f"{winner.name} leans most on {' and '.join(diabetes.LABELS[name].replace('Female', 'sex').lower() for name in top.index)}. Together they hold {top.sum() / importance.sum():.0%} of all the importance."
)

# %% [markdown]
# ## What this can and cannot show
#
# SHAP explains the model, not the body. It does not say that changing a blood test would change
# anyone's bones. Correlated predictors share the credit, so each looks less important than it is.
# And a model of pure noise has SHAP values too.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `variants` to `[LR_C1]`, so that logistic regression wins. Do the same
# predictors lead? Can you compare the sizes of the values?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
linear = modelling.explained(VARIANTS["LR_C1"], splits, seed)
sizes = pd.Series(
    np.abs(linear.values).mean(axis=0), values.feature_names
).nlargest(4)
report.table(
    "solution_linear", sizes.to_frame("Mean size, log odds"), "Logistic regression"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Set this order beside the winner's. Predictors that lead in both owe their place to the data, and
# not to one kind of model. The sizes cannot be compared unless the units match, and these are log odds.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** SHAP values can be added. Find the importance of the red-cell count,
# haemoglobin and haematocrit taken together.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
red = [
    name
    for name in names
    if name in ("red_blood_cells", "hemoglobin", "hematocrit")
]
together = np.abs(
    pd.DataFrame(values.values, columns=names)[red].sum(axis=1)
).mean()
alone = importance[red].max()
report.say(f"Together {together:.3f}; the largest of them alone {alone:.3f}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The three tests measure nearly the same thing, so the model spreads its use of that thing among
# them. Each alone understates it.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Haemoglobin has a large SHAP value, so treating anaemia should protect
# bone."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Haemoglobin is lower in women, in the old and in kidney disease, all of which go with weak bones.
# The model can use it as a stand-in for any of them. Only a trial, or a careful causal analysis,
# could say what treatment would do.
