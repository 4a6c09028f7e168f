# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From voxels to features
#
# Two vertebrae can have the same mean density and yet look different: one finely grained, the
# other coarse. [Radiomics](../../book/glossary.md#radiomics) turns such impressions into numbers, called *features*.
#
# The paper took 107 features from each of L1 to L5, and their mean over the unfractured levels:
# 642 values a woman. It found that 90 of them differed between the women who later fractured and
# those who did not. This chapter computes the same features, shows what one of them measures, and
# asks what 642 tests can prove. It also runs on [your own scans](../../docs/ct-scans.md).
#
# **You will learn** to extract features with pyradiomics, what a texture feature measures, and how
# to allow for hundreds of tests.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers import imaging, tables
from helpers.figures import scans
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
from helpers.studies import radiomics
from helpers.studies.radiomics import (
    arithmetic,
    batches,
    generator,
    phantom,
    schema,
    segmenting,
    showing,
    univariate,
)
from helpers.studies.radiomics.scans import of_spines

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
# Synthetic women whose features are also taken from their true masks.
icc_women: Annotated[int, Between(3, 2000)] = 30
# Features listed in Table S2.
shown: Annotated[int, Between(1, 107), KEEPS_VERDICTS] = 12

# %%
report = Report("radiomics/features", globals())

# %% [markdown]
# ## The women

# %% [markdown] tags=["lesson"]
# The synthetic women's clinical data are drawn from the paper's Table 1. One column needs care.
# FRAX is a calculator of ten-year fracture risk whose formula is not public. Your table can hold
# its real output, but the synthetic column is only a *stand-in* with the same mean and spread.

# %%
synthetic = radiomics.Settings(n, seed, effect, training_scans, training_steps)
cohort = radiomics.load(report.request, labels, schema.PATIENTS, simulate=synthetic)
women = report.cohort(cohort)

# %% tags=["hide-input"]
if (
    "fracture" in women
    and women.fracture.value_counts().reindex([0, 1]).fillna(0).min() >= 3
):
    groups = {
        "No fracture": women[women.fracture == 0],
        "Fracture": women[women.fracture == 1],
    }
    table_1 = tables.compare_groups(groups, schema.labels(cohort.schema), mean=True)
    report.table(
        "table_1",
        table_1,
        "Table 1. Mean (SD) with a rank test, or count (%) with chi-squared",
    )

# %% [markdown] tags=["lesson"]
# Parts of the published table can be checked without any data. A mean, an SD and a count for each
# group are all that a t-test needs. Student's form assumes equal spreads, and Welch's does not. The
# paper names Student's, but its p-value for age is Welch's. For the T-score we count only the women
# who had a bone scan. Neither test gives its printed p-value, though a rank test might.

# %% tags=["lesson", "hide-input"]
checked = {"age_years": "age_p", "t_score_total_hip": "hip_p"}
again = pd.DataFrame(
    {
        "published_p": [
            arithmetic.paper(f"table_1.continuous.{name}.p") for name in checked
        ],
        "Student's": [
            arithmetic.table_1_p(name, welch=False).estimate for name in checked
        ],
        "Welch's": [arithmetic.table_1_p(name).estimate for name in checked],
    },
    pd.Index(
        [schema.PATIENTS.labels[name] for name in checked], name="characteristic"
    ),
)
report.table(
    "published_tests",
    again,
    "Two p-values of the paper's Table 1, from its own summaries",
)
for name, claim in checked.items():
    report.claim(claim, arithmetic.table_1_p(name))
sites = [
    f"cohort_in_text.rows.osteoporosis_{s}.n"
    for s in ("spine_only", "hip_only", "both_sites")
]
report.claim("osteoporosis", sum(map(arithmetic.paper, sites)))
means = univariate.simultaneous_means(
    groups["Fracture"][[*checked, "frax_major_percent"]]
)
for name, mean in means.iterrows():
    report.claim(name, mean, truth=cohort.truth.expected_with_fracture(name))

