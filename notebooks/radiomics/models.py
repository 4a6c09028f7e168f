# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The fracture score
#
# Can the features of a CT scan predict a vertebral fracture better than the tools in use today?
#
# The paper chose 20 of its 642 features on 65 women, and tested the model on the other 44. Its
# [AUC](../../book/glossary.md#AUC) was 0.832, against 0.665 for the hip [T-score](../../book/glossary.md#T-score) and 0.635 for the FRAX risk
# calculator. This chapter repeats every step. It then asks how much a few fractures can tell us.
# It also runs on [your own scans or features](../../docs/ct-scans.md).
#
# **You will learn** to put imputation, feature selection and a model into one pipeline, and why one
# split of a small cohort settles little.

# %%
import pandas as pd
from optuna.distributions import FloatDistribution, IntDistribution
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# %% tags=["hide-input"]
from dataclasses import replace
from typing import Annotated

from helpers import figures, imaging, tables
from helpers.cache import fit_once
from helpers.evaluation import (
    Binary,
    evaluate,
    events_needed,
    riley_sample_size,
    youden_threshold,
)
from helpers.learning.elimination import MOST_PAIRS, bootstrap_elimination
from helpers.learning.imputation import NearestImputer
from helpers.learning.tuning import tune
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
)
from helpers.published import paper as published_in
from helpers.report import Report
from helpers.studies import radiomics
from helpers.studies.radiomics import (
    arithmetic,
    batches,
    generator,
    modelling,
    schema,
    showing,
)
from helpers.wording import number

# %% tags=["parameters"]
# Seed of the synthetic cohort, the network and every random step.
seed: Seed = 1
# Number of synthetic women.
n: Annotated[int, Between(30, 2000)] = 109
# Assumed rise in the log odds of fracture for each SD less of bone quality.
effect: Annotated[float, Between(0, 5)] = 1.0
# Synthetic scans that the network learns from. None of them is in the study.
training_scans: Annotated[int, Between(4, 200)] = 60
# Steps of training, each on two patches.
training_steps: Annotated[int, Between(200, 20_000)] = 1300
# A vertebra is fractured if a height ratio is reduced by this share or more.
height_loss: Annotated[float, Between(0.1, 1)] = 0.2
# Your table, with a row a patient. Empty means synthetic scans.
data: Location = ""
# What marks L1 to L5 in your label maps: totalsegmentator, totalsegmentator_v1, verse, or five numbers with L1 first. Or network, to have the book make them.
labels: str = ""
# Your names, codes and units for our columns.
columns: Columns = {}
# Text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# Sheet of your workbook.
sheet: ByFile = ""
# What a blank outcome means.
blank_outcome: BlankOutcome = "stop"
# Width of a grey level, in HU.
bin_width: Annotated[float, Between(2, 200)] = 25.0
# Voxel size to resample to, in mm: one number, or one for each axis. Empty keeps each scan's grid.
spacing: list[Annotated[float, Between(0.4, 5)]] = []
# Share of the patients kept for testing.
test_share: Annotated[float, Between(0.1, 0.6)] = 0.4
# Neighbours from which a blank is filled.
neighbours: Annotated[int, Between(1, 50)] = 8
# Bootstrap rounds of feature elimination.
rounds: Annotated[int, Between(5, 2000)] = 100
# Radiomic features to keep. The paper's Results say 20, and its Methods 15.
n_radiomic: Annotated[int, Between(1, 60)] = 20
# Clinical variables to keep.
n_clinical: Annotated[int, Between(1, 18)] = 3
# Settings that Optuna tries for each model.
trials: Annotated[int, Between(1, 500)] = 25
# Score from which a patient is at high risk. Empty chooses it on the training set.
cutoff: Annotated[float, Between(0, 10)] | None = None
# New splits in each experiment on what the cohort can support.
repeats: Annotated[int, Between(2, 1000)] = 30

# %%
report = Report("radiomics/models", globals())

# %% [markdown]
# ## The women and their features
#
# The features come from scans, as in the [last chapter](features.ipynb), unless your table already
# holds them.

# %% [markdown] tags=["lesson"]
# In the synthetic cohort, how well they can predict is set by the assumed `effect`.

