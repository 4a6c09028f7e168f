# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Would the score change who is treated?
#
# A better [AUC](../../book/glossary.md#AUC) helps nobody unless it changes decisions. [Net benefit](../../book/glossary.md#net%20benefit)
# counts the fractures that a model would flag for treatment, less a penalty for each needless
# treatment. The penalty follows from the *threshold*: the risk at which we would treat.
#
# The thesis compared four models. It reported that the score adds net benefit to the clinical
# factors at thresholds above 15%, but adds none once [BMD](../../book/glossary.md#BMD) is known. A paper of 2021 on the
# same cohort found a small gain even then: one needless treatment avoided for every 81 women, and
# for every 24 men, at a threshold of 20%.
#
# **You will learn** to work out net benefit when follow-up is incomplete, to read a decision curve,
# and what ignoring death does to it.

# %%
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.evaluation import evaluate
from helpers.parameters import (
    KEEPS_VERDICTS,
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
from helpers.studies import dubbo
from helpers.studies.dubbo import fractures, power, saving
from helpers.survival import FineGrayFitter
from helpers.survival.cox import fit_hazards
from helpers.wording import number, with_interval

# %% tags=["parameters"]
# Seed of the synthetic cohort, and of any split into folds.
seed: Seed = 1
# People in the synthetic cohort. The default gives 2,188 women and 1,324 men.
n: Annotated[int, Between(600, 200_000)] = 3512
# Assumed log hazard ratio of fracture per SD of the score, beyond its effect on BMD.
direct_effect: Annotated[float, Between(0, 1)] = 0.15
# Assumed strength of the interactions between risk factors for hip fracture.
interaction: Annotated[float, Between(0, 2)] = 0.25
# The fracture to predict.
site: Literal["any", "hip", "vertebral", "wrist"] = "any"
# The clinical factors of the Base model.
base_predictors: list[str] = ["age", "prior_fractures", "falls"]
# Years over which risk is predicted.
horizon: Annotated[float, Between(1, 20)] = 10
# Folds of cross-validation.
folds: Annotated[int, Between(2, 20)] = 5
# The risk at which we would treat, for the tables.
threshold: Annotated[float, Between(0.01, 0.5), KEEPS_VERDICTS] = 0.2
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
report = Report("dubbo/net_benefit", globals())

# %% [markdown]
# ## The models
#
# *Base* holds the clinical factors. Two models add BMD or the score to it, and *Full* adds both.
# Each is a [Cox model](../../book/glossary.md#Cox%20model), fitted here for women and for men. *Base + BMD* has the predictors of
# the Garvan calculator, whose name the thesis gives it, but not its coefficients.

# %% [markdown] tags=["lesson"]
# The synthetic fractures follow the Garvan equations, so Base + BMD has about the right form.

# %%
genes = dubbo.Genes(
    genotypes, weights, weight_columns, weights_for, keep_ambiguous, least_matched
)
synthetic = dubbo.Settings(n, seed, direct_effect, interaction)
wanted = [*base_predictors, "bmd_neck", "score"]
cohort = dubbo.load(
    report.request,
    wanted,
    needs=[dubbo.follow_up(site)],
    genes=genes,
    simulate=synthetic,
)
people = report.cohort(cohort)

# %% tags=["hide-input"]
models = fractures.four_models(people, base_predictors)
fullest = list(models)[-1]
listed = {
    model: ", ".join(map(dubbo.label, names)) for model, names in models.items()
}
report.table(
    "models",
    pd.Series(listed).rename_axis("model").to_frame("predictors"),
    "The models",
)

# %% tags=["hide-input"]
groups, cautions = fractures.enough(
    fractures.by_sex(people, site, models[fullest]), horizon
)
for caution in cautions:
    report.caution(caution)
report.table(
    "follow_up",
    fractures.counts(groups),
    f"{dubbo.SITES[site]}: how follow-up ended",
)

# %% [markdown] tags=["lesson"]
# ## One net benefit by hand
#
# Fit a Cox model to the women, and flag those whose risk reaches the threshold.

# %% tags=["lesson"]
women = people[people.sex == "female"]
women = women.assign(years=women[f"time_{site}"], broke=women[f"event_{site}"] == 1)
formula = " + ".join(models[fullest])
print(formula)
fit = CoxPHFitter().fit(women, "years", "broke", formula=formula)
risk = 1 - fit.predict_survival_function(women, times=[horizon]).iloc[0]
flagged = women[risk >= threshold]
len(flagged), len(women)

# %% [markdown] tags=["lesson"]
# How many of those flagged would fracture? Some were censored, so we cannot just count. The
# [Kaplan-Meier estimator](../../book/glossary.md#Kaplan-Meier%20estimator) gives the share, and the rest would be treated needlessly.

# %% tags=["lesson"]
from lifelines import KaplanMeierFitter

by_hand = 0
if len(flagged):
    free = KaplanMeierFitter().fit(flagged.years, flagged.broke).predict(horizon)
    each = (1 - free) - free * threshold / (1 - threshold)
    by_hand = each * len(flagged) / len(women)
by_hand

# %% [markdown] tags=["lesson"]
# That is the net benefit for each woman in the cohort. The curves below repeat it at every
# threshold. They also judge each woman by a model that never saw her, and allow for the oldest
# being censored first.

# %% [markdown]
# ## Decision curves
#
# Every risk comes from [cross-validation](../../book/glossary.md#cross-validation), so no model is judged on the people who shaped it.
# As in the thesis, death counts as [censoring](../../book/glossary.md#censoring). A model is worth using where its curve lies
# above both treating everyone and treating nobody.

# %% tags=["hide-input"]
plan = {"years": horizon, "folds": folds, "seed": seed}
cox = CoxPHFitter()
judged = fractures.for_each(
    groups,
    lambda name, table: fractures.judge(cox, table, models, name, **plan),
    report.caution,
)
groups = {name: groups[name] for name in judged}

# %% tags=["hide-input"]
figure, axes = figures.canvas(len(judged))
for ax, (name, result) in zip(np.atleast_1d(axes), judged.items(), strict=True):
    figures.decision_curve(result, ax)
    ax.set_title(name)
report.figure(
    "decision_curves",
    figure,
    f"{dubbo.SITES[site]} within {horizon:g} years, with death treated as censoring.",
    "Net benefit against the threshold for each model, beside treating all and treating none.",
)

# %% [markdown]
# ## The differences
#
# Overlapping bands settle nothing, because the curves share their people. We need the interval of
# each *difference*. A gain of 0.01 is worth one more fracture flagged in every hundred people, at no
# extra cost in needless treatment. These curves are jagged, so trust no single threshold too far.

# %% tags=["hide-input"]
pairs = fractures.PAIRS
gains = fractures.benefit_gains(judged, pairs, [threshold]).droplevel("threshold")
report.table(
    "gains", gains, f"Gain in net benefit at {threshold:.0%}", across="group"
)
for (group, comparison), row in gains.iterrows():
    report.result(fractures.result_name(group, comparison), row)
for group, comparison in gains.query("estimate < 0 < high").index:
    report.say(
        f"{group}, {comparison}: this is below zero, but its interval allows a gain. That is no evidence of harm."
    )

# %% tags=["lesson", "hide-input"]
if "Women" in judged:
    ours = judged["Women"].benefit_difference(fullest, "Treat none", threshold)
    report.result("near_net_benefit", ours.estimate.iloc[0] - by_hand)

# %% tags=["hide-input"]
if "score" in people:
    curves = fractures.benefit_gains(judged, pairs[2:], np.arange(2, 41) / 100)
    figure, axes = figures.canvas(len(judged), height=3.4, sharey=True)
    for ax, name in zip(np.atleast_1d(axes), judged, strict=True):
        labels = "Threshold risk", "Gain in net benefit"
        figures.bands(
            curves.loc[name],
            "threshold",
            "estimate",
            *labels,
            hue="comparison",
            ax=ax,
        )
        ax.set_title(name)
        ax.axhline(0, color="black", linewidth=0.8)
        figures.percent(ax.xaxis)
    report.figure(
        "score_gains",
        figure,
        "What the score adds. Each 95% interval holds for one threshold, not for the whole curve.",
        "The gain in net benefit from the score against the threshold, with bands.",
    )

# %% [markdown] tags=["lesson"]
# ## With no direct effect
#
# The synthetic score was given an effect on fracture beyond BMD. The thesis's finding of no gain
# once BMD is known is what we would expect without one. So we rerun the same people with it switched off.

# %% tags=["lesson", "hide-input"]
plain = dubbo.simulated(synthetic._replace(direct_effect=0)).frame
tables = fractures.by_sex(plain, site, models[fullest])
rerun = {
    name: fractures.judge(cox, tables[name], models, name, **plan)
    for name in groups
}
shown = fractures.benefit_gains(rerun, pairs[2:], [threshold]).droplevel(
    "threshold"
)
report.table(
    "no_direct_effect",
    shown,
    f"Gain at {threshold:.0%}, with no direct effect",
    across="group",
)

# %% [markdown] tags=["lesson"]
# ## Could a study of this size show it?
#
# The two tables are hard to tell apart. So we repeat the study on new cohorts of Dubbo's size, with
# the direct effect switched on, and count how often each interval lies clear of zero.

# %% tags=["lesson", "hide-input"]
at = [
    paper("dubbo", "papers.decision_curve_2021.against_garvan.threshold_percent")
    / 100
]
design = site, models, horizon, folds, at[0]
chances = power.over_studies(power.benefit_gains, synthetic, studies, *design)
report.table(
    "power",
    chances,
    f"Gain in net benefit at {at[0]:.0%}, over {studies} new cohorts",
)

# %% tags=["lesson", "hide-input"]
claimed = {"benefit_over_base": pairs[2], "no_benefit_over_bmd": pairs[3]}
for name in judged:
    for claim, pair in claimed.items():
        gain, shows = (
            judged[name].benefit_difference(*pair, at),
            chances[power.SHOWS][name],
        )
        report.claim(
            f"{claim}_{name.lower()}",
            gain.iloc[0],
            power=shows[" over ".join(pair)],
        )
most = chances[power.SHOWS].xs(" over ".join(pairs[3]), level="comparison").max()
report.result("power_net_benefit", most)
report.say(
    f"Once BMD is known, at most {most:.0%} of studies show a gain from the score, in either sex. "
    "The rest would report that it adds nothing."
)

# %% [markdown]
# ## When death competes
#
# This section goes beyond the thesis. Treating death as censoring gives the risk in a world where
# nobody dies. But someone who dies first has no fracture to prevent, so their treatment was
# needless. We judge the same Cox risks again with death as a [competing risk](../../book/glossary.md#competing%20risk), and beside
# them a [Fine-Gray model](../../book/glossary.md#Fine-Gray%20model), which allows for death in the fitting too.

# %%
competing = {}
for name, table in groups.items():
    fine_gray = fractures.judge(FineGrayFitter(), table, models, name, **plan)
    competing[name, "Cox, death censored"] = judged[name]
    competing[name, "Cox, death competes"] = evaluate(
        fine_gray.outcome, judged[name].risks
    )
    competing[name, "Fine-Gray, death competes"] = fine_gray

# %% tags=["hide-input"]
report.table(
    "competing",
    fractures.side_by_side(competing, fullest, threshold),
    f"The {fullest} model, with net benefit at {threshold:.0%}",
    across="measure",
)

# %% tags=["hide-input"]
fine_grays = {name: competing[name, "Fine-Gray, death competes"] for name in groups}
shown = fractures.benefit_gains(fine_grays, pairs, [threshold]).droplevel(
    "threshold"
)
report.table(
    "gains_competing",
    shown,
    f"Gain at {threshold:.0%} when death competes",
    across="group",
)

# %% [markdown]
# With death competing, observed / expected falls for the Cox model, which counts fractures that
# people would not live to have. The Fine-Gray model does not make that mistake. Among so many
# intervals, one can miss zero by chance alone.

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
for (group, comparison), row in gains.iterrows():
    if comparison == " over ".join(pairs[3]):
        shows = (
            "a clear gain"
            if row.low > 0
            else "a clear loss"
            if row.high < 0
            else "no clear gain"
        )
        report.say(
            f"{group}: once BMD is known, the score brings {shows} at {threshold:.0%}. In fractures flagged for each 1,000 people, it is {with_interval(*1000 * row[['estimate', 'low', 'high']])}."
        )
if "Full" not in models:
    report.say("That needs both BMD and a score, and this run lacks one of them.")

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic people, the score's gain rests on an assumed effect. The widths of the intervals show
# how small a gain a cohort of this size can detect. A true gain can be smaller than that, so the
# thesis's "no gain" and the later paper's small gain need not conflict.

# %% [markdown]
# Net benefit here leaves out the cost of the scan and of the genetic test, which would count
# against them.
#
# The fullest model is saved in both forms, without any patient's data.

# %% tags=["hide-input"]
for kind, fitter in {"cox": cox, "fine_gray": FineGrayFitter()}.items():
    fits = {
        name: fit_hazards(fitter, table, name.lower())
        for name, table in groups.items()
    }
    report.model(
        f"{kind}_{site}",
        saving.hazard_model(cohort, fits, site, kind),
        cohort.schema,
    )
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `threshold` to 0.03. Does any model do much better than treating
# everyone? Why?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
against_all = [(model, "Treat all") for model in models]
shown = fractures.benefit_gains(judged, against_all, [0.03]).droplevel("threshold")
report.table(
    "solution_threshold",
    shown,
    "Gain over treating everyone, at 3%",
    across="group",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A model can only gain by sparing people whose risk is below the threshold. At 3%, each needless
# treatment avoided is worth just 3/97 of a fracture, so there is little to win.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Turn the 2021 paper's "one treatment avoided for every 81 women" into a gain
# in net benefit. Compare it with the width of our interval for Full minus Base + BMD.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
theirs = paper(
    "dubbo",
    "papers.decision_curve_2021.against_garvan.people_per_treatment_avoided",
)
gain = (at[0] / (1 - at[0])) / theirs["women"]
first_group = next(iter(judged.values()))
ours = first_group.benefit_difference("Full", "Base + BMD", at).iloc[0]
reach = number(ours.high - ours.estimate)
report.say(f"Their gain is {number(gain)}. Our interval is {reach} either side.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A needless treatment costs the odds of the threshold, so avoiding one in 81 women gains those odds
# over 81. If our interval reaches further than that, a cohort like this cannot tell such a gain from none.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The Full model had the highest curve, so every patient should be genotyped."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Of four noisy curves, one must be highest. Ask whether its lead has an interval that excludes zero,
# at a threshold that doctors use, on people who did not shape it. Then ask whether the lead pays for
# the test: a gain of 0.003 means about 330 tests for each extra fracture flagged.
