# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Judging predictions
#
# A model says that a woman has a 20% risk of fracture. She either breaks a bone or does not, so
# no single patient can prove the model right or wrong. How, then, do we judge it?
#
# We ask three questions of many patients. Does the model put them in the right order? Are its
# risks the right size? Would acting on them do more good than harm? We answer each by hand on
# eight people, and then with the one function that every study in this book uses.
#
# **You will learn** the AUC, calibration and net benefit, how to compute them with scikit-learn,
# and the two commonest ways of fooling yourself.

# %%
import numpy as np
import pandas as pd
from scipy.special import expit, logit

# %% tags=["hide-input"]
from typing import Annotated

from helpers import figures
from helpers.evaluation import Binary, Recalibration, evaluate
from helpers.figures import sketches
from helpers.parameters import Between, Seed
from helpers.report import Report

# %% tags=["parameters"]
# Seed of the simulated patients.
seed: Seed = 1
# Number of simulated patients.
n: Annotated[int, Between(500, 500_000)] = 4000
# The risk at which we would treat.
threshold: Annotated[float, Between(0.01, 0.5)] = 0.2

# %%
report = Report("foundations/judging_predictions", globals())

# %% [markdown]
# ## Eight people
#
# Each has a predicted risk, and an outcome that we learned later: 1 for a fracture, 0 for none.
# People with the outcome are called *cases*.

# %%
eight = pd.DataFrame(
    {
        "risk": [0.05, 0.10, 0.15, 0.25, 0.30, 0.40, 0.55, 0.70],
        "fracture": [0, 0, 1, 0, 0, 1, 0, 1],
    },
    index=pd.Index(list("ABCDEFGH"), name="person"),
)
eight

# %% [markdown]
# ## Discrimination: the right order
#
# Pair every case with every non-case. The model wins a pair if it gave the case the higher risk.
# The share of pairs won is the [AUC](../../book/glossary.md#AUC). Tossing a coin scores 0.5, and a perfect order 1.

# %%
cases, others = eight[eight.fracture == 1].risk, eight[eight.fracture == 0].risk
wins = sum(case > other for case in cases for other in others)
wins / (len(cases) * len(others))

# %% [markdown]
# The model wins 11 of the 15 pairs. At work you would let scikit-learn count them.

# %%
from sklearn.metrics import brier_score_loss, roc_auc_score

roc_auc_score(eight.fracture, eight.risk)

# %% [markdown]
# ## Calibration: the right size
#
# Halve every risk and the order stays the same, so the AUC cannot see the mistake. For
# [calibration](../../book/glossary.md#calibration) we add the risks up. That gives the number of fractures that the model
# *expects*, to set against the number *observed*. The [Brier score](../../book/glossary.md#Brier%20score) mixes order and size:
# it is the mean squared gap between risk and outcome, and lower is better.

# %%
eight.fracture.sum() / eight.risk.sum()

# %% [markdown]
# Three fractures were observed and 2.5 expected, so these risks are a little low. The Brier score,
# by hand and by the library:

# %%
squared_gaps = (eight.fracture - eight.risk) ** 2
squared_gaps.mean(), brier_score_loss(eight.fracture, eight.risk)

# %% [markdown]
# ## Net benefit: worth acting on
#
# We treat everyone whose risk reaches a *threshold*. A treated person who would fracture is a *true
# positive*, and one who would not is a *false positive*. A threshold of 20%, for example, says that we would treat four
# people needlessly to reach one who will fracture. So a needless treatment costs a quarter of
# what a useful one gains. At any threshold $p$, the [net benefit](../../book/glossary.md#net%20benefit)
# ([Vickers and Elkin, 2006](../../book/references.bib#vickers2006)) for $n$ people is
#
# $$ \frac{\text{true positives}}{n} - \frac{\text{false positives}}{n} \times \frac{p}{1 - p}. $$

# %%
treated = eight[eight.risk >= threshold]
true, false = (treated.fracture == 1).sum(), (treated.fracture == 0).sum()
benefit = (true - false * threshold / (1 - threshold)) / len(eight)
benefit

# %% tags=["hide-input"]
report.say(
    f"At {threshold:.0%}, there are {true} true and {false} false positives."
)

# %% [markdown]
# Bonebook's `evaluate` gives the same numbers, and adds 95% intervals. With eight people they are very wide.

# %%
by_library = evaluate(Binary(eight.fracture), {"Eight people": eight.risk})

# %% tags=["hide-input"]
found = by_library.summary.loc["Eight people"]
report.table(
    "by_library", found.loc[["auc", "observed_expected", "brier"]], "The same eight"
)
report.result(
    "gap_auc", found.estimate["auc"] - roc_auc_score(eight.fracture, eight.risk)
)
by_curve = by_library.benefit_difference("Eight people", "Treat none", threshold)
report.result("gap_net_benefit", by_curve.estimate.iloc[0] - benefit)