# %%
synthetic = radiomics.Settings(n, seed, effect, training_scans, training_steps)
cohort = radiomics.load(
    report.request, labels, schema.FOR_MODELS, simulate=synthetic
)
women, features = report.cohort(cohort), cohort.linked["features"]

# %% tags=["hide-input"]
if features.empty:
    extraction = batches.Extraction(bin_width, tuple(spacing))
    batch = cohort.linked["scans"].measure(extraction)
    showing.account_for(report, batch, extraction)
    features = batches.feature_table(
        batch.levels, imaging.grade(batch.levels, height_loss) > 0
    )
features, offered = features.dropna(how="all"), len(features)
women, names = women.loc[features.index], schema.labels(cohort.schema)
report.say(
    f"{len(women):,} patients have up to {features.shape[1]:,} features, and {women.fracture.sum():,} "
    f"had a fracture. Left out for having no unfractured vertebra: {offered - len(women):,}."
)
fewest_fractures = 10

# %% tags=["lesson", "hide-input"]
fewest_fractures = 2  # a lesson may go on with fewer than anyone should use

# %% [markdown] tags=["lesson"]
# ## The whole model as one pipeline
#
# Here is the radiomic model in plain scikit-learn. It puts the features on one scale, fills the
# blanks, keeps the few that survive *recursive elimination* (`RFE`), and fits a [logistic regression](../../book/glossary.md#logistic%20regression) to those. Since every step is inside the pipeline, none of them can see the test
# patients.
#
# `RFE` fits, drops the features with the smallest weights, and fits again. `step=0.2` drops a fifth of the
# original number each time. The regression is a *ridge*: a penalty, stronger when `C` is smaller, holds its weights
# near zero.

# %% tags=["lesson"]
from sklearn.feature_selection import RFE
from sklearn.impute import KNNImputer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score, train_test_split

ridge = LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000)
pipeline = make_pipeline(
    StandardScaler(),
    KNNImputer(n_neighbors=neighbours),
    RFE(ridge, n_features_to_select=n_radiomic, step=0.2),
    ridge,
)
x_train, x_test, y_train, y_test = train_test_split(
    features,
    women.fracture,
    test_size=test_share,
    stratify=women.fracture,
    random_state=seed,
)
pipeline.fit(x_train, y_train)
roc_auc_score(y_test, pipeline.predict_proba(x_test)[:, 1])

# %% [markdown] tags=["lesson"]
# That is the [AUC](../../book/glossary.md#AUC) on one split. The steps before the last know which features survived.

# %% tags=["lesson"]
pipeline[:-1].get_feature_names_out()[:3].tolist()

# %% [markdown] tags=["lesson"]
# `cross_val_score` refits the whole pipeline on other splits.

# %% tags=["lesson"]
cross_val_score(pipeline, features, women.fracture, cv=3, scoring="roc_auc")

# %% [markdown] tags=["lesson"]
# Each number rests on a handful of fractures, so expect them to disagree. The rest of the chapter
# takes the same steps one at a time, with the paper's refinements.

# %% [markdown]
# ## Split first
#
# We set the test patients aside before anything is learned. The split is *stratified*: both sets
# get the same share of fractures. Any difference between them in Table S1 is chance.

# %%
fracture = women.fracture
train, test = modelling.split(fracture, test_share, seed)

# %% tags=["hide-input"]
kept = min(n_radiomic, features.shape[1])
what, seen = "training the radiomic model", Binary(fracture[train])
report.caution(
    events_needed(seen.case.sum(), kept, what, fewest_fractures, among=seen)
)
sets = {"Training": women.loc[train], "Test": women.loc[test]}
table_s1 = tables.compare_groups(
    sets, {"fracture": "New fracture"} | names, mean=True
)
report.table(
    "table_s1", table_s1, "Table S1. The two sets, as mean (SD) or count (%)"
)

# %% tags=["lesson", "hide-input"]
report.result("gap_split", len(test.symmetric_difference(x_test.index)))

# %% [markdown]
# A vertebra that was fractured at baseline leaves blanks, and so does a missed bone scan.
# [Imputation](../../book/glossary.md#imputation) fills each blank with the mean of the most similar *training*
# patients, who are called its nearest neighbours. `NearestImputer` is a faster form of
# scikit-learn's `KNNImputer`, which matters once we repeat this on many splits.

