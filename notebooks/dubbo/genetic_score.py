# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A genetic score for bone
#
# Bone density runs in families, yet no common gene variant moves it by much. Can dozens of small
# effects, added up, tell us something about one person's bones?
#
# Thao Ho-Le's doctoral thesis ([Ho-Le](../../book/references.bib#dubbo_thesis))
# asked this of the Dubbo Osteoporosis Epidemiology Study, which has
# followed people aged 60 and over in one Australian town since 1989. It combined 68 variants into
# a [polygenic score](../../book/glossary.md#polygenic%20score). It reported that a higher score goes with lower [BMD](../../book/glossary.md#BMD), but
# explains under 2% of its variance.
#
# We have only the thesis's first two chapters. They state its methods and conclusions, but give
# no tables of results and no list of variants. So the five chapters of this part rebuild the
# methods, and check directions more than sizes.
#
# **You will learn** how genotypes become a score, the mistakes that spoil one silently, and how to
# estimate its effect with a linear regression.

# %%
import numpy as np
import pandas as pd
import seaborn as sns
from statsmodels.regression.linear_model import OLS

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
)
from helpers.report import Report
from helpers.report.frames import write_csv
from helpers.studies import dubbo
from helpers.studies.dubbo import generator, regression
from helpers.wording import number

# %% tags=["parameters"]
# Seed of the synthetic cohort, and of any split into folds.
seed: Seed = 1
# People in the synthetic cohort. The default gives 2,188 women and 1,324 men.
n: Annotated[int, Between(600, 200_000)] = 3512
# What the regression of BMD adjusts for.
bmd_covariates: list[str] = ["sex", "age", "weight"]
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
report = Report("dubbo/genetic_score", globals())

# %% [markdown]
# ## The cohort

# %% [markdown] tags=["lesson"]
# The synthetic cohort is the same in all five chapters. Its variants are made up, and together
# they were given 1% of the variance in femoral neck BMD.

# %%
genes = dubbo.Genes(
    genotypes, weights, weight_columns, weights_for, keep_ambiguous, least_matched
)
cohort = dubbo.load(
    report.request,
    [*bmd_covariates, "bmd_neck", "bmd_spine", "score"],
    needs=[["bmd_neck"], ["t_score"], ["bmd_spine"]],
    genes=genes,
    simulate=dubbo.Settings(n, seed),
)
people = report.cohort(cohort)

# %% tags=["hide-input"]
sites = dubbo.usable(people, ["bmd_neck", "bmd_spine"])
covariates = [
    name
    for name in dubbo.usable(people, bmd_covariates)
    if name not in [*sites, "score"]
]
report.table(
    "cohort",
    regression.described(people, [*covariates, *sites]),
    "The cohort: mean (SD)",
)

# %% [markdown]
# ## One score by hand
#
# A *variant* is a place where people's DNA differs, and each spelling there is an *allele*. We
# carry two copies, so the *dosage* of an allele is 0, 1 or 2. A genome-wide association study
# gives each variant a *weight*: the change in BMD for each copy of its *effect allele*.
#
# The score is the sum of dosage times weight. We turn its sign, so that higher means less bone.
# That ranks people exactly as the thesis's count of weighted risk alleles does.

# %%
one = pd.DataFrame(
    {
        "effect_allele": ["A", "C", "G"],
        "weight": [-0.06, 0.04, -0.03],
        "genotype": ["AA", "CT", "TT"],
    },
    index=pd.Index(["first", "second", "third"], name="variant"),
)
one["dosage"] = [row.genotype.count(row.effect_allele) for row in one.itertuples()]
one

# %% [markdown]
# This made-up person's score is then:

# %%
-(one.dosage * one.weight).sum()

# %% [markdown]
# ## Counting the right allele
#
# A genotype file counts whichever allele the laboratory chose. If that is the other allele, the
# variant is *swapped*, and its dosage must be taken from 2. DNA also has two strands, on which A
# pairs with T and C with G. A variant read from the other strand is *flipped*. An A/T or C/G
# variant looks the same flipped as swapped, so it is left out unless we know the strand.
#
# A missing call is filled with the cohort's mean dosage, which is twice the allele's frequency.

# %% tags=["hide-input"]
if alignment := cohort.linked.get("alignment"):
    report.table(
        "alignment", alignment.summary, "What became of the score's variants"
    )
    write_csv(alignment.variants, report.path("tables/variants.csv"))
    gaps = alignment.dosages.isna().mean(axis=None)
    report.say(f"{gaps:.1%} of calls were missing, and were filled in.")
else:
    report.say("This run has no genotypes, so there are no alleles to align.")

# %% [markdown]
# ## The score's distribution
#
# Women and men have their own weights, as in the thesis. We give the score in standard deviations
# (SD) from the mean of the person's sex. A sum of many small parts tends to a bell shape. Beside
# it we draw BMD in each fifth of the score, as a difference from the mean of the same sex.

# %% tags=["hide-input"]
if "score" in people:
    gap = people[sites[0]] - people.groupby(dubbo.groups(people))[
        sites[0]
    ].transform("mean")
    fifths = regression.group_means(
        gap, np.ceil(5 * people.score.rank(pct=True)).astype(int)
    )
    figure, (left, right) = figures.canvas(2, height=3.2)
    sns.histplot(x=people.score, bins=30, ax=left).set(
        xlabel="Score (SD)", ylabel="People"
    )
    figures.forest(
        fifths,
        "score",
        f"{dubbo.in_unit(sites[0])},\nfrom the mean",
        reference=0,
        ax=right,
    )
    right.set(ylabel="Fifth of the score")
    right.locator_params(axis="x", nbins=4)
    report.figure(
        "score",
        figure,
        "The score, and bone density from its lowest fifth (1) to its highest (5).",
        "A histogram of the score, and mean bone density with intervals in five groups.",
    )

