# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Three calculators, one set of people
#
# A woman of 75 asks for her risk of fracture. Her doctor could use Garvan, from the Dubbo study, the
# Korean score (KFRS), or FRAX. Would they agree on whether to treat her, and if not, why not?
#
# FRAX's formula is secret, but CDC publishes its risks for the people of [NHANES](screening.ipynb) in 2013
# and 2014. We can add the other two. Nobody was followed for fractures, so we cannot say which is
# *right*. We can see whom each would flag, and how much of the gap comes from death.
#
# **You will learn** to apply published calculators to a survey, to correct a risk for death, and to
# test how far a result leans on an assumption.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers import figures
from helpers.bone.density import t_score
from helpers.bone.garvan import garvan_risk
from helpers.bone.kfrs import kfrs_model
from helpers.bone.reference import neck_reference
from helpers.evaluation import Binary, evaluate
from helpers.parameters import Between, Nhanes
from helpers.published import paper
from helpers.real import Survey, screening
from helpers.real.people import OLDEST, adults, frax, history
from helpers.report import Report
from helpers.wording import with_interval

# %% tags=["parameters"]
# A folder of NHANES files, from `bonebook fetch nhanes DIR`. Empty shows the recorded run.
nhanes: Nhanes = ""
# Falls in the past year, for everyone. Garvan needs them, and NHANES did not ask.
falls: Annotated[int, Between(0, 3)] = 0
# Whether everyone exercises weekly. KFRS needs it, and our files do not hold it.
exercise: bool = False
# The ten-year risk of hip fracture from which a person is flagged.
hip_threshold: Annotated[float, Between(0.005, 0.2)] = 0.03
# The same for the wider outcomes.
major_threshold: Annotated[float, Between(0.05, 0.4)] = 0.2

# %%
report = Report("real/calculators", globals())

# %% [markdown]
# ## The people and their inputs
#
# `history` recodes the questions on fractures, drinking, steroids and arthritis. Three inputs are
# missing, and we must assume them: falls, exercise, and the diseases that weaken bone. We come back
# to how much that matters.

# %%
survey = Survey(nhanes)
everyone = adults(survey, cycles="H").join(frax(survey))
everyone = everyone.assign(
    **history(survey, everyone),
    falls=falls,
    exercise=int(exercise),
    secondary_osteoporosis=0,
)
rules = {
    "Under 50": everyone.age < 50,
    "Lacks a scan, a BMI or FRAX": everyone[["t_score", "bmi", "frax_hip"]]
    .isna()
    .any(axis=1),
}
people = report.cohort(survey.cohort(everyone, rules))
older = people[people.age >= 60]  # Garvan starts at 60
older.groupby("sex")[["age", "t_score", "prior_fractures"]].mean()

# %% [markdown]
# ## Whom would each flag?
#
# Garvan and FRAX both give a ten-year risk of hip fracture, so those two can be compared directly.

# %%
hip = pd.DataFrame(
    {"Garvan": garvan_risk(older, "hip", 10), "FRAX": older.frax_hip}
)
pd.crosstab(hip.Garvan >= hip_threshold, hip_threshold <= hip.FRAX)

# %% tags=["hide-input"]
flagged = hip >= hip_threshold
only = {name: (flagged[name] & (flagged.sum(axis=1) == 1)).sum() for name in hip}
order = hip.corr("spearman").iloc[0, 1]
report.result("people", len(older))
report.result("real_garvan_only", only["Garvan"])
report.result("real_frax_only", only["FRAX"])
report.result("real_both_flag", flagged.all(axis=1).sum())
report.say(
    f"At {hip_threshold:.1%}, both flag {flagged.all(axis=1).sum():,} people. Garvan alone flags {only['Garvan']:,} "
    f"more, and FRAX alone {only['FRAX']:,}. Yet their rank correlation is {order:.2f}, where 1 is the same order."
)

# %% [markdown]
# The wider risks are not of the same thing. Garvan counts almost any fracture, and the other two
# count four sites. KFRS is for seven years, so we stretch it to ten at a constant [hazard](../../book/glossary.md#hazard). It comes
# [as printed and centred](../kfrs/validation.ipynb).


