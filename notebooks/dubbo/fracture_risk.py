# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does the score predict fracture?
#
# A doctor already knows a patient's age, falls, earlier fractures and [BMD](../../book/glossary.md#BMD). Does a genetic
# score add anything?
#
# The thesis fitted a [Cox model](../../book/glossary.md#Cox%20model) with and without its score, for any fracture and for those
# of the hip, spine and wrist. It reported that the score goes with fracture, and that it improves
# the [AUC](../../book/glossary.md#AUC), [calibration](../../book/glossary.md#calibration) and [reclassification](../../book/glossary.md#reclassification). Those are four different
# questions, and a predictor can pass the first and barely move the rest.
#
# **You will learn** to fit a Cox model and predict from it with lifelines, and to tell a real
# association from a useful one.

# %%
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.evaluation import evaluate, reclassification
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
from helpers.studies import dubbo
from helpers.studies.dubbo import fractures, power, saving
from helpers.survival.cox import fit_hazards

# %% tags=["parameters"]
# Seed of the synthetic cohort, and of any split into folds.
seed: Seed = 1
# People in the synthetic cohort. The default gives 2,188 women and 1,324 men.
n: Annotated[int, Between(600, 200_000)] = 3512
# Assumed log hazard ratio of fracture per SD of the score, beyond its effect on BMD.
direct_effect: Annotated[float, Between(0, 1)] = 0.15
# Assumed strength of the interactions between risk factors for hip fracture.
interaction: Annotated[float, Between(0, 2)] = 0.25
# The fractures to model. The first that has enough cases is shown in detail.
sites: list[Literal["any", "hip", "vertebral", "wrist"]] = [
    "any",
    "hip",
    "vertebral",
    "wrist",
]
# The predictors of the model without the score.
predictors: list[str] = ["sex", "age", "bmd_neck", "prior_fractures", "falls"]
# Years over which risk is predicted.
horizon: Annotated[float, Between(1, 20)] = 10
# Folds of cross-validation.
folds: Annotated[int, Between(2, 20)] = 5
# The risks that divide the categories of reclassification.
cut_points: list[float] = [0.1, 0.2]
# New cohorts on which the study is repeated, to find its power.
studies: Annotated[int, Between(2, 2000)] = 100
# Your own cohort. Empty means the synthetic one.
data: Location = ""
# Your names, codes and units for our columns.
columns: Columns = {}
# The text encoding of your files, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet of an Excel file, or of each: {data: Patients, scans: Visits}.
sheet: ByFile = ""
# What a blank outcome means.
blank_outcome: BlankOutcome = "stop"
# What a fracture at time zero means.
time_zero: TimeZero = "stop"
# Your genotypes: a PLINK .bed file, a VCF, or a table of dosages.
genotypes: Location = ""
# The score's weights: a PGS Catalog scoring file, or a table.
weights: Location = ""
# Your names for the columns of the weights.
weight_columns: Columns = {}
# Whether a positive weight means more bone (bmd) or more fractures. Auto follows the file's trait.
weights_for: Literal["auto", "bmd", "fracture"] = "auto"
# Use A/T and C/G variants, because both files are known to be on the same strand.
keep_ambiguous: bool = False
# The share of the score's variants that must be usable.
least_matched: Annotated[float, Between(0, 1)] = 0.75

# %%
report = Report("dubbo/fracture_risk", globals())

# %% [markdown]
# ## The cohort
#
# Each person is followed until the fracture in question, death or the last contact. Like the
# thesis and the Garvan calculator, we treat death as [censoring](../../book/glossary.md#censoring), both in fitting and in
# judging. The [chapter on net benefit](net_benefit.ipynb) shows what that choice does.

# %% [markdown] tags=["lesson"]
# In the synthetic cohort, fractures follow the Garvan equations. The score acts through BMD, and
# also directly, by an amount that we have had to assume.

# %%
genes = dubbo.Genes(
    genotypes, weights, weight_columns, weights_for, keep_ambiguous, least_matched
)
synthetic = dubbo.Settings(n, seed, direct_effect, interaction)
outcomes = [dubbo.follow_up(site) for site in sites]
cohort = dubbo.load(
    report.request,
    [*predictors, "score"],
    needs=outcomes,
    genes=genes,
    simulate=synthetic,
)
people = report.cohort(cohort)

# %% tags=["hide-input"]
models = fractures.with_and_without(people, predictors)
fullest = list(models)[-1]
tables, cautions = fractures.site_tables(people, sites, models[fullest], horizon)
for caution in cautions:
    report.caution(caution)
report.table("follow_up", fractures.counts(tables), "How follow-up ended")

