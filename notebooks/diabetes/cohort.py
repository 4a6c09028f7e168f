# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Building the diabetes cohort
#
# People with diabetes break more bones, yet few of them get a bone scan. Could the blood tests that
# a hospital takes anyway point to those with osteoporosis?
#
# The paper ([diabetes study](../../book/references.bib#diabetes_paper)) asked this of MIMIC-IV, the records of a hospital in Boston.
# It found 46,226 adults with diabetes, of whom 3,672 had a diagnosis code for osteoporosis. It
# described each by sex, age and the means of 18 tests. MIMIC-IV is open only to approved
# researchers, so by default we run the same extraction on made-up tables with the same layout.
#
# **You will learn** how hospital tables become one row a patient, and how to look at a cohort
# before you model it.

# %%
import pandas as pd
from scipy.stats import chi2_contingency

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
from helpers.published import paper
from helpers.report import Report
from helpers.studies import diabetes
from helpers.studies.diabetes import plots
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

# %%
report = Report("diabetes/cohort", globals())

# %% [markdown]
# ## The plan of the study
#
# Figure 1 shows the steps in the order that the paper lists them. This chapter does the first two.
# Notice that balancing comes before splitting. We [return to that](leakage.ipynb).

# %% tags=["hide-input"]
steps = {
    "Select": "Adults with a diagnosis code for diabetes",
    "Describe": "Sex, age and the means of 18 blood tests",
    "Prepare": "Fill gaps from similar patients, then standardise",
    "Balance": "Drop non-cases and invent cases until they are equal",
    "Split": "65% training, 15% validation, 20% test",
    "Compare": "Fit 70 models, and explain the best with SHAP",
}
report.figure(
    "figure_1",
    figures.workflow(steps),
    "Figure 1. The published workflow.",
    "Six boxes in order: select, describe, prepare, balance, split and compare.",
)

# %% [markdown]
# ## From hospital tables to one row a patient
#
# A hospital keeps one table of patients, one of admissions, one of [ICD](../../book/glossary.md#ICD) diagnosis codes
# and a very long one of test results. This query joins them. Four details matter.
#
# - A code means different things in ICD-9 and ICD-10, so each is matched within its version.
# - MIMIC's `anchor_age` is the age in some other year. We need the age at admission.
# - The tests come from the first admission coded for diabetes. The diagnosis of osteoporosis can
#   come from any admission, earlier or later.
# - A result that no living patient could have, such as a potassium of 9999, is counted, and is
#   left out of the mean.

# %% tags=["remove-input"]
report.listing(diabetes.query(window), "sql")

# %% [markdown]
# The query applies to MIMIC's layout. A survey or a flat table already has one row a person, and
# goes straight to the exclusions. A test that is missing for over 30% of patients is dropped.
# Then so is a patient who lacks over 30% of the remaining tests.

# %%
synthetic = diabetes.Settings(n, seed, effect_size, non_linearity)
cohort = diabetes.load(report.request, codes, window, simulate=synthetic)
patients = report.cohort(cohort)
x, y = diabetes.predictors(patients), patients.osteoporosis

# %% tags=["lesson", "hide-input"]
generated = cohort.linked["generated"]
report.claim("cohort_size", len(y), truth=len(generated))
report.claim("cases", y.sum(), truth=generated.osteoporosis.sum())

# %%
report.figure(
    "figure_2",
    figures.attrition(
        "People", len(y) + sum(cohort.left_out.values()), cohort.left_out, "Cohort"
    ),
    "Figure 2. Who was left out, and why.",
    "A flow chart from everyone in the source to the cohort, with the number lost at each rule.",
)
report.result("patients", len(y))
report.result("cases", y.sum())
report.private("cohort", patients, "The first patients of the analysis table")

# %% [markdown]
# ## Who is in the cohort

# %% [markdown] tags=["lesson"]
# Before any model, count. Osteoporosis is known to follow sex and age, so start with those. The
# mean of a column of ones and zeros is the share who have it.

# %% tags=["lesson"]
patients.groupby("sex").osteoporosis.agg(["size", "mean"])

# %% [markdown] tags=["lesson"]
# The bars show the same share in each decade of age, for women and for men, with 95% intervals.

# %% tags=["lesson"]
import matplotlib.pyplot as plt
import seaborn as sns

