# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Comparing seventy models
#
# Which kind of model best finds osteoporosis in the [diabetes cohort](cohort.ipynb)? The paper
# fitted 70 variants and chose the one with the highest [AUC](../../book/glossary.md#AUC) on a validation set. The winner
# was ExtraTrees, a forest of 200 randomised decision trees, with an AUC of 0.862.
#
# We follow the same steps. By default, on synthetic data, we also keep the paper's *order* of steps, which
# flatters some models, as the [last chapter](leakage.ipynb) of this part shows. Any other data get
# the sound order unless you ask otherwise.
#
# **You will learn** to fit and judge a classifier with scikit-learn, what balancing does, and how
# to compare many models without fooling yourself.

# %%
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.preprocessing import StandardScaler

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.evaluation import Binary, Recalibration, evaluate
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
from helpers.published import paper
from helpers.report import Report
from helpers.studies import diabetes
from helpers.studies.diabetes import modelling, plots, splitting
from helpers.studies.diabetes.portable import portable_model
from helpers.studies.diabetes.variants import VARIANTS, chosen
from helpers.tables import compare_groups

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
# The score at or above which a model calls someone a case. The paper used 0.5.
threshold: Annotated[float, Between(0.01, 0.99)] = 0.5
# How many variants the curves show, from each family in turn.
shown: Annotated[int, Between(1, 10), KEEPS_VERDICTS] = 4

# %%
report = Report("diabetes/benchmark", globals())

# %%
candidates = chosen(variants)
synthetic = diabetes.Settings(n, seed, effect_size, non_linearity)
cohort = diabetes.load(report.request, codes, window, simulate=synthetic)
patients = report.cohort(cohort)
x, y = diabetes.predictors(patients), patients.osteoporosis

# %% tags=["hide-input"]
report.caution(diabetes.caution(x, y))

# %% [markdown] tags=["lesson"]
# `x` holds the predictors, with one row a patient, and `y` says who has osteoporosis. Models take
# only numbers, so sex is 1 or 0. `pd.get_dummies` does that for any column of words.

# %% tags=["lesson"]
x.head()

# %% [markdown] tags=["lesson"]
# ## One model, start to finish
#
# Every model in this chapter is made in three steps: set some patients aside, `fit` on the rest,
# and predict for those set aside. `stratify` gives both parts the same share of cases. A *pipeline*
# chains the model behind the steps that prepare its data: here, filling each gap with the median,
# and putting all columns on one scale.

# %% tags=["lesson"]
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

x_train, x_test, y_train, y_test = train_test_split(
    x, y, test_size=0.2, stratify=y, random_state=seed
)
plain = make_pipeline(
    SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression()
)
plain.fit(x_train, y_train)
roc_auc_score(y_test, plain.predict_proba(x_test)[:, 1])

# %% [markdown] tags=["lesson"]
# That is the AUC of a plain [logistic regression](../../book/glossary.md#logistic%20regression) on patients whom it never saw. Keep it in
# mind: it is the number to beat. The paper adds three things to this recipe.

# %% [markdown]
# ## Prepare, balance and split
#
# Most models cannot take a gap, so each gap gets the mean of the five most similar patients. This
# is [imputation](../../book/glossary.md#imputation). Each predictor is then standardised to a mean of 0 and an SD of 1.
# `NearestImputer` is a faster form of scikit-learn's `KNNImputer`.

# %%
prepare = make_pipeline(NearestImputer(n_neighbors=5), StandardScaler())

# %% [markdown]
# Cases are rare, so the paper *balanced* the classes. It dropped non-cases at random until two
# were left for each case. Then [SMOTE](../../book/glossary.md#SMOTE) doubled the cases, by inventing patients on the line
# between one real case and a near neighbour. `two_to_one` is a `sampling_strategy` of 0.5 that also
# copes when cases are common. `rounding` makes an invented patient's sex 1 or 0 again. Steps that add or
# drop rows need imbalanced-learn's `make_pipeline`, which is why we did not import scikit-learn's.