# %% [markdown]
# ## What a texture feature measures
#
# Take two tiny images, each half dark (0) and half bright (1). Their means and SDs are equal. Now
# count how often each value has each value as its right-hand neighbour. That table is the
# *grey-level co-occurrence matrix*, or GLCM.

# %%
tiny = {
    "Coarse": np.array([[0, 0, 1, 1]] * 4),
    "Fine": np.array([[0, 1, 0, 1], [1, 0, 1, 0]] * 2),
}
pairs = {
    name: pd.Series(2 * x[:, :-1].ravel() + x[:, 1:].ravel())
    for name, x in tiny.items()
}
counts = pd.DataFrame(
    {name: p.value_counts() for name, p in pairs.items()}, range(4)
).fillna(0)

# %% tags=["hide-input"]
counts.index = pd.Index(
    ["dark, dark", "dark, bright", "bright, dark", "bright, bright"], name="pair"
)
report.table("pairs", counts, "Pairs of neighbours in two images of 4 × 4 pixels")

# %% [markdown]
# In a CT scan, values are first grouped into *bins* of `bin_width` HU. Below are three made-up
# blocks of trabecular bone, each above its co-occurrence matrix. The third holds exactly the voxels
# of the second, shuffled. Coarse texture keeps pairs near the diagonal, since neighbours are alike.

# %% tags=["hide-input"]
blocks = {
    "Good bone": phantom.trabecular_block(2),
    "Poor bone": phantom.trabecular_block(-2),
}
poor = blocks["Poor bone"]
blocks["Poor bone, shuffled"] = (
    np.random.default_rng(seed).permutation(poor.ravel()).reshape(poor.shape)
)
caption = (
    "Three textures and their co-occurrence matrices. Darker blue means more pairs."
)
alt = "Three grey squares, each above a cloud of pairs. The shuffled one's cloud is round."
report.figure("textures", scans.textures(blocks, bin_width), caption, alt)

# %% [markdown]
# pyradiomics, the library that the paper used, sums up such matrices in single numbers. One call
# takes an image and a mask. Shuffling leaves the mean alone and destroys the *correlation*. The paper
# ranked first an "information measure of correlation". Imc1 is one of two: it is 0 when a voxel
# says nothing about its neighbour, and more negative the more it says.

# %% tags=["hide-input"]
images = {
    name: phantom.as_image(np.pad(block, 1)) for name, block in blocks.items()
}
inside = phantom.as_image(np.pad(np.ones(poor.shape, np.uint8), 1))

# %% [markdown]
# The image and the mask can be SimpleITK images, as here, or the paths of two files. `label` is the
# number that marks our bone in the mask, such as 31 for L1 in TotalSegmentator's. Every voxel with that
# number is taken as one region.

# %%
from radiomics.featureextractor import RadiomicsFeatureExtractor

extractor = RadiomicsFeatureExtractor(binWidth=bin_width, additionalInfo=False)
found = {
    k: extractor.execute(image, inside, label=1) for k, image in images.items()
}
values = pd.DataFrame(found).map(np.real).astype(float)
len(values)

# %% [markdown]
# That is the number of features from one call. Here are four of them, and the families to which
# they all belong.

# %% tags=["hide-input"]
few = [
    f"original_{x}"
    for x in ("firstorder_Mean", "glcm_Correlation", "glcm_Imc1", "glcm_Contrast")
]
report.table(
    "one_call",
    values.loc[few].rename(schema.feature_label),
    "Four of the features",
)
report.claim("feature_values", (len(imaging.LEVELS) + 1) * len(values))
report.result("contrast", float(values.loc["original_glcm_Contrast", "Poor bone"]))
sizes = schema.family(values.index).value_counts()
families = pd.DataFrame(
    {"features": sizes, "describes": pd.Series(schema.FAMILIES)}
).loc[list(schema.FAMILIES)]
report.table(
    "families", families.rename_axis("family"), "The seven families of features"
)