# %%
imputer = NearestImputer(n_neighbors=neighbours)
radiomic = modelling.impute(imputer, features, train)
clinical = modelling.impute(imputer, women.filter(schema.CLINICAL), train)

# %% [markdown]
# ## Choosing features
#
# *Recursive elimination* fits a [logistic regression](../../book/glossary.md#logistic%20regression), drops the features of least weight,
# and repeats until few are left. With few patients its answer is unstable. So the paper ran it on
# 100 [bootstrap](../../book/glossary.md#bootstrap) samples, and kept the features that survived most often. Each sample pairs
# a woman who fractured with one of about her age who did not, so that a feature gains little by
# merely tracking age.


# %%
def survival(table, keep):
    known = women.loc[train]
    return bootstrap_elimination(
        table.loc[train], known.fracture, known.age_years, keep, rounds, seed
    )


survived = survival(radiomic, n_radiomic)[:n_radiomic]
chosen = {"Radiomic": radiomic[survived.index]}
chosen["Clinical"] = clinical[survival(clinical, n_clinical).index[:n_clinical]]
chosen["Early fusion"] = chosen["Radiomic"].join(chosen["Clinical"])

# %% tags=["hide-input"]
report.say(
    f"The chosen features survived {survived.min():.0%} to {survived.max():.0%} of the rounds."
)

# %% tags=["hide-input"]
if fracture[train].sum() > MOST_PAIRS:
    report.say(f"To keep the time in bounds, each round drew {MOST_PAIRS} pairs.")

# %% [markdown]
# ## Four models
#
# The radiomic model is a logistic regression. The clinical one is a *random forest*, which
# averages many decision trees. *Early fusion* gives both sets of features to one regression, and
# *weighted fusion* averages the outputs of the first two models.
#
# Each model has settings, such as `C`, which is smaller the harder coefficients are pulled towards
# zero. Optuna's *tree-structured Parzen estimator* tries some, and then searches near those that
# did well in [cross-validation](../../book/glossary.md#cross-validation) on the training set.

# %%
logistic = make_pipeline(
    StandardScaler(),
    LogisticRegression(C=0.1, class_weight="balanced", max_iter=1000),
)
forest = RandomForestClassifier(100, class_weight="balanced", random_state=seed)
penalty = {"logisticregression__C": FloatDistribution(0.01, 10, log=True)}
trees = {
    "max_depth": IntDistribution(1, 6),
    "min_samples_leaf": IntDistribution(1, 8),
}
plans = {
    "Radiomic": (logistic, penalty),
    "Clinical": (forest, trees),
    "Early fusion": (logistic, penalty),
}

# %%
models = {
    m: tune(*plans[m], x.loc[train], fracture[train], trials, seed)
    for m, x in chosen.items()
}
outputs = pd.DataFrame({m: models[m].predict(x) for m, x in chosen.items()})
outputs["Weighted fusion"] = (outputs["Radiomic"] + outputs["Clinical"]) / 2

# %% [markdown]
# Figure 3 shows what the two basic models lean on. Blue bars in its upper panel raise the output, and
# orange ones lower it. With another `seed`, expect other features.

# %% tags=["hide-input"]
coefficients = pd.Series(models["Radiomic"].model[-1].coef_[0], survived.index)
importances = pd.Series(
    models["Clinical"].model.feature_importances_, chosen["Clinical"].columns
)
bars = showing.weights(
    coefficients.rename(schema.feature_label), importances.rename(names)
)
alt = "Bars for the weight of each chosen radiomic feature and clinical variable."
report.figure(
    "figure_3", bars, "Figure 3. The chosen features and their weights.", alt
)
settings = {
    m: ", ".join(f"{k.split('__')[-1]} = {v:.3g}" for k, v in t.settings.items())
    for m, t in models.items()
}
tuning = pd.DataFrame(
    {
        "settings": settings,
        "Cross-validated AUC": {m: t.auc for m, t in models.items()},
    }
)
caption = (
    "The tuned settings. These AUCs flatter: the same patients chose the features."
)
report.table("tuning", tuning.rename_axis("model"), caption)