# %%
def wider_risks(rows):
    seven = {c: kfrs_model(centred=c).risk(rows, 7) for c in (False, True)}
    return pd.DataFrame(
        {
            "Garvan, any fracture": garvan_risk(rows, "any", 10),
            "FRAX, major fracture": rows.frax_major,
            "KFRS as printed": 1 - (1 - seven[False]) ** (10 / 7),
            "KFRS centred": 1 - (1 - seven[True]) ** (10 / 7),
        }
    )


wider = wider_risks(older)
wider.corr("spearman")

# %% [markdown]
# Those rank correlations, like the counts above, are of these people as they are. The next table
# describes the United States at 60 and over, so it uses the survey weights.

# %% tags=["hide-input"]
lines = dict.fromkeys(wider, major_threshold) | {
    f"{name}, hip": hip_threshold for name in hip
}
every = wider.join(hip.add_suffix(", hip"))
summary = pd.DataFrame(
    {
        (name, measure): 100 * survey.mean(values)
        for name, risk in every.items()
        for measure, values in {
            "Mean risk": risk,
            "Flagged": risk >= lines[name],
        }.items()
    }
).T.rename_axis(["calculator", "column"])
caption = f"Percent, with survey weights. The thresholds are {major_threshold:.0%}, and {hip_threshold:.1%} for the hip"
report.table("flagged", summary, caption, across="column")
report.result(
    "real_kfrs_with_frax",
    wider.corr("spearman").loc["KFRS centred", "FRAX, major fracture"],
)
share = summary.estimate.xs("Flagged", level="column")[list(wider)]
report.say(
    f"For the wider outcomes, the share who are flagged runs from {share.min():.0f}% "
    f"to {share.max():.0f}%, by the choice of calculator alone."
)

# %% [markdown]
# ## What ignoring death does
#
# Garvan gives the risk for someone who [cannot die](../foundations/competing_risks.ipynb). FRAX
# allows that she may die first. How much of their gap is that?
#
# CDC has linked its people to death certificates up to 2019. Those examined in 2005 to 2010 have been
# followed for about ten years, so [Kaplan-Meier](../../book/glossary.md#Kaplan-Meier%20estimator) gives the chance of being alive, by
# sex and age. We weight it, and keep those who were fit enough to be scanned.

# %%
from lifelines import KaplanMeierFitter

earlier = adults(survey, cycles="DEF").join(survey.deaths())
earlier = earlier.dropna(subset=["t_score", "died"]).query("age >= 60")
stands_for = survey.design.weight[earlier.index]