# %% [markdown]
# ## Every vertebra of every woman
#
# The same call now runs on each whole vertebra, arch included, as in the paper. Synthetic scans
# get their masks from the [network of the last chapter](segmentation.ipynb). Texture depends on
# the size of a voxel, so scans from different protocols must be resampled to one `spacing`. In
# pyradiomics itself, that is the extractor's `resampledPixelSpacing=[1, 1, 1]`.

# %% tags=["hide-input"]
extraction = batches.Extraction(bin_width, tuple(spacing))
batch = cohort.linked["scans"].measure(extraction)
showing.account_for(report, batch, extraction)

# %% [markdown]
# A fractured vertebra is squashed and dense, so its features describe the fracture and not the
# bone. We leave out those that are fractured *at baseline*, and average the rest. Leaving out
# those that fracture later would write the outcome into the pattern of blanks.

# %%
fractured = imaging.grade(batch.levels, height_loss) > 0
features = batches.feature_table(batch.levels, fractured)

# %% tags=["hide-input"]
report.say(
    f"Values for each patient: {features.shape[1]}. Fractured vertebrae left out: {fractured.sum()}."
)
report.result("feature_values", features.shape[1])
report.private(
    "vertebrae",
    batch.levels.assign(fractured=fractured),
    "Every vertebra",
    fold=True,
)
report.private(
    "features",
    women.join(features, how="inner"),
    "A table that the next chapter can read",
    fold=True,
)

# %% [markdown] tags=["lesson"]
# ## Do the features survive another outline?
#
# A feature that changes with a small change of outline is of little use. The [ICC](../../book/glossary.md#ICC) compares
# two measurements of the same vertebrae: 1 is perfect agreement, and above 0.75 is commonly called
# good. The paper compared its network with radiologists. We can compare ours with the true masks.

# %% tags=["lesson"]
truth = of_spines(cohort.truth.baseline[:icc_women], None, extraction)
unfractured = batch.levels.loc[~fractured, values.index]
agreement = imaging.icc(unfractured, truth.levels[values.index]).dropna()

# %% tags=["lesson", "hide-input"]
dots = showing.strips(
    agreement, schema.family(agreement.index), "ICC", {"Good": 0.75}
)
caption = "Agreement between the network's masks and the true ones. Each dot is a feature."
report.figure(
    "icc", dots, caption, "The ICC of each feature, in a row for each family."
)
report.say(
    f"The ICC is above 0.75 for {(agreement > 0.75).sum()} of {len(agreement)} features."
)
report.claim("icc", agreement.median())

# %% [markdown]
# ## One test for each feature
#
# The paper checked each feature for a normal distribution with Shapiro's test. It then compared
# the groups by Student's test if so, and by the Mann-Whitney rank test if not.
#
# With 642 tests, about 32 fall below p = 0.05 by chance alone. The *q-value* allows for that: among
# the features with q below 0.05, about one in twenty at most is expected to be a false discovery.

# %% [markdown] tags=["lesson"]
# With SciPy, that is a rank test on each column, and then one call to turn the p-values into
# q-values. We take the features that no woman lacks.

# %% tags=["lesson"]
from scipy import stats

whole = features.dropna(axis=1).loc[:, lambda table: table.std() > 0]
broke = women.fracture[whole.index] == 1
p = stats.mannwhitneyu(whole[broke], whole[~broke]).pvalue
by_hand = pd.DataFrame(
    {"p": p, "q": stats.false_discovery_control(p)}, whole.columns
)
by_hand.nsmallest(5, "p")

# %% [markdown]
# Below, every feature gets the paper's choice of test.

# %% tags=["hide-input"]
tests = (
    univariate.compare(features, women.fracture)
    if "fracture" in women
    else pd.DataFrame()
)
if tests.empty:
    report.say(
        "The tests need a column `fracture`, and three scans for each outcome. They are skipped."
    )
