# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Scoring your patients
#
# What is each patient's risk of fracture? This chapter applies published models, or one that
# another chapter saved, to every row of your table. One command does it:
#
# ```text
# bonebook run practice/score_patients -p data clinic.xlsx -p models garvan
# ```
#
# The risks go to `private/risks.csv`, beside your own columns. This page shows only summaries. The
# models are for teaching and research. None of them is a device for making decisions about care.
#
# **You will learn** how a published model becomes a risk, and what it needs to know about each
# patient.

# %%
import pandas as pd
import seaborn as sns

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.bone.calculators import calculator
from helpers.bone.kfrs import FACTORS, kfrs_model
from helpers.parameters import PUBLIC, Between, ByFile, Columns, Location, Seed
from helpers.practice import example, scoring
from helpers.report import Report

# %% tags=["parameters"]
# Seed of the example clinic, and of any cross-validation.
seed: Seed = 1
# Size of the example clinic.
n: Annotated[int, Between(1000, 1_000_000)] = 20_000
# Your table, with one row a patient. Empty means the example clinic.
data: Location = ""
# Your names, codes and units for our columns, if they differ.
columns: Columns = {}
# The text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet to read, if your workbook has several.
sheet: ByFile = ""
# The years of the risk from a saved model. Between 5 and 10, Garvan is also interpolated to it.
horizon: Annotated[float, Between(0.001, 100_000)] | None = None
# The published models to apply, such as kfrs, garvan or ost. Empty means all, or only a saved one.
models: list[str] = []
# A model that a chapter saved as JSON. A Cox or Fine-Gray model needs `horizon` too.
model_file: Annotated[Location, PUBLIC] = ""
# A value for a predictor that is absent or blank, such as {falls: 0}. A saved model knows `median`.
assume: dict[str, str] = {}
# For T-scores from your bmd_neck: nhanes_iii (Hologic), or the young adults' [mean, SD] in g/cm².
t_score_reference: Literal["", "nhanes_iii"] | list[float] = ""

# %%
report = Report("practice/score_patients", globals())

# %% [markdown]
# ## The models, and what they need
#
# Each model was made for its own outcome, horizon and people. The Korean score comes
# [as printed and centred](../kfrs/validation.ipynb). A [T-score](../../book/glossary.md#T-score) is for the femoral neck.

# %%
chosen = scoring.choose(models, model_file, horizon)

# %% tags=["hide-input"]
report.table("models", scoring.described(chosen), "The models of this run")
report.table(
    "needs",
    scoring.needs(chosen),
    "The columns that each model reads, and its range",
    fold=True,
)
if any(
    "interpolated" in score.name for scores in chosen.values() for score in scores
):
    report.say(
        f"Garvan was published for 5 and 10 years. Its risks at {horizon:g} are interpolated: the "
        "cumulative hazard is taken to rise in a straight line between those."
    )
elif horizon and not model_file:
    report.say(
        f"No chosen model can be moved to {horizon:g} years, so each keeps its own horizon."
    )

# %% [markdown] tags=["lesson"]
# ## One risk by hand
#
# A published model is a few numbers and a formula. In the Korean score as printed, a woman in her
# fifties with no risk factor has a seven-year risk of 7.49%. Being in her sixties has a hazard
# ratio of 2.15, and a recent fracture one of 1.83. With both:

# %% tags=["lesson"]
by_hand = 1 - (1 - 0.0749) ** (2.15 * 1.83)
by_hand

# %% tags=["lesson", "hide-input"]
woman = dict.fromkeys(FACTORS, 0) | {
    "sex": "female",
    "age": 65,
    "bmi": 21,
    "recent_fracture": 1,
}
report.result(
    "gap_kfrs",
    by_hand - kfrs_model(centred=False).risk(pd.DataFrame([woman]), 7).iloc[0],
)

# %% [markdown] tags=["lesson"]
# The rest of this chapter does such sums for every row and every model, after checking that the row
# is fit for them.