# %% [markdown]
# ## The test
#
# No choice in these four models has used the test patients' outcomes. Compare each model's two AUCs: the gap between
# training and test is [overfitting](../../book/glossary.md#overfitting).


# %%
def judge(scores, rows=test):
    return evaluate(
        Binary(fracture[rows]), dict(scores.loc[rows].items()), measures=["auc"]
    )


judged = judge(outputs)

# %% tags=["hide-input"]
alt = "ROC curves of the radiomic, clinical and two combined models."
report.figure(
    "figure_4",
    figures.roc(judged),
    "Figure 4. The four models on the test set.",
    alt,
)
aucs = pd.concat(
    {"Training": judge(outputs, train).summary, "Test": judged.summary},
    names=["set"],
)
report.table(
    "aucs", aucs.droplevel("measure"), "AUC with its 95% interval", across="set"
)

# %% [markdown]
# Figure 5 adds the two tools in use, where the table holds them. A lower T-score is worse, so we turn
# its sign. Their blanks were imputed like any other, so all curves describe the same patients.

# %% tags=["hide-input"]
tools = clinical.filter(["t_score_total_hip", "frax_major_percent"])
signed = tools * [schema.PATIENTS.by_name[name].direction for name in tools]
rivals = judge(signed.rename(columns=names).join(outputs["Radiomic"]))
alt = "ROC curves of the radiomic model and the tools in use."
report.figure(
    "figure_5",
    figures.roc(rivals),
    "Figure 5. Radiomics beside the tools in use.",
    alt,
)
if not tools.empty:
    leads = rivals.contrasts.loc["Radiomic"].droplevel("measure")
    report.table("leads", leads, "The radiomic model's AUC minus that of each tool")

# %% tags=["hide-input"]
report.result("auc_radiomic", judged.summary.loc["Radiomic", "auc"])
report.result("auc_clinical", judged.summary.loc["Clinical", "auc"])

# %% tags=["lesson", "hide-input"]
report.claim("auc", judged.summary.loc["Radiomic", "auc"])
report.claim("clinical_auc", judged.summary.loc["Clinical", "auc"])
report.claim("fusion", judged.contrasts.loc["Early fusion", "Radiomic", "auc"])
hip = rivals.summary.loc[names["t_score_total_hip"], "auc"]
report.claim("t_score_auc", hip, truth=arithmetic.implied_auc("t_score_total_hip"))
report.claim("frax_auc", rivals.summary.loc[names["frax_major_percent"], "auc"])
ceiling = [
    judge(cohort.truth.women[["true_risk"]], rows).summary.estimate.iloc[0]
    for rows in (test, women.index)
]
report.say(
    f"The generator's true risks have an AUC of {ceiling[0]:.3f} on this test set, and "
    f"{ceiling[1]:.3f} on all the women. No model of the scans and age can beat them, except by luck. "
    "The clinical columns were drawn by outcome, so they can."
)

# %% [markdown]
# ## The score and its cut-off
#
# The paper multiplies the radiomic model's output by 10, and calls a score of 5.5 or more high.
# Like the authors, we choose the cut-off on the training set. We take the one with the highest sum
# of [sensitivity](../../book/glossary.md#sensitivity) and [specificity](../../book/glossary.md#specificity). The T-score and FRAX each get their usual
# threshold and a wider one proposed for women on hormone therapy.

# %%
score = 10 * outputs["Radiomic"]
line = (
    youden_threshold(Binary(fracture[train]), score[train])
    if cutoff is None
    else cutoff
)
rules = {f"Score ≥ {line:.1f}": score[test] >= line}
if "t_score_total_hip" in tools:
    rules |= {
        f"T-score ≤ −{t:g}": tools.t_score_total_hip[test] <= -t for t in (2.5, 1)
    }
if "frax_major_percent" in tools:
    frax = names["frax_major_percent"].partition(",")[0]
    rules |= {
        f"{frax} ≥ {p:g}%": tools.frax_major_percent[test] >= p for p in (20, 6.35)
    }

# %% [markdown]
# The voltage of the X-ray tube, in kVp, changes how dense bone looks. So the paper also judged
# the score at each voltage. Note how many fractures each row rests on. On your own data, a voltage
# with under ten test patients is not shown.