# %% [markdown]
# ## Three models on many people
#
# In a simulation we know each person's true risk, so we can spoil it on purpose. One model keeps
# the order but overstates every risk. Another sees only part of the truth.
#
# Models usually work on the scale of *log odds*. A risk of 20% is *odds* of 20 to 80, or 0.25, and
# its logarithm is −1.39. `logit` turns a risk into log odds, and `expit` turns them back. Whatever we
# add on that scale, the risk stays between 0 and 1.

# %%
rng = np.random.default_rng(seed)
seen, unseen = rng.normal(size=(2, n))
truth = expit(-2 + 0.7 * seen + 0.9 * unseen)
outcome = Binary(rng.random(n) < truth)
models = {
    "True risk": truth,
    "Too high": expit(logit(truth) + 1.2),
    "Partly informed": expit(-1.75 + 0.62 * seen),
}
judged = evaluate(outcome, models, thresholds=np.arange(1, 51) / 100)

# %% [markdown]
# The *ROC curve*, on the left, traces what happens as the threshold falls: the share of cases
# found (*sensitivity*) against the share of non-cases flagged. The AUC is the area below it. The
# *calibration plot*, on the right, sorts people into ten groups by predicted risk, and draws a smooth
# curve through them all. Its histogram shows where the people are. The mean gap between that curve
# and the diagonal is the *integrated calibration index*, or ICI ([Austin and Steyerberg, 2019](../../book/references.bib#austin2019)). Half of the people
# have a gap below *E50*, and nine in ten below *E90*.

# %% tags=["hide-input"]
figure, (left, right) = figures.canvas(2)
figures.roc(judged, left)
figures.calibration(judged, ax=right)
report.figure(
    "roc_and_calibration",
    figure,
    "The model that is too high has the same ROC curve as the truth. Only calibration exposes it.",
    "ROC curves and calibration plots of three models, with the diagonal for reference.",
)

# %% tags=["hide-input"]
shown = judged.summary.query(
    "measure in ['auc', 'observed_expected', 'calibration_slope']"
)
report.table(
    "three_models", shown, "The three models, with 95% intervals", across="measure"
)
report.result("auc_true_risk", judged.summary.loc["True risk", "auc"])

# %% [markdown]
# The *calibration slope* is 1 when risks are spread as widely as they should be. Below 1, high
# risks are too high and low risks too low.
#
# Where do intervals come from? `evaluate` uses formulas, but the [bootstrap](../../book/glossary.md#bootstrap) needs none. Draw
# people with replacement, measure again, and keep the middle 95% of the answers. Here it gives the
# true risk's lead in AUC, among the first thousand people. Both models must get the same draw.

# %%
y, better, worse = outcome.case[:1000], truth, models["Partly informed"]
draws = np.random.default_rng(seed).integers(len(y), size=(200, len(y)))
leads = [
    roc_auc_score(y[draw], better[draw]) - roc_auc_score(y[draw], worse[draw])
    for draw in draws
]
np.percentile(leads, [2.5, 97.5])

# %% tags=["hide-input"]
pair = {"worse": worse[:1000], "better": better[:1000]}
lead = evaluate(Binary(y), pair, measures=["auc"]).contrasts.iloc[0]
report.say(f"The formula gives {lead.low:.3f} to {lead.high:.3f}.")
report.result("near_bootstrap", np.percentile(leads, 2.5) - lead.low)

# %% [markdown]
# A *decision curve* draws net benefit at every threshold. A model is useful only where it beats
# both simple policies: treating everyone, and treating nobody.

# %%
report.figure(
    "decision_curve",
    figures.decision_curve(judged),
    "Overstated risks lead to needless treatment, and so to less benefit, despite a good AUC.",
    "Net benefit of three models by threshold, beside treating all and treating none.",
)

# %% tags=["hide-input"]
benefits = {
    name: judged.benefit_difference(name, "Treat none", threshold).iloc[0]
    for name in [*models, "Treat all"]
}
report.table(
    "at_threshold", pd.DataFrame(benefits).T, f"Net benefit at {threshold:.0%}"
)
cost = judged.benefit_difference("True risk", "Too high", threshold).iloc[0]
report.say(
    f"At {threshold:.0%}, overstating the risks costs {100 * cost.estimate:.1f} true positives in every 100 people."
)
report.result("cost_of_overstating", cost)

# %% [markdown]
# Move the threshold, and watch the formula at work. A higher one flags fewer people, and makes each
# false positive cost more.

