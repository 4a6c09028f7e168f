# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Who loses bone fastest?
#
# One scan shows how much bone a person has. Several scans show how fast it is going. Do the genes
# that set the level also set the pace?
#
# The thesis drew a line through each person's femoral neck scans, and regressed its slope on the
# genetic score. It checked the result with a mixed model. It reported that people with a high
# score lose more bone.
#
# **You will learn** to turn repeated scans into a rate of loss with pandas, and to fit a mixed
# model with statsmodels.

# %%
import numpy as np
import pandas as pd
import seaborn as sns
from statsmodels.regression.linear_model import OLS
from statsmodels.regression.mixed_linear_model import MixedLM

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.bone.serial import annual_change, fit_mixed
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
)
from helpers.report import Report
from helpers.studies import dubbo
from helpers.studies.dubbo import regression
from helpers.wording import number

# %% tags=["parameters"]
# Seed of the synthetic cohort, and of any split into folds.
seed: Seed = 1
# People in the synthetic cohort. The default gives 2,188 women and 1,324 men.
n: Annotated[int, Between(600, 200_000)] = 3512
# Assumed extra loss of BMD, in percent a year for each SD of the score.
loss_effect: Annotated[float, Between(0, 1)] = 0.1
# The fewest scans from which a person's own line is drawn.
least_scans: Annotated[int, Between(2, 6)] = 2
# What the regression of bone loss adjusts for.
loss_covariates: list[str] = ["sex", "age", "baseline_bmd", "weight", "bmi"]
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
# Your repeated scans, one row for each. Empty means that `data` is such a table.
scans: Location = ""
# Your names and units for the columns of the scans.
scan_columns: Columns = {}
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
report = Report("dubbo/bone_loss", globals())

# %% [markdown]
# ## The scans

# %% [markdown] tags=["lesson"]
# Synthetic people are invited back every two and a half years. Some miss a visit, and some die.
# Their mean rates of loss are those that Dubbo reported in 1994, and every scan has an error.

# %%
asked = [name for name in loss_covariates if name != "baseline_bmd"] + ["score"]
genes = dubbo.Genes(
    genotypes, weights, weight_columns, weights_for, keep_ambiguous, least_matched
)
cohort = dubbo.load(
    report.request,
    asked,
    genes=genes,
    scans=dubbo.Scans(scans, scan_columns),
    simulate=dubbo.Settings(n, seed, loss_effect=loss_effect),
)
people, visits = report.cohort(cohort), cohort.linked["scans"]

# %% tags=["hide-input"]
counts = visits.groupby("id").size().value_counts().sort_index()
report.table(
    "scans",
    counts.rename_axis("scans").to_frame("people"),
    "How often people were scanned",
)

# %% [markdown]
# ## One line by hand
#
# Fit a straight line to one person's [BMD](../../book/glossary.md#BMD). Its slope, as a share of its height at the first
# scan, is the *annual percent change*. A negative change is a loss.

# %%
slope, start = np.polyfit([0, 2.5, 5, 7.5], [0.800, 0.770, 0.772, 0.741], deg=1)
100 * slope / start

# %% [markdown]
# This made-up woman loses a little under 1% a year.

# %% [markdown] tags=["lesson"]
# The scans come as one row a visit. `groupby` gives each person their own line.

# %% tags=["lesson"]
visits.head()


# %% tags=["lesson"]
def percent_a_year(own):
    slope, start = np.polyfit(own.years, own.bmd, deg=1)
    return 100 * slope / start


twice = visits[visits.groupby("id").bmd.transform("size") >= least_scans]
by_hand = (
    twice[twice.id.isin(twice.id.head(1000))]
    .groupby("id")[["years", "bmd"]]
    .apply(percent_a_year)
)
by_hand.head()

# %% [markdown]
# ## A line for everyone
#
# `annual_change` does the same for everyone at once. A scanner's error is as large as a year or two of
# loss, so a line through two close scans is mostly noise. The right-hand panel sets each person's
# change against the time that their scans span.

# %%
lines = annual_change(visits, least_scans)
x = regression.loss_design(people, lines, [*loss_covariates, "score"])

# %% tags=["hide-input"]
report.say(
    f"{len(lines):,} of {len(people):,} people have {least_scans} or more scans."
)

# %% tags=["lesson", "hide-input"]
report.result("gap_change", (by_hand - lines.change).abs().max())

# %% tags=["hide-input"]
figure, (left, right) = figures.canvas(2, height=3.2)
sns.histplot(x=lines.change, bins=40, ax=left).set(
    xlabel="Change (% a year)", ylabel="People"
)
sns.scatterplot(lines, x="span", y="change", s=8, alpha=0.4, linewidth=0, ax=right)
right.set(xlabel="Years from first to last scan", ylabel="Change (% a year)")
report.figure(
    "change",
    figure,
    "Annual change in BMD, and how its spread depends on the length of follow-up.",
    "A histogram of annual change, and a scatter of change against years of follow-up.",
)

# %% tags=["hide-input"]
groups = dubbo.groups(people).set_axis(people.id)[lines.index]
report.table(
    "mean_change",
    regression.group_means(lines.change, groups),
    "Mean change, % a year",
)

# %% tags=["hide-input"]
report.result("sd_of_change", lines.change.std())
report.result(
    "mean_change", regression.group_means(lines.change, 0 * lines.scans).iloc[0]
)

# %% tags=["lesson", "hide-input"]
losses = regression.group_means(-lines.change, groups, alpha=0.05 / 2)
true_change = cohort.truth.change.set_axis(people.id)[lines.index]
for name, true_loss in (-true_change).groupby(groups).mean().items():
    report.claim(f"loss_{name.lower()}", losses.loc[name], truth=true_loss)