# %% tags=["hide-input"]
for kvp, scores in score[test].groupby(women.kvp) if "kvp" in women else []:
    if report.may_summarise(len(scores)):
        rules[f"Score at {kvp:g} kVp"] = scores >= line
by_rule = modelling.classification(rules, fracture)
report.table(
    "rules",
    by_rule,
    "Each rule on the test set, with 95% intervals",
    across="measure",
)
report.result("cutoff", line)
report.result("flagged", (score[test] >= line).sum())

# %% [markdown]
# A score of 6 is not a risk of 60%. We fitted the model with *class weights*, which count the few
# fractures as heavily as all the rest. It therefore behaves as if half of the women fracture.
# The simplest [recalibration](../../book/glossary.md#recalibration) moves its intercept back to the true share. The chapter fits
# that version again on everyone and saves it, so that another hospital can
# [apply it to its patients](../practice/score_patients.ipynb).

# %% tags=["hide-input"]
final = modelling.saved(
    models["Radiomic"].model, radiomic.loc[train], fracture[train].mean()
)
refitted = fit_once(clone(models["Radiomic"].model), chosen["Radiomic"], fracture)
report.model(
    "radiomic", modelling.saved(refitted, radiomic, fracture.mean()), cohort.schema
)
risks = {
    "Score / 10": score[test] / 10,
    "Recalibrated": final.risk(radiomic.loc[test]),
}
sizes = evaluate(
    Binary(fracture[test]), risks, measures=["observed_expected", "brier"]
).summary
report.table(
    "calibration",
    sizes,
    "Read as risks. Observed / expected should be 1",
    across="measure",
)
listed = women[["id"]].assign(score=score, tested=women.index.isin(test))
report.private("scores", listed, "The first scores", fold=True)

# %% [markdown]
# ## What few fractures can support

# %% [markdown] tags=["lesson"]
# ### The interval around 0.832
#
# This part uses only the paper's own numbers. A stratified split leaves 9 of its 23 fractures for
# the test, and an AUC from 9 fractures is rough. The paper gives no intervals, but Hanley and
# McNeil's formula recovers them from the counts.

# %% tags=["lesson", "hide-input"]
printed = {"radiomics": "Radiomic model"} | arithmetic.RIVALS
intervals = pd.DataFrame(
    {label: arithmetic.published_auc(m) for m, label in printed.items()}
).T
plot = figures.forest(
    intervals.rename_axis("model"), "model", "Published test AUC", reference=0.5
)
caption = "The paper's AUCs, with the 95% intervals that its counts imply."
report.figure("published_aucs", plot, caption, "Four wide intervals that overlap.")
leads = {
    (label, f"Correlation {r:g}"): arithmetic.lead_over(m, r)
    for m, label in arithmetic.RIVALS.items()
    for r in (0, 0.5, 0.8)
}
gaps = pd.DataFrame(leads).T.rename_axis(["lead over", "correlation"])
caption = "The published leads, by how closely the two AUCs correlate"
report.table("published_leads", gaps, caption, across="correlation")

# %% [markdown] tags=["lesson"]
# The model's interval lies above 0.5. Whether its leads are clear of zero depends on how the AUCs
# correlate, which the paper does not report. So the leads are neither shown nor refuted.
#
# Some printed figures also conflict. A T-score of −2.5 is reported as more sensitive than one of
# −1, which flags more women, so those rows appear swapped. The two voltage groups need more
# fractures than the test set holds. And the Abstract's "ROC" values for the two tools equal
# accuracies in the Results. The clinical model scores lower in training (0.619) than in the test
# (0.733), which luck can do with nine fractures, unless "training" means cross-validated.

# %% tags=["lesson", "hide-input"]
paper, (cases, _) = arithmetic.paper, arithmetic.held_out()
for end in ("low", "high"):
    report.result(f"published_auc_{end}", intervals.loc["Radiomic model", end])
report.claim("above_chance", intervals.loc["Radiomic model"])
for rival, label in arithmetic.RIVALS.items():
    report.claim(f"beats_{rival}", gaps.loc[label, "Correlation 0"])