# %% tags=["hide-input"]
report.slider(
    "thresholds",
    {
        f"{t:.0%}": figures.at_threshold(judged, "True risk", t)
        for t in (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
    },
    "Threshold",
    "Whom the true risk flags, and the net benefit that follows. The last bar holds all higher risks.",
    "A histogram of risks cut at the threshold, beside the decision curves.",
    start=4,
)

# %% [markdown]
# ## Overfitting
#
# A model with many predictors and few patients learns their quirks. This is
# [overfitting](../../book/glossary.md#overfitting). To see it, we predict coin tosses from pure noise, where the honest AUC is
# 0.5. The model is a [logistic regression](../../book/glossary.md#logistic%20regression). We fit it, and
# judge it on the same hundred people.

# %%
from sklearn.linear_model import LogisticRegression

noise, coin = rng.normal(size=(100, 1000)), rng.permutation(np.arange(100) % 2)
few = noise[:, :30]
memorised = LogisticRegression().fit(few, coin).predict_proba(few)[:, 1]
roc_auc_score(coin, memorised)

# %% [markdown]
# It seems to predict coin tosses. In [cross-validation](../../book/glossary.md#cross-validation), we cut the people into five *folds*.
# Each fold is predicted by a model that was fitted on the other four.

# %% tags=["hide-input"]
report.figure(
    "folds",
    sketches.folds(5),
    "Five-fold cross-validation. Everyone is predicted once, by a model that never saw them.",
    "A five by five grid, with the diagonal marked predict and the rest marked fit.",
)

# %%
from sklearn.model_selection import cross_val_predict


def held_out(model, predictors):
    return cross_val_predict(model, predictors, coin, method="predict_proba")[:, 1]


honest = held_out(LogisticRegression(), few)
roc_auc_score(coin, honest)

# %% [markdown]
# ## Leakage
#
# On people it has not seen, the model is left with luck. But cross-validation protects us only if the held-out people played no part at all. Suppose that we
# first pick the 20 best of 1,000 predictors, using everyone, and cross-validate afterwards. Their
# outcomes have already shaped the model. This is [leakage](../../book/glossary.md#leakage). The cure is to put every step
# that learns anything inside a *pipeline*, which is refitted in each fold.

# %%
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline

chosen = SelectKBest(k=20).fit_transform(noise, coin)
leaky = held_out(LogisticRegression(), chosen)
sound = held_out(make_pipeline(SelectKBest(k=20), LogisticRegression()), noise)
roc_auc_score(coin, leaky), roc_auc_score(coin, sound)

# %% [markdown]
# The first number is an illusion, though it came from cross-validation. The figure sets all four
# side by side.

# %% tags=["hide-input"]
scores = {
    "Judged on its training data": memorised,
    "Cross-validated": honest,
    "Selected first, then cross-validated": leaky,
    "Selected inside each fold": sound,
}
on_noise = evaluate(Binary(coin), scores, measures=["auc"]).summary
report.figure(
    "noise",
    figures.forest(on_noise, "model", "AUC on pure noise", reference=0.5),
    "There is nothing to predict here. Any AUC clearly above 0.5 comes from the procedure.",
    "AUC with its interval for four ways of judging a model on noise.",
)

# %% [markdown]
# ## What to take with you
#
# Ask for all three: discrimination, calibration and net benefit. Ask who the model was judged
# on, and whether those people touched any step of its making. The
# [diabetes study](../diabetes/leakage.ipynb) turns on that last question.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `threshold` to 0.05, and then to 0.4. At which does overstating the
# risks cost more net benefit? Why?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
loss = judged.benefit_difference("Too high", "True risk", at=[0.05, 0.4])
report.table(
    "solution_threshold",
    loss,
    "Net benefit of the overstated risks, minus that of the true ones",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# At 5% a needless treatment costs only 1/19 of a useful one, so treating too many does little
# harm. At 40% it costs two thirds.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Repair the model that is too high. Fit a `Recalibration` on the first
# half of the people, and judge it on the second half.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
first, second, high = np.arange(n // 2), np.arange(n // 2, n), models["Too high"]
repair = Recalibration.fit(outcome.take(first), high[first])
both = {"Before": high[second], "After": repair(high[second])}
repaired = evaluate(
    outcome.take(second), both, measures=["auc", "observed_expected"]
)
report.table("solution_repair", repaired.summary, "Recalibration", across="measure")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Observed / expected moves to about 1. The AUC does not move at all, because the repair keeps
# everyone in the same order.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Our model is 92% accurate in a cohort where 8% fracture."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Saying "no fracture" to everyone is also 92% accurate, and finds nobody. Accuracy depends on how
# common the outcome is, and counts a missed fracture as no worse than a needless treatment. Ask
# for sensitivity and specificity at a stated threshold, or for net benefit.
