# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Bone density and fracture risk
#
# Osteoporosis is defined by a number from a scan. But what harms people is a broken bone, and most
# of those who break one do not have that number. This chapter explains the number, and why every
# study in this book tries to go beyond it.
#
# **You will learn** what a bone scan measures, how a T-score and a Z-score are worked out, and
# where in the population the fractures happen.

# %%
import numpy as np
import pandas as pd
import seaborn as sns

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.bone.density import WHO_CLASSES, t_score, who_class
from helpers.bone.garvan import garvan_risk
from helpers.bone.reference import neck_reference, z_score
from helpers.figures import sketches
from helpers.parameters import Between, Seed
from helpers.report import Report

# %% tags=["parameters"]
# Seed of the simulated people.
seed: Seed = 1
# Number of simulated people.
n: Annotated[int, Between(500, 500_000)] = 20_000
# Their sex.
sex: Literal["female", "male"] = "female"
# Their age in years.
age: Annotated[int, Between(60, 89)] = 65

# %%
report = Report("foundations/bone_density", globals())

# %% [markdown]
# ## What a scan measures
#
# [DXA](../../book/glossary.md#DXA) passes two X-ray beams of different energy through the body. Bone and soft tissue absorb
# them differently, so the scanner can work out how much mineral lies in their path. Divided by the
# area of the bone's shadow, that is the bone mineral density, or [BMD](../../book/glossary.md#BMD), in g/cm². The usual
# site is the *femoral neck*, the narrow part of the thigh bone just below the hip.

# %% tags=["hide-input"]
report.figure(
    "sites",
    sketches.scan_sites(),
    "The two usual sites of a DXA scan, in orange. L stands for lumbar, the lower back.",
    "A column of five vertebrae with the top four marked, and a thigh bone with its neck marked.",
)

# %% [markdown]
# ## The T-score, by hand
#
# A [T-score](../../book/glossary.md#T-score) compares a BMD with those of young adults. In a large US survey
# ([Looker et al., 1998](../../book/references.bib#looker1998)), white women of 20 to 29 had a mean of 0.858 and a standard deviation (SD) of
# 0.120. So
#
# $$ T = \frac{\text{BMD} - 0.858}{0.120}. $$

# %%
four = pd.DataFrame(
    {"age": [55, 62, 71, 84], "bmd": [0.800, 0.700, 0.558, 0.520]},
    index=pd.Index(list("ABCD"), name="woman"),
)
four["by_hand"] = (four.bmd - 0.858) / 0.120
four

# %% [markdown]
# The World Health Organization (WHO) calls −1 and above *normal*, −2.5 and below *osteoporosis*, and
# the range between *osteopenia*. Woman C is exactly on the line. Watch what the computer makes of her.

# %%
hers = float(four.by_hand["C"])
print(hers, hers <= -2.5)

# %% [markdown]
# She is not counted as having osteoporosis. Computers hold decimals only approximately, and this error lands on the wrong side. Bonebook's
# `t_score` rounds it away. It also makes you name the reference, because each make of scanner has
# its own scale.

# %%
four["t_score"] = t_score(four.bmd, "nhanes_iii")
four["WHO class"] = who_class(four.t_score)
four

# %% [markdown]
# ## The Z-score
#
# A [Z-score](../../book/glossary.md#Z-score) compares the same BMD with people of one's *own* age and sex. Density falls with
# age in everyone, so an old woman can have osteoporosis and still be ordinary for her age.

# %%
four["z_score"] = [
    z_score(bmd, "female", years)
    for years, bmd in zip(four.age, four.bmd, strict=True)
]

# %% tags=["hide-input"]
report.table("four", four.drop(columns="by_hand"), "Four made-up women")

# %% [markdown]
# Woman D has the lowest T-score of the four, and yet a Z-score near −1: low for her age, but not
# unusual.
#
# We computed the age table from real scans of white adults in NHANES ([NCHS](../../book/references.bib#nhanes)), a running
# health survey of the United States. The survey seeks out some groups more than others, so each
# person has a *survey weight*: the number of people whom they stand for. The figure shows the
# weighted mean, and one SD on either side.

# %% tags=["hide-input"]
table = neck_reference()
table = table.assign(
    middle=table.age_from + 5,
    low=table["mean"] - table.sd,
    high=table["mean"] + table.sd,
)
figure, ax = figures.canvas()
figures.bands(
    table,
    "middle",
    "mean",
    "Age, years",
    "Femoral neck BMD, g/cm²",
    hue="sex",
    ax=ax,
)
ax.axhline(0.558, color="black", linewidth=1)
ax.text(25, 0.565, "T = −2.5")
report.figure(
    "by_age",
    figure,
    "Bone density by decade of age in NHANES. The last decade is 80 and over.",
    "Two falling lines with bands, the women's below the men's, above a line at T = −2.5.",
)
report.table(
    "reference",
    neck_reference(),
    "The table behind the Z-scores, in g/cm²",
    fold=True,
)