# %% [markdown]
# ## The patients
#
# Every column is [checked](../../docs/own-data.md) before any risk is worked out.
# A missing predictor is never guessed. Reading a blank as "no falls" would lower the risk of exactly
# those patients about whom least is known. If you choose to assume a value, the output records it.

# %%
cohort = scoring.load(
    report.request,
    chosen,
    assume,
    t_score_reference=t_score_reference,
    simulate=example.Settings(n, seed),
)
people = report.cohort(cohort)

# %% [markdown]
# ## The risks
#
# A model knows nothing about people unlike those it was built on. A row outside its range gets no
# risk, and a reason. Each column is named for its model, outcome and horizon, and holds a
# proportion: 0.12 is 12%.

# %%
scored = scoring.score(cohort, chosen)

# %% tags=["hide-input"]
report.private("risks", scored.output, "The first rows of private/risks.csv")

# %% tags=["hide-input"]
report.table(
    "summary",
    scored.summary,
    "How many rows were scored, and the spread of each column",
)
if len(scored.refusals):
    report.table("no_risk", scored.refusals, "Why some rows have no risk")
for name, values in scored.values.items():
    report.result(f"scored_{name}", values.count())

# %% [markdown]
# The curves show the share of patients at or below each risk. The models predict different outcomes
# over different times, so their curves should not be expected to agree.

# %% tags=["hide-input"]
shares = scored.values[scored.risks].melt(var_name="model").dropna()
if shares.model.value_counts().min() >= scoring.FEWEST_SHOWN:
    figure, ax = figures.canvas()
    sns.ecdfplot(shares, x="value", hue="model", ax=ax)
    sns.move_legend(ax, "lower right", title=None)
    ax.set(
        xlabel="Predicted risk",
        ylabel="Patients at or below it",
        xlim=(0, shares.value.quantile(0.995)),
    )
    figures.percent(ax.xaxis, ax.yaxis)
    caption = "The distribution of each predicted risk."
    report.figure(
        "risks", figure, caption, "One rising cumulative curve for each model."
    )
else:
    report.say("There are too few risks to draw.")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
report.say(
    f"{scored.values.notna().any(axis=1).sum():,} of the {len(people):,} patients have a risk or "
    "a score from at least one model. Each is in `private/risks.csv`."
)

# %% [markdown]
# ## What this can and cannot show
#
# These are the risks that each model *claims*. Whether they are right for your patients is another
# question. If you know who went on to fracture, give `private/risks.csv` to the
# [next chapter](validate_model.ipynb) to find out.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `models` to `[garvan]`. Who gets no risk, and why not give them one
# anyway?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
clinic = example.clinic(n, seed)
report.say(f"{(clinic.age < 60).sum():,} of the {n:,} patients are under 60.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Garvan was built on people of 60 and over. Its formula would return a number for a younger person,
# but nobody has checked that number.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Suppose that the clinic never asked about falls, and you assumed that there
# were none. Take `example.clinic(n, seed)`, set its falls to 0, and compare the mean Garvan risks.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
clinic = example.clinic(n, seed)
worlds = {"Falls known": clinic, "Assumed 0": clinic.assign(falls=0)}
means = {
    world: pd.DataFrame(
        {s.label: s.compute(rows) for s in calculator("garvan").scores()}
    )[rows.age >= 60]
    for world, rows in worlds.items()
}
report.table(
    "solution_falls",
    pd.DataFrame({k: 100 * v.mean() for k, v in means.items()}),
    "Mean risk, %",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Every risk can only fall, and it falls most for those who most need help.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** What share of `example.clinic(n, seed)` has a KFRS risk of 10% or more, as printed and
# centred?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
flagged = 100 * (clinic[list(example.RISKS)] >= 0.10).mean()
report.table(
    "solution_flagged", flagged.to_frame("Percent flagged"), "At a threshold of 10%"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The same patients and the same ratios send many more people for treatment when the baseline is not
# centred.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Garvan gives this woman 24% and KFRS gives her 13%, so one is wrong."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# They answer different questions: ten years or seven, any fracture or four sites, death ignored or
# allowed for, Australia or Korea. Both could be right, and neither has been checked in her clinic.