report.claim(
    "sensitivity",
    1 - paper("test_set_classification.radiomics_false_negatives") / cases,
)
report.claim(
    "scanner_events", sum(map(arithmetic.fewest_fractures, ["kvp_120", "kvp_140"]))
)
strict, wide = (
    r["sensitivity"]
    for r in paper("test_set_classification.rows")
    if "t_score" in r["rule"]
)
report.claim("t_score_order", *[wide - strict] * 3)
report.claim("abstract_auc", paper("auc.rows.t_score_total_hip.test"))
report.claim("feature_count", paper("feature_selection.n_radiomic_methods"))

# %% [markdown]
# ### Other splits, and shuffled patients
#
# One split is one draw of a lottery. We draw again many times, each time imputing, choosing
# features and fitting afresh, with `C` fixed. The tools in use are judged on the same test sets, so
# this is the fair comparison.
#
# As a control, we deal each patient's features to another, so that they can predict nothing. We choose
# among them once on the training set, and once on everyone, which is [leakage](../../book/glossary.md#leakage).

# %%
recipe = modelling.Recipe(imputer, logistic, test_share, n_radiomic, rounds)
own = modelling.resplit(recipe, features, women, repeats, seed)
in_use = {
    names[name]: modelling.on_same_splits(
        values, fracture, test_share, repeats, seed
    )
    for name, values in signed.items()
}
series, lines = {"This cohort": own}, {"Chance": 0.5}

# %% [markdown] tags=["lesson"]
# Synthetic scans get one more series, in which bone quality has no effect, so that they can reveal only age.

# %% tags=["lesson"]
unrelated = generator.generate(n, seed, effect=0).women.loc[women.index]
series["No effect of bone quality"] = modelling.resplit(
    recipe, features, unrelated, repeats, seed
)
lines["The paper"] = paper("auc.rows.radiomics.test")

# %%
for name, leak in {"training": False, "everyone": True}.items():
    series[f"Shuffled, chosen on {name}"] = modelling.resplit(
        recipe,
        features,
        women,
        repeats,
        seed,
        select_on_everyone=leak,
        shuffle=True,
    )

# %% tags=["hide-input"]
splits = (
    pd.DataFrame({"This cohort": own} | in_use | series)
    .rename(columns={"This cohort": "Radiomic model"})
    .melt(var_name="series", value_name="auc")
)
dots = showing.strips(splits.auc, splits.series, "Test AUC", lines)
alt = "Test AUCs over repeated splits, in a row for each experiment."
report.figure(
    "splits", dots, f"The test AUC on {repeats} splits. Each dot is one split.", alt
)
*_, honest, leaky = series.values()
report.say(
    f"The radiomic model's test AUC ran from {own.min():.2f} to {own.max():.2f}. Shuffled, it averaged "
    f"{honest.mean():.2f} with features chosen on the training set, and {leaky.mean():.2f} on everyone "
    f"(at most {leaky.max():.2f})."
)
for name, each in in_use.items():
    report.say(
        f"{name}: the radiomic model led on {(own > each).sum()} of {repeats} splits. Its mean lead was "
        f"{number((own - each).mean())}."
    )
for name, each in series.items():
    report.result(
        "auc_" + name.lower().replace(",", "").replace(" ", "_"), each.mean()
    )

# %% [markdown]
# All splits of one cohort share its patients, so a whole row can fall below 0.5. If a feature does
# not differ overall, being high in the training cases makes it low in the test cases.

# %% [markdown] tags=["lesson"]
# The control shows why the order matters. It does not show that the authors got it wrong. Their text
# twice ties selection to training data, but describes it before the split, and so does not settle
# the question. The size of such a leak depends on how much the features differ from each other.
# Independent noise is the worst case, and real features are far from that.

# %% tags=["lesson", "hide-input"]
worst = modelling.resplit(
    recipe, features.shape[1], women, repeats, seed, select_on_everyone=True
)
report.say(
    f"On {features.shape[1]} columns of independent noise, the same leak averages {worst.mean():.2f}."
)
report.result("auc_noise_chosen_on_everyone", worst.mean())

# %% [markdown]
# ### How many women would it take?
#
# Riley and colleagues give three criteria for the size of a study that develops a model, and the
# largest answer counts. The weights should need little [shrinkage](../../book/glossary.md#shrinkage). The fit, measured by R², should
# show little [optimism](../../book/glossary.md#optimism). And the average risk should be known closely.
#
# We grant the model the paper's AUC, and count only its final features.
# That is generous: choosing features costs as much as fitting them, so every candidate should count. A weaker
# model needs more women still, and any caution on this page assumes one.