# %%
balance = make_pipeline(
    RandomUnderSampler(sampling_strategy=splitting.two_to_one, random_state=seed),
    SMOTE(random_state=seed),
    splitting.rounding("female"),
)

# %% [markdown]
# Models learn from the *training* set (65%). We choose among them on the *validation* set (15%).
# The *test* set (20%) is kept for one last look at the winner. The two functions below call
# `train_test_split` twice and apply our pipelines. They differ only in the order of those steps.

# %% tags=["hide-input"]
sound = order != "published"

# %% tags=["lesson", "hide-input"]
sound = (
    order == "sound"
)  # the synthetic cohort follows the paper, unless it is told otherwise

# %%
arrange = splitting.split_then_balance if sound else splitting.balance_then_split
splits = arrange(x, y, prepare, balance, seed)

# %% tags=["hide-input"]
sizes = [
    f"{len(s):,} {name} rows ({s.mean():.0%} cases)" for name, s in splits.y.items()
]
used = "the sound order" if sound else "the published order"
report.say(
    f"In {used}: {', '.join(sizes)}. {modelling.size_limits(len(y), splits)}"
)
if not sound:
    report.caution(
        "This run balances before it splits, as the paper did, so its scores are too good. "
        "For honest ones, use `-p order sound`."
    )
sets = {
    name: s.assign(female=s.get("female", 0) > 0) for name, s in splits.x.items()
}
caption = "Table 1, in the paper's form: standardised medians (quartiles) in the three sets"
report.table(
    "table_1_sets", compare_groups(sets, diabetes.LABELS), caption, fold=True
)

# %% [markdown]
# ## Fit every variant
#
# The variants fall into families. *Linear* models add up weighted predictors. A *support vector
# machine* (SVM) seeks the widest gap between the classes. A *decision tree* asks a series of yes/no
# questions. An *ensemble* averages many such trees, and *boosting* grows each tree to correct the
# ones before it. Among the *others* are nearest neighbours (KNN) and small neural networks (MLP).

# %% [markdown] tags=["lesson"]
# Here is one of the 70 by hand: ExtraTrees with 50 trees, which the table calls ET_50.

# %% tags=["lesson"]
from sklearn.ensemble import ExtraTreesClassifier

trees = ExtraTreesClassifier(n_estimators=50, random_state=seed)
trees.fit(splits.x["training"], splits.y["training"])
by_hand = trees.predict_proba(splits.x["validation"])[:, 1]
roc_auc_score(splits.y["validation"], by_hand)

# %% [markdown]
# `validation_risks` fits each variant on the training set and predicts the validation set, sharing
# the work among your cores. `league` sorts them by AUC.

# %%
risks = modelling.validation_risks(candidates, splits, seed)
league = modelling.league(candidates, risks, splits.y["validation"], threshold)
winner = VARIANTS[league.index[0]]

# %% tags=["hide-input"]
report.say(f"Of {len(league)} variants, {winner.name} wins. It is `{winner.call}`.")
if failed := [variant.name for variant in candidates if variant.name not in risks]:
    report.caution(
        f"These did not converge, and are left out: {', '.join(failed)}."
    )
report.table(
    "best_variants", league.head(shown), "The best variants on the validation set"
)
settings = league.assign(settings=[VARIANTS[name].call for name in league.index])
report.table(
    "all_variants", settings, "Every variant, with its settings", fold=True
)

# %% tags=["lesson", "hide-input"]
if "ET_50" in risks:
    report.result("gap_et_50", np.abs(risks["ET_50"] - by_hand).max())

# %% [markdown]
# ## The paper's figures
#
# All six describe the validation set. The best variants are near twins, whose curves would hide
# one another, so we draw the best of each family in turn. Figure 3 counts right and wrong calls at the threshold.

# %%
cuts = np.arange(1, 31 if sound else 100) / 100
validation = Binary(splits.y["validation"])
turn = league.groupby("family").cumcount().sort_values(kind="stable")
drawn = {name: risks[name] for name in turn.index[:shown]}
best = evaluate(validation, drawn, thresholds=cuts)