# %% [markdown]
# ## Regression of BMD on the score
#
# Age, sex and weight also shape bone. A linear regression estimates the score's effect with those
# held fixed. People without a scan are left out, and a gap in a covariate takes its median.

# %% [markdown] tags=["lesson"]
# In statsmodels, a regression is a formula: the outcome, a `~`, and the predictors. Each number is
# the change in BMD, in g/cm², for one more unit of that predictor.

# %% tags=["lesson"]
import statsmodels.formula.api as smf

formula = " + ".join(["bmd_neck ~ score", *covariates])
by_hand = smf.ols(formula, people).fit()
by_hand.params

# %% [markdown]
# The table gives the regression for each site that was scanned, with 95% intervals.

# %% tags=["hide-input"]
predictors, fits = covariates + dubbo.usable(people, ["score"]), {}
for site in sites:
    scanned = people[site].notna()
    x = regression.design(
        dubbo.numbers(people, predictors)[scanned], dubbo.label(site)
    )
    fits[dubbo.in_unit(site)] = OLS(people[site][scanned], x).fit()
    report.say(
        f"{dubbo.label(site)}: {scanned.sum():,} of {len(people):,} people have a value."
    )

# %% tags=["hide-input"]
effects = pd.concat(
    {site: regression.coefficients(fit) for site, fit in fits.items()},
    names=["site"],
)
shown = effects.drop("constant", level="predictor").rename(
    dubbo.per_unit, level="predictor"
)
report.table(
    "regression", shown, "Change in bone density for each predictor", across="site"
)

# %% tags=["lesson", "hide-input"]
report.result(
    "gap_score",
    by_hand.params["score"] - effects.estimate[dubbo.in_unit("bmd_neck"), "score"],
)

# %% [markdown]
# ## Variance explained
#
# An effect can be certain and still small. So we ask how much of the spread of BMD, among people
# of one sex, each predictor explains that the others do not.

# %% tags=["hide-input"]
shares = pd.concat(
    {site: regression.variance_explained(fit) for site, fit in fits.items()},
    names=["site"],
)
shown = shares.rename(dubbo.label, level="predictor")
report.table(
    "variance", shown, "Percent of the variance in bone density", across="site"
)

# %% tags=["hide-input"]
if "score" in people:
    main = dubbo.in_unit(sites[0]), "score"
    report.result("score_effect_on_bmd", effects.loc[main])
    report.result("score_variance_percent", shares.loc[main])
    report.private(
        "scores",
        people.filter(["id", "sex", "score"]).reset_index(drop=True),
        "The first scores",
        fold=True,
    )

# %% tags=["lesson", "hide-input"]
given = generator.true_effects(people)
report.claim("score_lowers_bmd", effects.loc[main], truth=given["bmd"])
report.claim("score_variance", shares.loc[main], truth=given["variance"])

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
if "score" in people:
    effect = effects.loc[main]
    way = (
        "goes with less bone"
        if effect.high < 0
        else "goes with more bone"
        if effect.low > 0
        else "shows no clear link to bone"
    )
    report.say(
        f"A higher score {way}. {dubbo.label(sites[0])} differs between people, and the score explains {shares.estimate[main]:.1f}% of that."
    )
else:
    report.say(
        "This run has no genetic score, so it shows only what the other predictors explain."
    )

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic people, the regression can only find what the generator put there. That tests the
# alignment and the arithmetic, and says nothing of Dubbo.

# %% [markdown]
# On real people, ancestry can move both the score and BMD. If you have measures of ancestry, add
# them to `bmd_covariates`.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `bmd_covariates` to `[sex]`. Does the score's effect change? Does
# its interval?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
sets = {"Sex only": ["sex"], "Sex, age and weight": ["sex", "age", "weight"]}
rows = {}
for name, kept in sets.items():
    fit = OLS(
        people.bmd_neck,
        regression.design(dubbo.numbers(people, [*kept, "score"]), "BMD"),
    ).fit()
    rows[name] = regression.coefficients(fit).loc["score"]
report.table(
    "solution_covariates", pd.DataFrame(rows).T, "The score's effect on neck BMD"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Alleles are dealt at conception, and here they affect neither age nor weight. So those are not
# confounders, and the estimate moves only by chance. Adjusting for them removes noise, which
# narrows the interval.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Skip the alignment: multiply the laboratory's dosages, in
# `cohort.linked["genotypes"]`, straight by the weights. How well does that agree with the score?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
dosages, table = cohort.linked["genotypes"].dosages, cohort.linked["weights"]
careless = (
    -dosages.fillna(dosages.mean()).to_numpy() @ table.weight_female.to_numpy()
)
women = (people.sex == "female").to_numpy()
agreement = np.corrcoef(careless[women], people.score[women])[0, 1]
report.say(
    f"In women, its correlation with the aligned score is {number(agreement)}."
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Each swapped variant now pulls the wrong way. No error appears, and the histogram is still a bell.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Up to 80% of the variance in BMD is inherited, so a genetic test could
# replace the scan."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The 80% is the effect of all genes together, most of them unknown. The thesis's 68 variants
# explain under 2%. Knowing a score that explains 2% narrows the SD of our guess at someone's BMD
# to $\sqrt{0.98}$, or 99%, of what it was. A scan measures the other 98% too.