# %% [markdown]
# ## Regression of the change on the score
#
# Each person's change is now the outcome of a linear regression. Some changes are far noisier than
# others, so we ask for standard errors that allow for that, of the kind called `HC3`. A gap in a covariate takes its
# median.

# %%
two_steps = regression.coefficients(OLS(lines.change, x).fit(cov_type="HC3"))

# %% tags=["hide-input"]
report.table(
    "regression",
    regression.readable(two_steps),
    "Effect on the change, in % a year",
)

# %% [markdown]
# ## The mixed model
#
# That regression trusts a line through two scans as much as a line through six. A *mixed model*
# takes all the scans at once. It gives each person a level and a slope of their own, drawn from a
# shared distribution, and so learns most from those who were measured best.
#
# We model 100 times the logarithm of BMD. Its slope is the percent change of the BMD at each moment,
# so a long loss looks a little steeper than it does as a share of the first scan. The product of
# `years` with a predictor is that predictor's effect on the slope. The first scan is now one of the
# outcomes, so it is no longer a covariate. `groups` says whose scans belong together, and
# `re_formula` gives each person a slope of their own.

# %%
long = regression.with_scans(visits, x)
long["level"] = 100 * np.log(long.bmd)
terms = long.columns.drop(["id", "years", "bmd", "level"])
formula = " + ".join(["level ~ years", *(f"years * {term}" for term in terms)])
model = MixedLM.from_formula(formula, long, groups="id", re_formula="~years")
mixed = fit_mixed(model)  # calls model.fit(), and checks that it converged

# %% tags=["hide-input"]
slopes = regression.slopes(mixed.effects, x)
report.table(
    "mixed_model",
    regression.readable(slopes),
    "The mixed model's slopes, in % a year",
)
report.result("mixed_mean_change", slopes.loc["constant"])
report.say(
    f"People's true slopes vary with an SD of {np.sqrt(mixed.random.iloc[1, 1]):.2f}% a year. "
    f"One scan strays from its person's line with an SD of {mixed.residual_sd:.1f}%."
)

# %% [markdown]
# ## The two methods side by side

# %% [markdown] tags=["lesson"]
# In a simulation we can also switch the effect off, and check that the regression finds only noise.

# %%
methods = {"A line each, then regression": two_steps, "Mixed model": slopes}

# %% tags=["lesson"]
plain = annual_change(dubbo.generate(n, seed, loss_effect=0).scans, least_scans)
fit = OLS(plain.change, x).fit(cov_type="HC3")
methods["Regression, with the effect set to zero"] = regression.coefficients(fit)

# %% tags=["hide-input"]
if "score" in x:
    rows = {name: effects.loc["score"] for name, effects in methods.items()}
    report.table(
        "methods",
        pd.DataFrame(rows).T,
        "Change in BMD per SD of the score, in % a year",
    )
    report.result("score_effect_on_change", two_steps.loc["score"])
    report.claim("score_speeds_loss", two_steps.loc["score"], truth=-loss_effect)
else:
    report.say("Without a score, there is no effect of it to compare.")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
if "score" in x:
    effect = slopes.loc["score"]
    pace = (
        "lose bone faster"
        if effect.high < 0
        else "lose bone more slowly"
        if effect.low > 0
        else "show no clear difference"
    )
    report.say(
        f"People with a higher score {pace}: each SD changes the rate by {number(effect.estimate)}% a year, beside a usual {number(slopes.estimate['constant'])}%."
    )
else:
    report.say(
        f"The usual change is {number(slopes.estimate['constant'])}% a year."
    )

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic people, the score's effect is `loss_effect`, which we assumed. The run shows whether
# each method can find an effect of that size.

# %% [markdown]
# Both methods assume a straight line, and that those who stop coming were not losing bone any
# faster than their scans suggest. A change of scanner, or the start of treatment, would break the
# first of those. Even a sound method misses the truth with one 95% interval in twenty.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `least_scans` to 4. What happens to the spread of the changes, and who
# is left?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
age, rows = people.set_index("id").age, {}
for least in (2, 4):
    kept = annual_change(visits, least)
    rows[f"{least} or more scans"] = [
        len(kept),
        kept.change.std(),
        age[kept.index].mean(),
    ]
table = pd.DataFrame(rows, ["people", "sd_of_change", "mean_age"]).T
report.table("solution_least_scans", table, "Asking for more scans")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The lines get steadier, but they describe survivors: people who were younger at the start.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Generate 50,000 people. Among those with exactly two scans, correlate the
# first scan with the measured change. Then do the same with their true change, in `truth`.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
many = dubbo.generate(50_000, seed)
pairs = annual_change(many.scans).query("scans == 2")
true_change = many.truth.change.set_axis(many.people.id)[pairs.index]
measured, true = (
    pairs.baseline_bmd.corr(change) for change in (pairs.change, true_change)
)
report.say(
    f"They correlate at {number(measured)} as measured, and {number(true)} truly."
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A first scan that reads too high by chance also makes the line fall too steeply. This *regression
# to the mean* pulls the measured correlation downwards. The pull is slight, because a scan's error
# is small beside the differences between people. It biases the coefficient of
# the first scan in our regression, and the mixed model avoids it.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Her BMD fell by 2% in one year, twice the usual rate. She is losing bone fast."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# If each scan has an error of 2%, the difference between two has an error of $2\sqrt{2}$, or 2.8%.
# A change must pass about twice that, 5.5%, before it stands out from the noise. One year is too
# short to tell.