# %%
report.figure(
    "figure_3",
    plots.confusion_matrices(best, threshold),
    f"Figure 3. Confusion matrices of these variants, at a threshold of {threshold:g}.",
    "Two-by-two counts of true and false calls, one grid for each variant.",
)

# %% tags=["hide-input"]
calls = best.at_threshold(threshold).loc[winner.name]
report.say(
    f"At {threshold:g}, {winner.name} finds {calls.estimate['sensitivity']:.0%} of the cases, and wrongly flags {1 - calls.estimate['specificity']:.0%} of the others."
)
for measure in ("sensitivity", "specificity"):
    report.result(measure, calls.loc[measure])

# %% [markdown]
# Figures 4 and 5 try every threshold. *Recall* is another name for [sensitivity](../../book/glossary.md#sensitivity), and
# *precision* is the share of those flagged who are cases. [Average precision](../../book/glossary.md#Average%20precision) (AP) sums up
# the second curve, as the AUC does the first.

# %%
report.figure(
    "figure_4",
    figures.roc(best),
    "Figure 4. ROC curves of the same variants.",
    "Sensitivity against the false positive rate, one curve for each variant.",
)
report.figure(
    "figure_5",
    figures.precision_recall(best),
    "Figure 5. Precision and recall. The dashed line is the share of cases.",
    "Precision against recall, one curve for each variant.",
)

# %% [markdown]
# Curves that lie on top of each other mean that the choice among those variants hardly matters.
#
# Figure 6 shows every variant. F1 is an average of precision and recall that is low if either is.

# %%
report.figure(
    "figure_6",
    plots.families(league),
    "Figure 6. All variants by family. The winner is ringed.",
    "Four panels of points, for AUC, accuracy, recall and F1, with one row a family.",
)

# %% tags=["hide-input"]
tops = league.groupby("family").auc.max().sort_values(ascending=False)
report.say(
    "The best AUC in each family: "
    + ", ".join(f"{name} {auc:.2f}" for name, auc in tops.items())
    + "."
)

# %% [markdown]
# Figures 7 and 8 ask whether the scores are usable as risks. Each model learned from rows of which
# half were cases. So it can look well calibrated on balanced rows, and still overstate the risk
# of real patients several times over.

# %% tags=["hide-input"]
report.figure(
    "figure_7",
    figures.calibration(best),
    "Figure 7. Calibration of the same variants, before any recalibration.",
    "Observed against predicted risk in ten groups, with the diagonal for reference.",
)
report.figure(
    "figure_8",
    figures.decision_curve(best),
    "Figure 8. Decision curves of the same variants, with 95% intervals.",
    "Net benefit by threshold, beside treating all and treating none.",
)

# %% [markdown]
# ## One look at the test set
#
# The best of many scores is partly luck, so the winner is scored once on rows that played no part
# in choosing it. In the sound order we also apply [recalibration](../../book/glossary.md#recalibration), fitted on the validation
# set, to undo the effect of balancing.

# %%
model = modelling.fitted(winner, splits, seed)
on_test = {winner.name: model.predict_proba(splits.x["test"])[:, 1]}
if sound:
    recalibrate = Recalibration.fit(validation, risks[winner.name])
    on_test[f"{winner.name}, recalibrated"] = recalibrate(on_test[winner.name])

# %% [markdown]
# A sound run also fits a plain [logistic regression](../../book/glossary.md#logistic%20regression), with no balancing. It is judged on the
# test set, and then fitted on everyone and saved for [scoring other patients](../practice/score_patients.ipynb).

# %% tags=["hide-input"]
if sound:
    portable, on_test["Plain logistic"] = portable_model(patients, seed)
    report.model("logistic", portable, cohort.schema)

# %% [markdown] tags=["lesson"]
# On synthetic data we know each patient's true risk too, which shows the best that any model could do.

# %% tags=["lesson", "hide-input"]
if sound:
    on_test["True risk"] = cohort.truth[splits.y["test"].index]

# %%
tested = evaluate(Binary(splits.y["test"]), on_test, thresholds=cuts)