decade = (patients.age // 10 * 10).astype(int).clip(40, 90).rename("Decade of age")
ax = sns.barplot(x=decade, y=y, hue=patients.sex, errorbar=("se", 1.96))
ax.set(ylabel="Share with osteoporosis")
plt.show()

# %% [markdown] tags=["lesson"]
# Whatever the blood tests can do, they have to add to what these two facts already say.

# %% [markdown]
# The paper's Table 1 prints only standardised values, after balancing. The
# [next chapter](benchmark.ipynb) rebuilds that. Here we keep the units and split by outcome, which
# a clinician can check against experience. In a large cohort, even a trivial difference has a
# small p-value, so read the medians first. A group of under ten people is not summarised.

# %% tags=["hide-input"]
groups = {
    "Osteoporosis": patients[y == 1],
    "No osteoporosis": patients[y == 0],
}
labels = {"sex": "Sex"} | {
    name: plots.axis_label(name) for name in ["age", *diabetes.TESTS]
}
report.table(
    "table_1",
    compare_groups(groups, labels),
    "Table 1. Counts (percent) and medians (quartiles)",
)

# %%
report.table(
    "gaps",
    (100 * cohort.linked["gaps"])
    .rename(diabetes.LABELS)
    .rename_axis("test")
    .to_frame("Missing, %"),
    "How often each test is missing, before the 30% rules",
    fold=True,
)

# %% [markdown]
# The 18 tests are not 18 separate facts. A laboratory calculates haematocrit from the number and
# size of red cells, and the kidneys clear both creatinine and urea. Dark squares off the diagonal
# mark predictors that share their information.

# %%
report.figure(
    "correlations",
    plots.correlations(x),
    "Rank correlations between the predictors.",
    "A square heat map of the correlation between each pair of predictors.",
)

# %% [markdown] tags=["lesson"]
# ## One check on the published table
#
# Table 1 of the paper counts men and women in its three sets, and gives p = 0.345 for the
# difference. Those counts are all that a chi-squared test needs.

# %% tags=["lesson", "hide-input"]
sets = ["train", "validation", "test"]
counts = [
    [row[name]["n"] for name in sets] for row in paper("diabetes", "table_1.gender")
]
p = chi2_contingency(counts).pvalue
report.say(
    f"The paper's own counts give p = {p:.3f}. Either way, its three sets are alike."
)
report.claim("sex_p", p)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
links = x.drop(columns=["female", "age"], errors="ignore").corrwith(y).abs()
strongest = (
    f" The test most closely tied to it is {diabetes.LABELS[links.idxmax()].lower()}, with a correlation of {links.max():.2f}."
    if links.notna().any()
    else ""
)
report.say(f"Of {len(y):,} patients, {y.mean():.1%} have osteoporosis.{strongest}")

# %% [markdown]
# A correlation of 0 is no link, and 1 a perfect one. The [next chapter](benchmark.ipynb) asks what
# all of the predictors can do together.

# %% [markdown]
# ## What this can and cannot show
#
# The outcome is a diagnosis already on record, with no date. So the study *detects* known
# osteoporosis; it does not predict who will get it. Most osteoporosis is never diagnosed, which
# means that a model also learns who tends to be sent for a scan.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** ICD-9 733.x also holds bone necrosis and other disorders. Osteoporosis
# itself is 733.0x. Set `codes` to that. How many cases remain, and why does it matter?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
narrow = diabetes.load(report.request, "733.0x", window, simulate=synthetic).frame
remain = narrow.osteoporosis.sum()
report.say(f"{remain:,} cases with 733.0x, and {y.sum():,} with {codes}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The ICD-10 list has no such extras. With the wide list, who counts as a case depends on the year
# in which they were admitted.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Find the percentage with osteoporosis among women and men, below and above
# the age of 70.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
band = pd.cut(
    patients.age, [0, 70, 200], right=False, labels=["Under 70", "70 and over"]
)
shares = 100 * y.groupby([patients.sex, band], observed=False).mean().unstack()
report.table("solution_shares", shares, "Percent with osteoporosis")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Compare across a row for the effect of age, and down a column for that of sex. A model that knew
# only these four numbers would already beat chance.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The model allows early identification of osteoporosis."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The tests may have been taken years after the diagnosis, in patients already on calcium and
# bisphosphonates. To show early detection, the tests must come first, and everyone must then be
# scanned, not only those whom a doctor suspected.