# %% [markdown]
# ## The Cox model
#
# The model multiplies a shared [hazard](../../book/glossary.md#hazard) by a ratio for each predictor. A hazard ratio of 1.2
# means that fractures come 20% faster.

# %% [markdown] tags=["lesson"]
# lifelines needs a time, a yes/no event, and a formula of predictors, in which it takes no gaps.

# %% tags=["lesson"]
rows = people.assign(fractured=people.event_any == 1).dropna(subset=predictors)
clinical = " + ".join(name for name in predictors if name != "score")
genetic = clinical + " + score"
genetic

# %% [markdown] tags=["lesson"]
# It calls each hazard ratio `exp(coef)`.

# %% tags=["lesson"]
cox = CoxPHFitter().fit(rows, "time_any", "fractured", formula=genetic)
cox.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]

# %% [markdown] tags=["lesson"]
# A ratio is for one unit of its predictor. Nobody differs by a whole g/cm², which is why BMD's
# looks so extreme. The model also gives each person's chance of staying free of fracture, and one
# minus that is their risk.

# %% tags=["lesson"]
1 - cox.predict_survival_function(rows.head(), times=[horizon])

# %% [markdown]
# `fit_hazards` makes that fit for each site. It fills a gap in a predictor with the median, and
# leaves out a model that has no solution, with the reason.

# %% tags=["hide-input"]
fitter = CoxPHFitter()
fits = fractures.for_each(
    tables,
    lambda name, table: fit_hazards(fitter, table, name.lower(), test=True),
    report.caution,
)
first = next(iter(fits))
report.table(
    "cox", fractures.readable_ratios(fits[first].summary), f"{first}: hazard ratios"
)

# %% tags=["hide-input"]
if "score" in people:
    ratios = pd.DataFrame(
        {name: fit.ratios.loc["score"] for name, fit in fits.items()}
    ).T
    report.table(
        "score_ratios",
        ratios.rename_axis("outcome"),
        "Hazard ratio per SD of the score",
    )
    report.result("score_hazard_ratio", ratios.loc[first])

# %% tags=["lesson", "hide-input"]
if "Any fracture" in fits:
    report.result(
        "gap_cox", cox.params_["score"] - fits["Any fracture"].summary.coef["score"]
    )

# %% [markdown]
# ## Are the hazards proportional?
#
# The model assumes that each ratio stays the same over the years. A test on its *Schoenfeld
# residuals* looks for a drift with time. A small p-value suggests one, though among many tests
# about one in twenty falls below 0.05 by chance.

# %% tags=["hide-input"]
checks = pd.DataFrame({name: fit.proportional for name, fit in fits.items()})
report.table(
    "proportional_hazards",
    checks.rename(dubbo.label).rename_axis("predictor"),
    "P-values for a drift with time",
)
if checks.min(axis=None) < 0.05 / checks.size:
    report.caution(
        "A hazard ratio drifts with time, so it is an average over the follow-up."
    )

# %% [markdown]
# ## Judged on other people
#
# A model with one more predictor always fits its own data better. So each risk below comes from
# [cross-validation](../../book/glossary.md#cross-validation): a model fitted without that person.

# %% [markdown] tags=["lesson"]
# `KFold` deals the people into folds. We fit on all but one, and predict for that one.

# %% tags=["lesson"]
from sklearn.model_selection import KFold

some = rows.head(5000)


def held_out(formula):
    risks = []
    for fit_on, test_on in KFold(3, shuffle=True, random_state=seed).split(some):
        model = CoxPHFitter().fit(
            some.iloc[fit_on], "time_any", "fractured", formula=formula
        )
        free = model.predict_survival_function(some.iloc[test_on], times=[horizon])
        risks.append(1 - free.iloc[0])
    return pd.concat(risks).loc[some.index]


by_hand = pd.DataFrame(
    {"Without score": held_out(clinical), "With score": held_out(genetic)}
)
by_hand.head()

# %% [markdown] tags=["lesson"]
# The [concordance](../../book/glossary.md#concordance) says how well each column ranks the people. lifelines expects a score that
# is higher for those who last *longer*, so the risk needs a minus sign.

# %% tags=["lesson"]
from lifelines.utils import concordance_index

by_hand.apply(lambda risk: concordance_index(some.time_any, -risk, some.fractured))

# %% [markdown]
# The table does so for every site, fills gaps within each fold, and adds intervals. It judges at the
# horizon, so its AUC is not quite the concordance. People who
# were censored before the horizon have no known outcome. Each counts as a fracture in part, by
# the chance that others with the same risks had of one in the years that remained.