# %% tags=["hide-input"]
report.table(
    "test_set", tested.summary, "The test set, with 95% intervals", across="model"
)
report.result("test_auc", tested.summary.loc[winner.name, "auc"])
if sound:
    figure, (left, right) = figures.canvas(2)
    figures.calibration(tested, ax=left)
    figures.decision_curve(tested, right)
    caption = "Calibration and net benefit on the test set."
    report.figure(
        "test_set", figure, caption, "A calibration plot and a decision curve."
    )

# %% tags=["lesson", "hide-input"]
if not sound:
    ceiling = evaluate(Binary(y), {"": cohort.truth}).summary.estimate["", "auc"]
    report.say(
        f"For comparison, the generator's true risks have an AUC of {ceiling:.3f}. "
        "On new patients no model can beat that, except by chance."
    )

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
on_unseen = tested.summary.estimate[winner.name, "auc"]
honest = (
    "Those patients played no part in making it."
    if sound
    else "But the test set holds invented cases, so this is not what new patients would see."
)
report.say(
    f"{winner.name} wins, with an AUC of {on_unseen:.3f} on the test set. {honest}"
)

# %% [markdown] tags=["lesson"]
# ## What this can and cannot show
#
# The paper's scores depend on its patients, so only those records could check them. We can check
# that they agree with each other. In a balanced set, accuracy is the mean of recall and
# [specificity](../../book/glossary.md#specificity), and that fixes the precision and F1.

# %% tags=["lesson", "hide-input"]
accuracy, recall = (
    paper("diabetes", f"metrics.rows.{m}.value") for m in ("accuracy", "recall")
)
false_alarms = 1 - (2 * accuracy - recall)
precision = recall / (recall + false_alarms)
report.claim("f1", 2 * precision * recall / (precision + recall))
report.claim("one_auc", paper("diabetes", "metrics.rows.auc_from_roc_figure.value"))

# %% tags=["hide-input"]
ours = pd.concat([best.summary, best.at_threshold(threshold)]).loc[winner.name]
for measure in ("auc", "average_precision", "brier", "accuracy"):
    report.claim(measure, ours.loc[measure])
report.claim("recall", ours.loc["sensitivity"])
report.claim("variants", len(league))
report.claim(
    "net_benefit",
    best.benefit_difference(
        winner.name, "Treat all", [validation.case.mean()]
    ).iloc[0],
)
report.result("validation_auc", ours.loc["auc"])
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Lower `threshold` to 0.3. What happens to the winner's sensitivity,
# specificity and AUC? Why does nothing need refitting?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
both = {
    f"At {cut}": best.at_threshold(cut).loc[winner.name].head(2)
    for cut in (0.5, 0.3)
}
report.table(
    "solution_threshold",
    pd.concat(both, names=["threshold"]),
    winner.name,
    across="measure",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# More cases are found, and more non-cases flagged. The threshold only cuts scores that already
# exist, so the models and their AUCs do not change.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Is the winner really better than the best of the other families? Use `best.contrasts`, which
# compares models on the same rows.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
gaps = best.contrasts.query("reference == @winner.name and measure == 'auc'")
report.table(
    "solution_gaps", gaps.droplevel([1, 2]), f"AUC minus that of {winner.name}"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# An interval wholly below zero means that the winner is better on rows like these. One that includes
# zero means that another split could have crowned the rival. Neither says that the rows are a fair
# test, which is the question of [the chapter on leakage](leakage.ipynb).

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** The paper's figures imply that about 77% of the people whom its model flags
# have osteoporosis. Would that hold on the wards, where 7.9% have it?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
share = paper("diabetes", "cohort.n_osteoporosis") / paper("diabetes", "cohort.n")
on_wards = recall * share / (recall * share + false_alarms * (1 - share))
report.say(f"No. On the wards, {precision:.0%} falls to {on_wards:.0%}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The model finds the same share of cases, and flags the same share of the others. But the paper's set
# had one other patient for each case, and the wards have nearly twelve. So false alarms outnumber the finds.