# %%
hoped = arithmetic.paper("auc.rows.radiomics.test")
ours = riley_sample_size(kept, fracture.mean(), hoped)

# %% tags=["hide-input"]
report.table(
    "sample_size",
    ours.rename_axis("criterion").to_frame(),
    "Women needed for training",
)
report.say(
    f"This run's model would need {ours.max():,} patients. It had {len(train):,}."
)
report.result("patients_needed", ours.max())

# %% tags=["lesson", "hide-input"]
share = paper("cohort.new_vertebral_fracture.n") / paper("cohort.n")
final_features = paper("feature_selection.n_radiomic_abstract_and_results")
needed = riley_sample_size(final_features, share, hoped).max()
candidates = riley_sample_size(paper("features.total_values"), share, hoped).max()
report.say(
    f"The paper's would need {needed:,} women, or {candidates:,} counting every candidate. "
    f"It had {paper('models.split.n.train')}."
)
report.result("women_needed_for_candidates", candidates)
report.result("women_needed", needed)

# %% [markdown] tags=["lesson"]
# How many fractures would have settled it? Keep the paper's AUC, and enlarge its test set.

# %% tags=["lesson", "hide-input"]
theirs = {
    name: published_in("radiomics", f"auc.rows.{name}.test")
    for name in ("radiomics", "t_score_total_hip", "frax_major")
}
lines = {"T-score": theirs["t_score_total_hip"], "FRAX": theirs["frax_major"]}
report.slider(
    "events",
    {
        f"{k:,}": showing.interval_at(k, theirs["radiomics"], 35 / 9, lines)
        for k in (5, 9, 20, 50, 100, 300)
    },
    "Fractures in the test set",
    "The 95% interval of the paper's AUC, which had nine. Its rivals' AUCs are as uncertain, though drawn as lines.",
    "An interval around the AUC, which narrows as the fractures grow in number.",
    start=1,
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
found = judged.summary.loc["Radiomic", "auc"]
skill = "beats" if found.low > 0.5 else "does not clearly beat"
report.say(
    f"On the test set, the radiomic model {skill} chance, with an AUC of {found.estimate:.2f} ({found.low:.2f} to {found.high:.2f}). Over {repeats} other splits it averages {own.mean():.2f}."
)
for name, each in in_use.items():
    report.say(f"{name} averages {each.mean():.2f} on the same splits.")

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic scans our AUC follows from an effect that we assumed, so it is no evidence for or
# against 0.832. The arithmetic on the paper's numbers needs no such assumption. It describes a
# promising first result, which is too uncertain to rank radiomics above the T-score or FRAX.

# %% [markdown]
# Any model from this chapter needs a test on other patients and scanners before it is used.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** The paper's Methods keep 15 features and its Results 20. Set `n_radiomic`
# to 15. Does the choice matter more than the luck of the split?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
fewer = modelling.resplit(
    replace(recipe, keep=15), features, women, min(repeats, 10), seed
)
moved = (fewer - own).abs().mean()
report.say(
    f"On the same splits, keeping 15 moves the AUC by {moved:.3f} on average. "
    f"From split to split, its SD is {own.std():.3f}."
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Compare the two numbers. A choice that moves the AUC less than the split does cannot be settled by
# one split.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Mean density needs no model at all. Judge `mean_firstorder_Mean`, with its
# sign turned, beside the radiomic model.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
simple = pd.DataFrame(
    {"Mean density": -radiomic["mean_firstorder_Mean"], "Radiomic": score}
)
report.table(
    "solution_density",
    judge(simple).summary.droplevel("measure"),
    "AUC on the test set",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# One feature, named in advance, cannot overfit. It is the rival that a radiomic model has to beat,
# and with few fractures that is hard.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Sensitivity was 0.82 at 120 kVp and 0.75 at 140 kVp, with no significant
# difference, so the score works on any scanner."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The second figure comes from seven women, and is at best three fractures found out of four. Its
# interval runs from about 0.30 to 0.95. A test that could not have found a difference is no
# evidence that there is none.