# %% [markdown]
# Density falls with age in both sexes, and the band for women reaches the line in old age.
# To compute the table again, run `bonebook fetch nhanes DIR` and then
# `python -m helpers.bone.reference DIR`.
#
# ## Where do the fractures happen?
#
# Risk rises smoothly as density falls. Nothing special happens at −2.5. We simulate people of one
# age, with densities from that table, and let each fracture with the ten-year risk that the Garvan
# equations give them ([Nguyen et al., 2008](../../book/references.bib#nguyen2008)).

# %%
rng = np.random.default_rng(seed)
usual = neck_reference().query("sex == @sex and age_from <= @age").iloc[-1]
people = pd.DataFrame(
    {"t_score": t_score(rng.normal(usual["mean"], usual.sd, n), "nhanes_iii")}
)
people = people.assign(
    sex=sex, age=age, prior_fractures=0, falls=0, group=who_class(people.t_score)
)
people["fracture"] = rng.random(n) < garvan_risk(people, "any", 10)
people.groupby("group", observed=True).fracture.agg(["size", "sum", "mean"])

# %% [markdown]
# The columns count the people and their fractures, and give the share who fracture. The figure draws
# the same. On the left is the chance of a fracture in each class. On the right is where the fractures are.

# %% tags=["hide-input"]
figure, (left, right) = figures.canvas(2, height=3.6)
colours = dict(
    zip(
        WHO_CLASSES,
        [figures.PALETTE[1], figures.PALETTE[0], figures.PALETTE[2]],
        strict=True,
    )
)
sns.barplot(
    people,
    x="group",
    y="fracture",
    hue="group",
    palette=colours,
    errorbar=("se", 1.96),
    legend=False,
    ax=left,
)
left.set(xlabel="", ylabel="Fracture within ten years")
figures.percent(left.yaxis)
broke = people[people.fracture]
edges = np.arange(-5, 2.1, 0.25)
sns.histplot(
    broke,
    x="t_score",
    hue="group",
    palette=colours,
    bins=edges,
    multiple="stack",
    alpha=1,
    legend=False,
    ax=right,
)
right.set(xlabel="T-score", ylabel="Number of fractures")
report.figure(
    "where_fractures_are",
    figure,
    "Risk in each WHO class, with 95% intervals, and the T-scores of those who fracture.",
    "Left: bars of risk by class. Right: a histogram of fractures by T-score, coloured by class.",
)
above = (broke.group != "Osteoporosis").mean()
report.say(
    f"Here {(people.group == 'Osteoporosis').mean():.0%} of the people have osteoporosis. "
    f"Of the fractures, {above:.0%} happen in those who do not."
)
report.result("fractures_above_the_line", above)

# %% [markdown]
# People with osteoporosis have the highest risk, but at most ages they are few. A moderate risk in
# many people produces more fractures than a high risk in a few.
#
# ## Risk calculators
#
# So guidelines turned from the T-score alone to calculators that add age and history. Three are
# widely used ([Kanis et al., 2017](../../book/references.bib#kanis2017)).
#
# | | Garvan | FRAX | QFracture |
# |---|---|---|---|
# | Built on | One Australian town, Dubbo | Cohorts from several countries | UK general practice records |
# | Bone density | Used, or weight in its place | Optional | Not used |
# | Falls | Counted | Not asked | Yes or no |
# | Death | Ignored | Allowed for | Ignored |
#
# They define "fracture" differently too, so the same person gets three different numbers. You can
# try Garvan in the [calculator](../../book/calculator.md).
#
# ## What to take with you
#
# BMD is one predictor of fracture among several. The four studies in this book each look for more:
# in blood tests, in genes, in insurance records and in CT scans. To weigh them we first need to know
# [how to judge a prediction](judging_predictions.ipynb).

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `age` to 85. Do most fractures in women still happen above the line?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
oldest = neck_reference().query("sex == 'female'").iloc[-1]
old = people.assign(
    sex="female",
    age=85,
    t_score=t_score(rng.normal(oldest["mean"], oldest.sd, n), "nhanes_iii"),
)
risk = garvan_risk(old, "any", 10)
share_above = risk[old.t_score > -2.5].sum() / risk.sum()
report.say(f"At 85, {share_above:.0%} of the expected fractures do.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The share falls with age, because so many more women have crossed the line.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Suppose that another scanner's young adults have a mean of 1.00 and an SD of
# 0.12. How many of the four women have osteoporosis if you use that reference by mistake?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
mistaken = who_class(t_score(four.bmd, (1.00, 0.12)))
right_count = (four["WHO class"] == "Osteoporosis").sum()
wrong_count = (mistaken == "Osteoporosis").sum()
report.say(f"{wrong_count} with the wrong reference, {right_count} with the right.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# That reference is higher, so every T-score falls by more than one SD. The bones have not changed.
# A T-score means something only with the reference of the scanner that made it.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Her Z-score is close to zero, so her bones are fine."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A Z-score near zero means ordinary for her age. At 84, ordinary bones break often. The Z-score helps
# to spot an unusual cause of bone loss. It does not measure risk.