else:
    below = (tests[["p", "q"]] < 0.05).sum()
    report.say(
        f"Of {len(tests)} features, {below.p} have p below 0.05, and {below.q} have q below 0.05."
    )
    caption = "The p-values of all features. Real differences heap up at the left."
    report.figure(
        "p_values", showing.p_values(tests.p), caption, "A histogram of p-values."
    )

# %% tags=["hide-input"]
if not tests.empty:
    listed = tests.rename(index=schema.feature_label, columns={"q": "q-value"})
    best = listed.filter(like="mean ", axis=0).head(shown)
    report.table(
        "table_s2", best, "Table S2. The mean features with the lowest p-values"
    )
    report.table("all_tests", listed, "All of the tests", fold=True)
    report.result("significant", below.p)
    report.result("discoveries", below.q)
    report.claim("significant", below.p)

# %% tags=["lesson", "hide-input"]
report.result("near_p", (by_hand.p - tests.p).abs().median())

# %% tags=["lesson", "hide-input"]
report.say(
    "How many synthetic features differ is our own doing: it follows from `effect`. So we also "
    "set that to zero. The scans stay the same, and only age now affects who fractures."
)
without = univariate.compare(
    features, generator.generate(n, seed, effect=0).women.fracture
)
runs = {
    f"Effect of {effect:g}, as assumed": tests,
    "No effect of bone quality": without,
}
found = pd.DataFrame(
    {name: (t[["p", "q"]] < 0.05).sum() for name, t in runs.items()}
).T
report.table(
    "no_effect",
    found.add_suffix(" < 0.05"),
    "Features that differ between the groups",
)

# %% [markdown] tags=["lesson"]
# With no effect, do not expect exactly one feature in twenty below 0.05. The features are close copies
# of a few quantities, so they cross the line together. One cohort can have none, and the next over a hundred.

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
if not tests.empty:
    report.say(
        f"{below.p} features differ at p < 0.05, where chance gives {len(tests) / 20:.0f} on average. After allowing for the number of tests, {below.q} remain."
    )
report.say(
    f"Each scan has become one row of {features.shape[1]} numbers, which a model can use."
)

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# The features are pyradiomics' own, so the method is the paper's. In synthetic scans the texture is
# our invention. Which features differ there, and in which direction, says nothing about real bone.

# %% [markdown]
# In any cohort the features are strongly correlated, so many small p-values can be one finding
# counted many times.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** The paper does not state its bin width. Try a `bin_width` of 10, 25 and 50
# on one vertebra. Could you apply a published model without knowing it?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
scan, mask = segmenting.scan_and_mask(cohort.truth.baseline[0])
by_width = {
    f"{w} HU": imaging.extract_features(scan, mask, [3], bin_width=w).loc[3]
    for w in (10, 25, 50)
}
report.table(
    "solution_bins",
    pd.DataFrame(by_width).loc[few].rename(schema.feature_label),
    "One L3",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# No. The mean ignores the bins, but contrast is counted in bins and changes many times over.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** How many separate things do the 107 mean features measure? Count the
# *principal components*, or independent directions, that hold 95% of their variance.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
correlations = features.filter(like="mean_").corr().fillna(0)
variances = np.linalg.eigvalsh(correlations)[::-1]
components = np.searchsorted(variances.cumsum() / variances.sum(), 0.95) + 1
report.say(f"{components} components suffice.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# That is far fewer than 107. Most features are near copies of size, density or coarseness.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Ninety features were significant where chance gives 32, so 58 are real."
# Shuffle the outcome a few times to see what chance can do.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
shuffled = [
    women.fracture.sample(frac=1, random_state=i).set_axis(women.index)
    for i in range(5)
]
by_chance = [
    int((univariate.compare(features, outcome).p < 0.05).sum())
    for outcome in shuffled
]
report.say(
    f"With a shuffled outcome, the counts were {', '.join(map(str, by_chance))}."
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Chance gives 32 only on average. Correlated features cross the line together, so the count swings
# widely. Ninety can therefore be luck. To know how often, shuffle a thousand times, and see how many
# counts reach 90. Even a rare count would not say which features differ, or how many.