def group_of(rows):
    return [rows.sex, (rows.age.clip(upper=OLDEST) // 5 * 5).astype(int)]


months, alive = (np.arange(120) + 0.5) / 12, {}
for group, rows in earlier.groupby(group_of(earlier)):
    weights = stands_for[rows.index].round()
    curve = KaplanMeierFitter().fit(rows.years, rows.died, weights=weights)
    alive[group] = curve.predict(months).to_numpy()
pd.Series({group: 1 - curve[-1] for group, curve in alive.items()}).unstack()

# %% [markdown]
# That is the share who die within ten years, from the age at the top. Now spread each person's Garvan
# risk over 120 months, at a constant hazard. A month's fractures count only for those alive to have
# them.

# %%
unbroken = (1 - hip.Garvan.to_numpy()[:, None]) ** (np.arange(121) / 120)
chance_alive = np.array(
    [alive[group] for group in zip(*group_of(older), strict=True)]
)
hip["Garvan, with death"] = (-np.diff(unbroken) * chance_alive).sum(axis=1)
hip.mean()

# %% tags=["hide-input"]
by_age = pd.DataFrame(
    {
        (sex, age, name): 100 * survey.mean(rows[name])
        for (sex, age), rows in hip.groupby(group_of(older))
        for name in ("Garvan", "Garvan, with death", "FRAX")
    }
).T.rename_axis(["sex", "age", "calculator"])
figure, axes = figures.canvas(2, height=3.6, sharey=True)
for ax, (sex, title) in zip(
    axes, {"female": "Women", "male": "Men"}.items(), strict=True
):
    labels = "Age, from (80 is 80 and over)", "Ten-year risk of hip fracture, %"
    figures.bands(
        by_age.loc[sex], "age", "estimate", *labels, hue="calculator", ax=ax
    )
    ax.set_title(title)
figures.one_legend(figure)
report.figure(
    "by_age",
    figure,
    "Mean risk by age, with survey weights. The bands allow for sampling these people, not for error in the death rates.",
    "Three rising curves for women and for men. Garvan's rises fastest, and less once death is allowed for.",
)
report.table(
    "by_age", by_age, "The points of the curves", across="calculator", fold=True
)
mean = by_age.estimate.unstack("calculator")
excess = mean["Garvan"] / mean["Garvan, with death"]
closed = (hip["Garvan"] - hip["Garvan, with death"]).mean() / (
    hip["Garvan"] - hip["FRAX"]
).mean()
report.result("real_death_excess_oldest_women", excess["female", OLDEST])
report.result("real_share_of_gap_from_death", closed)
report.result("real_garvan_mean", hip["Garvan"].mean())
report.say(
    f"Ignoring death multiplies a woman's risk by {excess['female', 60]:.2f} at 60, and by {excess['female', OLDEST]:.2f} "
    f"at {OLDEST} and over. Over all of these people, it accounts for {closed:.0%} of the gap between Garvan and FRAX."
)

# %% [markdown]
# The rest of the gap has other causes. The calculators were made in different countries, and FRAX
# gives lower risks to Black, Hispanic and Asian Americans. Our correction is also a little too small,
# since those with the weakest bones die soonest.
#
# ## How much do our assumptions matter?
#
# Each row changes one assumption, for everyone. The true ages of those written as 80 are hidden, so we
# try making them all 85.

# %% tags=["hide-input"]
young_men = neck_reference().query("sex == 'male'").iloc[0]
as_men = t_score(older.bmd_neck, (young_men["mean"], young_men.sd))
changes = {
    "As above": {},
    "One more fall each": {"falls": falls + 1},
    "Everyone exercises": {"exercise": 1},
    "Nobody takes steroids now": {"glucocorticoids": 0},
    "Everyone has a disease that weakens bone": {"secondary_osteoporosis": 1},
    "No earlier fracture counts": {"prior_fractures": 0, "recent_fracture": 0},
    "Fractures before 50 count too": {
        "prior_fractures": np.fmax(older.prior_fractures, older.past_fracture)
    },
    "Men are compared with young men, not women": {
        "t_score": older.t_score.where(older.female == 1, as_men)
    },
    f"Those written as {OLDEST} are 85": {"age": older.age.replace(OLDEST, 85)},
}
rows = {}
for name, change in changes.items():
    changed = older.assign(**change)
    rows[name] = {
        "Garvan, hip": (garvan_risk(changed, "hip", 10) >= hip_threshold).mean(),
        "KFRS centred": (
            wider_risks(changed)["KFRS centred"] >= major_threshold
        ).mean(),
    }
assumed = 100 * pd.DataFrame(rows).T.rename_axis("assumption")
report.table(
    "assumptions",
    assumed,
    "Percent of these people who are flagged, without weights",
)
report.say(
    f"Garvan flags from {assumed['Garvan, hip'].min():.0f}% to {assumed['Garvan, hip'].max():.0f}% of them. "
    f"FRAX flags {flagged.FRAX.mean():.0%}."
)

# %% [markdown]
# ## Fractures on the scan
#
# The [radiomics study](../radiomics/models.ipynb) set its model against the [T-score](../../book/glossary.md#T-score) and FRAX, on
# nine fractures. NHANES has no CT, but its [DXA](../../book/glossary.md#DXA) scans of the spine were read for fractures, so we
# can at least measure those rivals well. We take the women of 50 and over.

# %%
from sklearn.metrics import roc_auc_score

spine = survey.table("DXXVFA", ["DXXVFAST"]).DXXVFAST.map({1: 0, 2: 1})
women = people.query("female == 1").assign(broken=spine).dropna(subset="broken")
scores = {
    "Age alone": women.age,
    "T-score, total hip": -women.bmd_total_hip,  # the same order as its T-score
    "T-score, femoral neck": -women.t_score,
    "FRAX": women.frax_major,
    "KFRS": kfrs_model(centred=True).risk(women, 7),
}
pd.Series({name: roc_auc_score(women.broken, s) for name, s in scores.items()})

# %% [markdown]
# Those are [AUCs](../../book/glossary.md#AUC), without weights. `evaluate` adds intervals, and compares each with age.

# %% tags=["hide-input"]
judged = evaluate(Binary(women.broken), scores, measures=["auc"])
aucs = judged.summary.droplevel("measure")
over_age = judged.contrasts.xs(
    ("Age alone", "auc"), level=["reference", "measure"]
).drop(columns="p")
weighted = pd.DataFrame(
    {
        name: screening.weighted_gain(survey, women.broken, scores[name], women.age)
        for name in over_age.index
    }
).T.rename_axis("model")
table = pd.concat(
    {
        "AUC": aucs,
        "Gain over age": over_age,
        "The gain, with survey weights": weighted,
    },
    names=["column"],
)
caption = f"{len(women):,} women, of whom {women.broken.sum():.0f} have a vertebral fracture"
report.table("vertebral", table, caption, across="column")
for name, row in {
    "age": "Age alone",
    "t_score": "T-score, total hip",
    "frax": "FRAX",
    "kfrs": "KFRS",
}.items():
    report.result(f"real_vertebral_auc_{name}", aucs.loc[row])
report.claim("real_t_score_auc", aucs.loc["T-score, total hip"])
report.claim("real_frax_auc", aucs.loc["FRAX"])
report.claim("real_adds_to_age", over_age.loc["KFRS"])
theirs = {
    name: paper("radiomics", f"auc.rows.{name}.test")
    for name in ("t_score_total_hip", "frax_major")
}
report.say(
    f"The paper gave the total hip T-score {theirs['t_score_total_hip']}, and FRAX {theirs['frax_major']}."
)
report.depends_on(survey.read)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
gain = over_age.loc["FRAX"]
report.say(
    f"Garvan and FRAX put people in much the same order, but disagree on whether to flag {sum(only.values()) / len(older):.0%} "
    f"of them. Death explains {closed:.0%} of the gap between their mean risks. For fractures already in the spine, FRAX adds "
    f"{with_interval(gain.estimate, gain.low, gain.high)} to the AUC of age alone."
)

# %% [markdown]
# ## What this can and cannot show
#
# Agreement is not accuracy: only follow-up could say whose risks come true. These are Americans,
# and two of the calculators were made elsewhere. A fracture on the scan may be decades old, and if
# the woman knew of it, it is already among the inputs of FRAX and KFRS. A new model for the spine
# should still have to beat age.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `falls` to 2. How many people does Garvan alone now flag?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
fallers = garvan_risk(older.assign(falls=2), "hip", 10) >= hip_threshold
alone = (fallers & ~flagged.FRAX).sum()
report.say(f"{alone:,} with 2 falls, and {only['Garvan']:,} with {falls}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# FRAX does not ask about falls, so it stays as it was. Falls can only raise Garvan's risks, so
# assuming none gives the fewest people that it alone would flag.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Flag people by `hip["Garvan, with death"]`. How many does it flag whom FRAX
# does not?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
left = (hip["Garvan, with death"] >= hip_threshold) & ~flagged.FRAX
report.say(f"{left.sum():,}, where Garvan as published has {only['Garvan']:,}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Death takes most from the oldest, who are far above the threshold either way. So it can explain much
# of the gap in mean risk, and fewer of the disagreements about treatment.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The calculators correlate at 0.9, so it does not matter which one we use."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A correlation ignores size: double every risk, and it does not change. Treatment turns on a threshold,
# and so on size.