# %% tags=["hide-input"]
plan = {"years": horizon, "folds": folds, "seed": seed}
judged = fractures.for_each(
    {name: tables[name] for name in fits},
    lambda name, table: fractures.judge(fitter, table, models, name, **plan),
    report.caution,
)
first = next(iter(judged))
summary = pd.concat(
    {name: result.summary for name, result in judged.items()}, names=["outcome"]
)
shown = summary.query("measure != 'brier'")
report.table(
    "performance", shown, f"Performance at {horizon:g} years", across="measure"
)
report.result("auc_cox", summary.loc[first, fullest, "auc"])

# %% tags=["lesson", "hide-input"]
if "Any fracture" in judged:
    theirs = judged["Any fracture"].risks["With score"][: len(some)]
    report.result("near_held_out", (by_hand["With score"] - theirs).abs().median())

# %% [markdown]
# The ROC curves show the order of the risks, and the calibration plot their size. Its "observed"
# risk is that of a world in which nobody dies, because that is what these models predict.

# %% tags=["hide-input"]
figure, (left, right) = figures.canvas(2)
figures.roc(judged[first], left)
figures.calibration(judged[first], groups=5, ax=right)
report.figure(
    "roc_and_calibration",
    figure,
    f"{first} within {horizon:g} years, on held-out people.",
    "ROC curves, and observed against predicted risk as a curve and in five groups, for each model.",
)

# %% [markdown]
# The models with and without a score are judged on the same people, so their difference is known far more precisely than
# either AUC. A lower [Brier score](../../book/glossary.md#Brier%20score) is better. These differences say *how much* the score
# adds. To ask *whether* it adds anything, use its hazard ratio: that is the same question, and a
# test of the gain in AUC is a much weaker way to ask it.

# %% tags=["hide-input"]
if "score" in people:
    gains = pd.concat(
        {name: r.contrasts.droplevel([0, 1]) for name, r in judged.items()},
        names=["outcome"],
    )
    report.table(
        "gains", gains, "With the score, minus without it", across="measure"
    )
    report.result("auc_gain", gains.loc[first, "auc"])

# %% [markdown]
# ## Reclassification
#
# Sort people into categories of risk, first without the score (rows) and then with it (columns).
# A move up is right for someone who fractures, and a move down for someone who does not. The *net
# reclassification index* (NRI) adds the net share of right moves in the two groups. Its
# category-free form counts every change in risk, however small. We show it because papers report it,
# but do not trust it: a model can raise it by getting its risks wrong. A measure
# that cannot be fooled in that way, such as the Brier score, is called *proper*.

# %% tags=["hide-input"]
if "score" in people:
    moves = {
        name: reclassification(r.outcome, *r.risks.values(), cut_points)
        for name, r in judged.items()
    }
    report.table(
        "reclassification",
        moves[first].table.round(),
        f"{first}: people, with the censored shared out",
    )
    indices = pd.concat(
        {name: moved.summary for name, moved in moves.items()}, names=["outcome"]
    )
    report.table(
        "nri_parts", moves[first].summary, f"{first}: net reclassification"
    )
    report.result("nri", indices.loc[first, "nri"])
    shown = indices.query("measure in ['nri', 'nri_category_free']")
    report.table(
        "nri", shown, "Net reclassification at each site", across="measure"
    )
else:
    report.say(
        "Without a score there is only one model, so nobody is reclassified."
    )

# %% [markdown] tags=["lesson"]
# ## If the score acts only through BMD
#
# The variants were chosen for their link to BMD. If that is all they do, they have nothing to add
# once BMD has been measured. A simulation lets us try it: the same people, with the same luck, and
# no direct effect. It also gives us the true risks, whose AUC no model can expect to beat.

# %% tags=["lesson"]
plain = dubbo.simulated(synthetic._replace(direct_effect=0)).frame
site = fractures.site_of(first)
table = fractures.survival_table(plain, site, models[fullest])
rows = {
    "Hazard ratio per SD": fit_hazards(fitter, table, first.lower()).ratios.loc[
        "score"
    ],
    "Gain in AUC": fractures.judge(
        fitter, table, models, first, **plan
    ).contrasts.iloc[0],
}

# %% tags=["lesson", "hide-input"]
report.table(
    "no_direct_effect",
    pd.DataFrame(rows).T,
    f"{first}: the score, with no direct effect",
)
truth = dubbo.true_risk(cohort.truth, site, horizon, death_competes=False)
best = evaluate(
    judged[first].outcome,
    {"truth": truth},
).summary.loc["truth"]
report.say(
    f"In the main cohort, the true risks have an AUC of {best.estimate['auc']:.3f}."
)

