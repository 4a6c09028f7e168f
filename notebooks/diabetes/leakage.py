# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # How noise scores 0.8
#
# The paper says that it balanced only its training data. Its own counts say otherwise. This
# chapter asks how much that matters, by running both orders side by side: on the cohort, and on
# pure noise.
#
# The mistake is an easy one to make, and it has been found in other clinical fields
# ([Vandewiele et al., 2021](../../book/references.bib#vandewiele2021)). It is a kind of [leakage](../../book/glossary.md#leakage).
#
# **You will learn** how one step in the wrong place makes noise look like skill, how to test for
# that, and how a pipeline prevents it.

# %%
import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.evaluation import Binary, Recalibration, evaluate
from helpers.parameters import (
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
from helpers.studies.diabetes import modelling, orders, plots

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

# %%
report = Report("diabetes/leakage", globals())

# %% [markdown] tags=["lesson"]
# ## Count the rows
#
# Balancing keeps two non-cases for each case and doubles the cases, so it leaves four rows for each
# case. If only the training set had been balanced, the test set would still hold a fifth of all
# the patients.

# %% tags=["lesson", "hide-input"]
cases, everyone = (
    paper("diabetes", "cohort.n_osteoporosis"),
    paper("diabetes", "cohort.n"),
)
printed = paper("diabetes", "split.n")
report.say(
    f"Four times {cases:,} cases is {4 * cases:,}, and the paper's three sets hold "
    f"{printed['total']:,} rows. An untouched test set would hold {everyone / 5:,.0f} patients, "
    f"and the paper's holds {printed['test']:,}. So balancing came first."
)
trained = printed["train"] / printed["total"]
report.claim("split_total", round(4 * cases * trained + everyone * (1 - trained)))
report.claim("training_only", everyone / 5)
report.result("untouched_test_set", everyone / 5)

# %% [markdown]
# ## Why the order matters
#
# [SMOTE](../../book/glossary.md#SMOTE) invents cases between real ones. Split afterwards, and a held-out case often has its
# parents and siblings in the training set. In the picture there is no pattern at all. Yet a model
# that merely remembers where the training cases lie will find the ringed ones.

# %%
report.figure(
    "the_leak",
    plots.the_leak(seed),
    "A toy example, exaggerated. Each invented case lies between two real ones, so held-out cases "
    "sit beside their relatives in the training set.",
    "Left: scattered cases among non-cases. Right: invented cases form lines between real ones.",
)

# %% [markdown]
# ## The patients

# %%
synthetic = diabetes.Settings(n, seed, effect_size, non_linearity)
cohort = diabetes.load(report.request, codes, window, simulate=synthetic)
patients = report.cohort(cohort)
x, y = diabetes.predictors(patients), patients.osteoporosis

# %% tags=["hide-input"]
report.caution(diabetes.caution(x, y))

# %% [markdown] tags=["lesson"]
# ## The wrong order, written out
#
# We shuffle the outcome among the patients, so that nothing can predict it. An honest [AUC](../../book/glossary.md#AUC)
# must now be near 0.5. Then we follow the paper. Keep two non-cases for each case, and let SMOTE
# double the cases. The first of those steps needs under a third of the patients to be cases.
#
# Note whose `make_pipeline` this is. scikit-learn's own refuses steps that add or drop rows.

# %% tags=["lesson"]
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

random_y = np.random.default_rng(seed).permutation(y)
thin = RandomUnderSampler(sampling_strategy=0.5, random_state=seed)
steps = [SimpleImputer(), StandardScaler(), thin, SMOTE(random_state=seed)]
trees = ExtraTreesClassifier(random_state=seed)

# %% [markdown] tags=["lesson"]
# First balance, and then split.

# %% tags=["lesson"]
x_even, y_even = make_pipeline(*steps).fit_resample(x, random_y)
x_train, x_test, y_train, y_test = train_test_split(
    x_even, y_even, stratify=y_even, random_state=seed
)
trees.fit(x_train, y_train)
balanced_first = roc_auc_score(y_test, trees.predict_proba(x_test)[:, 1])
balanced_first

# %% [markdown] tags=["lesson"]
# The forest seems to predict labels that we made up at random.
#
# ## The right order, written out
#
# Now split first. The same steps go inside a pipeline, which learns only from the rows that it is
# fitted on. It drops and invents none of the test patients.

# %% tags=["lesson"]
x_train, x_test, y_train, y_test = train_test_split(
    x, random_y, stratify=random_y, random_state=seed
)
pipeline = make_pipeline(*steps, trees).fit(x_train, y_train)
split_first = roc_auc_score(y_test, pipeline.predict_proba(x_test)[:, 1])
split_first

# %% [markdown] tags=["lesson"]
# The skill has gone. Only the order changed.

# %% [markdown]
# ## Both orders, side by side
#
# Now with all of the paper's steps, on the true labels too, and with intervals. We compare its
# winner with its baseline. ExtraTrees grows each tree until it has memorised
# the training rows. [Logistic regression](../../book/glossary.md#Logistic%20regression) can only draw one flat boundary.

# %%
models = {
    "ExtraTrees": ExtraTreesClassifier(n_estimators=200, random_state=seed),
    "Logistic regression": LogisticRegression(max_iter=1000),
}

# %% [markdown]
# The two orders use the same steps. In the sound one we split first, learn the imputation and
# scaling from the training set, and balance only that set. A third way splits first and leaves
# the classes alone, to see whether balancing helps at all. Each is judged on its test set.


# %% tags=["hide-input"]
def both_orders(x, y):
    judged = {}
    ways = {
        "Balanced first": (False, True),
        "Split first": (True, True),
        "Never balanced": (True, False),
    }
    for label, (sound, balanced) in ways.items():
        splits = modelling.standard_splits(
            x, y, seed, sound=sound, balanced=balanced
        )
        risks = {
            name: modelling.held_out_risks(m, splits)["test"]
            for name, m in models.items()
        }
        judged[label] = evaluate(Binary(splits.y["test"]), risks, measures=["auc"])
    return judged


# %% [markdown]
# Shuffled labels are the control. We shuffle the outcome among the patients, which leaves nothing to predict. An
# honest procedure must give an AUC near 0.5. It will not hit it exactly: by chance, one honest
# interval in twenty misses 0.5 by a little.

# %%
shuffled = pd.Series(np.random.default_rng(seed).permutation(y), y.index)
runs = {
    "True labels": both_orders(x, y),
    "Shuffled labels": both_orders(x, shuffled),
}

# %% tags=["hide-input"]
aucs = pd.concat(
    {labels: orders.aucs(run) for labels, run in runs.items()}, names=["labels"]
)
figure, axes = figures.canvas(2, height=2.8, sharex=True, sharey=True)
for ax, labels in zip(axes, runs, strict=True):
    figures.forest(
        aucs.loc[labels],
        "order",
        f"AUC, {labels.lower()}",
        hue="model",
        reference=0.5,
        ax=ax,
    )
figures.one_legend(figure)
alt = "AUC with intervals for two models trained in three ways, on true and on shuffled labels."
report.figure(
    "orders", figure, "Test AUC in each way. The upright line is chance.", alt
)
report.table("orders", aucs, "Test AUC, with 95% intervals", across="model")

trees = aucs.xs("ExtraTrees", level="model")
for prefix, labels in {
    "auc": "True labels",
    "auc_noise": "Shuffled labels",
}.items():
    report.result(f"{prefix}_published_order", trees.loc[labels, "Balanced first"])
    report.result(f"{prefix}_split_first", trees.loc[labels, "Split first"])
leaky, honest, _ = trees.estimate["Shuffled labels"]
report.say(
    f"On noise, ExtraTrees scores {leaky:.2f} balanced first, and {honest:.2f} split first."
)
report.claim(
    "lead_needs_signal", orders.gain(runs["Shuffled labels"]["Balanced first"])
)
_, balanced, alone = aucs.estimate["True labels"].groupby("order", sort=False).max()
report.say(
    f"Split first, the better model scores {balanced:.3f} with balancing and {alone:.3f} without."
)

# %% tags=["lesson", "hide-input"]
report.result("near_balanced_first", balanced_first - leaky)
report.result("near_split_first", split_first - honest)

# %% [markdown] tags=["lesson"]
# ## What would 0.862 be worth?
#
# We cannot undo the leak in the paper's data. But we can make cohorts whose predictors range from
# useless to strong, and run ExtraTrees on each in both orders. The curve translates a leaky AUC into
# the one that new patients would see.

# %% tags=["lesson"]
published = paper("diabetes", "metrics.rows.auc.value")
curve = orders.leak_curve(models["ExtraTrees"], synthetic, effects=[0, 0.5, 1, 1.5])
worth = orders.worth(curve, published)

# %% tags=["lesson", "hide-input"]
caption = (
    "Each point is one cohort. The band is the 95% interval of the honest AUC."
)
alt = "A rising curve of the honest AUC against the leaky one, far below the line of equality."
states = {
    f"{e:g} × ours": orders.leak_figure(curve, published, e) for e in curve.index
}
report.slider("leak_curve", states, "True signal", caption, alt)
report.table(
    "leak_curve",
    curve,
    "The honest AUC and the leaky one in each cohort",
    fold=True,
)
report.say(
    f"A leaky {published} goes with an honest {worth.estimate:.2f} ({worth.low:.2f} to {worth.high:.2f})."
    if worth.notna().all()
    else f"With these settings the curve does not pass through {published}."
)
report.result("auc_worth", worth)
report.claim("auc_for_new_patients", worth)

# %% [markdown] tags=["lesson"]
# That is a guide, not the paper's true AUC. The size of the leak also depends on how the predictors
# correlate, which we had to assume.

# %% [markdown]
# ## Balancing also spoils the risks
#
# Even in the sound order, the model learned from rows of which half were cases. It therefore
# overstates everyone's risk. [Recalibration](../../book/glossary.md#Recalibration) on the untouched validation set repairs that.


# %% tags=["hide-input"]
splits = modelling.standard_splits(x, y, seed, sound=True)
risks = modelling.held_out_risks(models["ExtraTrees"], splits)
repair = Recalibration.fit(Binary(splits.y["validation"]), risks["validation"])
both = {"As fitted": risks["test"], "Recalibrated": repair(risks["test"])}
repaired = evaluate(
    Binary(splits.y["test"]), both, thresholds=np.arange(1, 31) / 100
)

# %% tags=["hide-input"]
figure, (left, right) = figures.canvas(2)
figures.calibration(repaired, ax=left)
figures.decision_curve(repaired, right)
caption = "ExtraTrees in the sound order, on the test set, before and after recalibration."
report.figure(
    "recalibration", figure, caption, "A calibration plot and a decision curve."
)
report.say(orders.mean_risks(repaired))
report.result("mean_risk_split_first", repaired.risks["As fitted"].mean())

# %% [markdown] tags=["lesson"]
# ## On real people
#
# A synthetic cohort shows that the leak is possible, not how large it is in real data. For that,
# [a later chapter](../real/screening.ipynb) runs both orders on an open survey.

# %% tags=["lesson", "hide-input"]
real = report.recorded("real/screening")
report.say(
    f"In its recorded run, ExtraTrees scores {real['real_auc_balanced_first']:.2f} balanced "
    f"first, and {real['real_auc_split_first']:.2f} split first."
)

# %% [markdown] tags=["lesson"]
# ## The answer
#
# The order of steps can produce both of the paper's headline findings by itself: a high AUC, and
# trees that beat logistic regression. That does not make the model worthless, since sex and age do
# predict osteoporosis. It means that the published figures do not tell us how good it is.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `effect_size` to 0, so that the true labels carry no signal either.
# Which of the six AUCs on true labels do you expect to stay high?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Only ExtraTrees balanced first. With no effects, the true labels are as random as shuffled ones,
# so the left panel of the figure comes to look like the right.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Is the leak all memory? On the shuffled labels, balanced first, try a model
# that only remembers (three nearest neighbours) and one that knows only each class's mean and spread
# (Gaussian naive Bayes).

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

noise = modelling.standard_splits(x, shuffled, seed, sound=False)
simple = {"3 neighbours": KNeighborsClassifier(3), "Naive Bayes": GaussianNB()}
risks = {
    name: modelling.held_out_risks(model, noise)["test"]
    for name, model in simple.items()
}
memory = evaluate(Binary(noise.y["test"]), risks, measures=["auc"])
report.table(
    "solution_neighbours", memory.summary, "Two simple models, on pure noise"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# There are two leaks. An invented case lies near its parents, which memory finds. It is also an
# average of two patients, and so less extreme than a real one, which the spread gives away.
# ExtraTrees can use both.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "There can be no leak, because no row is in both the training set and the
# test set."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Distinct rows need not be independent. An invented test case is a blend of two real cases that
# are usually in training. Repeat admissions of one patient, or slices of one scan, leak in the
# same way. Split by patient, and do it before anything else.