# %% [markdown] tags=["lesson"]
# ## Could a study of this size show it?
#
# We know that the synthetic score has an effect, because we gave it one. So we can repeat the whole
# study on new cohorts of Dubbo's size, and count how often each 95% interval lies clear of zero.
# That share is the study's *power*.

# %% tags=["lesson", "hide-input"]
design = site, models, horizon, folds, cut_points
chances = power.over_studies(power.score_gains, synthetic, studies, *design)
report.table("power", chances, f"What the score adds, over {studies} new cohorts")
ratio, auc, brier, nri = chances[power.SHOWS]
report.say(
    f"The hazard ratio stands out in {ratio:.0%} of studies, and the gain in AUC in {auc:.0%}."
)

# %% tags=["lesson", "hide-input"]
report.result("power_hazard_ratio", ratio)
report.result("power_auc", auc)
log_ratio = np.log(ratios.loc[first].drop("p"))
report.claim("score_raises_fracture", log_ratio, truth=direct_effect, power=ratio)
report.claim("score_improves_auc", gains.loc[first, "auc"], power=auc)
report.claim("score_improves_calibration", gains.loc[first, "brier"], power=brier)
report.claim(
    "score_improves_reclassification", indices.loc[first, "nri"], power=nri
)
report.claim("true_risks_calibrated", best.loc["observed_expected"], truth=1)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
if "score" in people:
    each_sd, gain = ratios.loc[first], gains.loc[first, "auc"]
    link = (
        "goes with more fractures"
        if each_sd.low > 1
        else "goes with fewer fractures"
        if each_sd.high < 1
        else "has no clear link to fracture"
    )
    clear = (
        "clear of zero"
        if gain.low > 0 or gain.high < 0
        else "which could be chance"
    )
    report.say(
        f"{first}: a higher score {link}, with a hazard ratio of {each_sd.estimate:.2f} for each SD. It changes the AUC by {gain.estimate:+.3f}, {clear}."
    )
else:
    report.say(
        f"{first}: the model has an AUC of {summary.estimate[first, fullest, 'auc']:.2f}. There is no score to add."
    )

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic people, whatever the score adds beyond BMD comes from `direct_effect`. The run shows
# how far a given hazard ratio moves each measure, but not what the score added in Dubbo. Where the
# power is low, an interval that includes zero is no evidence against the score. And a small study
# that does show a gain has probably overstated it.

# %% [markdown]
# The intervals treat the held-out risks as fixed, and leave out chance in the fits.
#
# Each model is saved without any patient's data, for another site to validate.

# %% tags=["hide-input"]
for name, fit in fits.items():
    site = fractures.site_of(name)
    report.model(
        f"cox_{site}",
        saving.hazard_model(cohort, {"Everyone": fit}, site, "cox"),
        cohort.schema,
    )
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `cut_points` to `[0.05, 0.1, 0.15, 0.2, 0.3]`, and then to `[0.2]`.
# The risks stay the same. Does the NRI?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
outcome, (without, with_score) = judged[first].outcome, judged[first].risks.values()
choices = {"Five cut points": [0.05, 0.1, 0.15, 0.2, 0.3], "One cut point": [0.2]}
rows = {
    k: reclassification(outcome, without, with_score, v).summary.loc["nri"]
    for k, v in choices.items()
}
report.table(
    "solution_cut_points", pd.DataFrame(rows).T, "The NRI of the same two models"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# More boundaries give more chances to cross one. An NRI means something only if its categories
# lead to different care, and were chosen before the results were seen.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Call lifelines yourself, on the cohort with no direct effect. Fit the score
# with sex and age alone. What hazard ratio would you expect, if each SD of the score lowers BMD by
# 0.1 SD, and each SD of BMD multiplies the hazard by 1.6?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
table = fractures.survival_table(plain, "any", ["sex", "age", "score"])
cox = CoxPHFitter().fit(table.assign(event=table.event == 1), "time", "event")
low, high = np.exp(cox.confidence_intervals_.loc["score"])
found = f"{cox.hazard_ratios_['score']:.2f} ({low:.2f} to {high:.2f})"
report.say(f"Expected {1.6**0.1:.2f}; found {found}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A score that acts only through BMD has a ratio close to 1. In a cohort of this size its interval
# is wider than the effect, so the estimate can miss by as much again.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The score predicts fracture independently of BMD (p < 0.001), so it should
# be added to risk calculators."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A small p-value says that such data would be rare if there were no effect. It does not say that the effect is large. At a ratio of, say, 1.16
# per SD, two people in three have their hazard changed by 16% or less, which seldom carries them
# across a threshold for treatment. Ask for the gain in net benefit on new people, and set it
# against the cost of the test.
