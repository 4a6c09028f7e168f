# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Time, censoring and death
#
# What share of 75-year-olds will break a bone within ten years? Counting sounds easy. But some people
# move away before ten years are up, and some die. Those two endings look alike in a spreadsheet, and
# treating them alike gives the wrong answer.
#
# **You will learn** why censoring and death differ, two ways to estimate a risk over time, and how
# to fit Cox and Fine-Gray models.

# %%
import numpy as np
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers import figures
from helpers.figures import sketches
from helpers.parameters import Between, Seed
from helpers.report import Report
from helpers.survival import FineGrayFitter, cumulative_incidence

# %% tags=["parameters"]
# Seed of the simulated people.
seed: Seed = 1
# Number of simulated people.
n: Annotated[int, Between(500, 500_000)] = 5000
# Deaths a year for each non-smoker. Smokers die three times as fast.
death_rate: Annotated[float, Between(0, 0.1)] = 0.05

# %%
report = Report("foundations/competing_risks", globals())

# %% [markdown]
# ## Six people
#
# Each is followed until one of three things happens, which we code as `event`: a fracture (1), death
# (2), or the loss of contact (0). The last is [censoring](../../book/glossary.md#censoring). A censored person may still fracture,
# out of our sight. A dead one cannot, so death is a [competing risk](../../book/glossary.md#competing%20risk).

# %%
six = pd.DataFrame({"years": [1, 2, 3, 4, 5, 6], "event": [2, 1, 0, 2, 1, 0]})
six["at_risk"] = [6, 5, 4, 3, 2, 1]  # still being followed just before that time
six

# %% tags=["hide-input"]
report.figure(
    "timelines",
    sketches.timelines(six.years, six.event),
    "The same six people. Each line is one follow-up.",
    "Six lines of rising length, ending in a death, a fracture or lost contact.",
)

# %% [markdown]
# ## Kaplan-Meier, by hand
#
# In year 2, one of the five people at risk fractures, so four fifths get through. In year 5, one of
# two does. The [Kaplan-Meier estimator](../../book/glossary.md#Kaplan-Meier%20estimator) multiplies these chances: 4/5 × 1/2 stay free of
# fracture, which leaves a risk of 60%. People who are censored simply leave the count, as if they
# would fare like those who remain.

# %%
fracture_step = (six.event == 1) / six.at_risk
six["Kaplan-Meier risk"] = 1 - (1 - fracture_step).cumprod()
six

# %% [markdown]
# But we have just treated the two who died in the same way, as if they too could fracture later.
#
# ## Aalen-Johansen, by hand
#
# To fracture in a given year, you must first reach it alive and unbroken. So the
# [Aalen-Johansen estimator](../../book/glossary.md#Aalen-Johansen%20estimator) multiplies each year's step by the chance of getting that far, and
# adds up the results. The total is called the *cumulative incidence*.

# %%
any_step = (six.event != 0) / six.at_risk
reached = (1 - any_step).cumprod().shift(fill_value=1)
six["Aalen-Johansen risk"] = (reached * fracture_step).cumsum()
six

# %% [markdown]
# The second estimate is lower, because the dead no longer count as future fractures. lifelines, the
# usual Python library for follow-up, agrees with both of our sums.

# %%
from lifelines import AalenJohansenFitter, CoxPHFitter, KaplanMeierFitter

by_km = 1 - KaplanMeierFitter().fit(six.years, six.event == 1).predict(6)
by_aj = AalenJohansenFitter().fit(six.years, six.event, event_of_interest=1)
by_km, by_aj.predict(6)

# %% tags=["hide-input"]
report.result(
    "gap_incidence",
    by_aj.predict(6)
    - cumulative_incidence(six.years, six.event, [6]).estimate.iloc[0],
)

# %% [markdown]
# ## Which is right?
#
# In a simulation we can see everyone's fate, even after we lose contact. Here everybody's bones break
# at the same rate, 3% a year. Half of the people smoke, which in this made-up world does nothing to
# bone. It only makes them die sooner.

# %%
rng = np.random.default_rng(seed)
smoker = rng.integers(0, 2, n)
fracture = rng.exponential(1 / 0.03, n)
death = rng.exponential(1, n) / (max(death_rate, 1e-9) * np.where(smoker, 3, 1))
lost = rng.uniform(2, 25, n)

# %%
times = np.column_stack(
    [lost, fracture, death]
)  # in the order of the codes 0, 1 and 2
people = pd.DataFrame(
    {"years": times.min(axis=1), "event": times.argmin(axis=1), "smoker": smoker}
)
people.head()

# %% [markdown]
# Bonebook's `cumulative_incidence` makes the same estimates on many people, with intervals.
# The dotted line is the share who really did fracture.

# %% tags=["hide-input"]
grid = np.linspace(0, 10, 41)
kaplan_meier = cumulative_incidence(people.years, people.event == 1, grid)
aalen_johansen = cumulative_incidence(people.years, people.event, grid)
truth = [((fracture <= t) & (fracture < death)).mean() for t in grid]
curves = pd.concat(
    {"Aalen-Johansen": aalen_johansen, "Kaplan-Meier": kaplan_meier},
    names=["method"],
)
figure, ax = figures.canvas()
figures.bands(
    curves, "time", "estimate", "Years", "Have fractured", hue="method", ax=ax
)
ax.plot(grid, truth, color="black", linestyle=":", label="What really happened")
ax.legend()
figures.percent(ax.yaxis)
report.figure(
    "estimates",
    figure,
    "Two estimates of the risk of fracture, with 95% intervals, and the truth.",
    "Rising curves of risk over ten years from Kaplan-Meier and Aalen-Johansen, and a dotted true line.",
)
report.say(
    f"By ten years, {truth[-1]:.1%} fractured. Aalen-Johansen says "
    f"{aalen_johansen.estimate.iloc[-1]:.1%}, and Kaplan-Meier {kaplan_meier.estimate.iloc[-1]:.1%}."
)
report.result("aalen_johansen", aalen_johansen.iloc[-1])
report.result("kaplan_meier", kaplan_meier.iloc[-1])

# %% [markdown]
# Kaplan-Meier estimates the risk in a world where nobody dies. The more deaths there are, the further
# that lies from the world of our patients.
#
# ## Cox: how fast do bones break?
#
# The [hazard](../../book/glossary.md#hazard) is the rate of fracture among those still alive and unbroken: fractures for each
# *person-year*, which is one person followed for one year. The
# [Cox model](../../book/glossary.md#Cox%20model) estimates how a predictor multiplies it. A *hazard ratio* of 1 means no effect.
# lifelines calls it `exp(coef)`. It knows only one kind of event, so death counts as censoring.

# %%
cox = CoxPHFitter().fit(people.assign(event=people.event == 1), "years", "event")
cox.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]

# %% [markdown]
# ## Fine-Gray: who ends up with a fracture?
#
# The [Fine-Gray model](../../book/glossary.md#Fine-Gray%20model) ([Fine and Gray, 1999](../../book/references.bib#fine1999)) keeps the dead in the count, as people who will never
# fracture. Its ratio describes the cumulative incidence, and so the risk that a patient faces.
# lifelines has no such model, so Bonebook provides one that is called in the same way.

# %%
fine_gray = FineGrayFitter().fit(people, "years", "event")
fine_gray.summary[["exp(coef)", "exp(coef) lower 95%", "exp(coef) upper 95%"]]

# %% tags=["hide-input"]
ends = {
    "exp(coef)": "estimate",
    "exp(coef) lower 95%": "low",
    "exp(coef) upper 95%": "high",
}
both = pd.concat(
    {"Cox": cox.summary, "Fine-Gray": fine_gray.summary}, names=["model"]
)
ratios = both[list(ends)].rename(columns=ends).droplevel(1)
report.table("ratios", ratios, "The ratio for smokers against non-smokers")
report.result("cox_ratio", ratios.loc["Cox"])
report.result("fine_gray_ratio", ratios.loc["Fine-Gray"])

# %% [markdown]
# The true Cox ratio is 1, since we gave smoking no effect on bone. Whenever people can die, the true
# Fine-Gray ratio is below 1: smokers have fewer fractures, because fewer of them live long enough.
# Both are correct, as answers to different questions.
#
# ## Two Cox models give the risk too
#
# Fine-Gray is not the only way to a patient's risk. Fit a second Cox model, for death. In each moment,
# the chance of a fracture is the chance of being alive and unbroken, times the hazard of fracture. The
# sum of those chances is the risk. These are called *cause-specific* models.

# %%
two = pd.DataFrame({"smoker": [0, 1]}, ["Non-smoker", "Smoker"])
moments = np.linspace(0, 10, 501)
breaking = cox.predict_cumulative_hazard(two, moments)
dying = 0 * breaking
if (people.event == 2).sum() >= 20:  # with fewer deaths there is nothing to fit
    deaths = CoxPHFitter().fit(
        people.assign(event=people.event == 2), "years", "event"
    )
    dying = deaths.predict_cumulative_hazard(two, moments)
by_two_models = (np.exp(-breaking - dying).shift() * breaking.diff()).sum()
by_two_models

# %% tags=["hide-input"]
happened = pd.Series((fracture <= 10) & (fracture < death)).groupby(smoker).mean()
risks = {
    "Two Cox models": by_two_models,
    "Fine-Gray": fine_gray.predict_cumulative_incidence(two, [10]).iloc[0],
    "What really happened": happened.set_axis(two.index),
}
report.table(
    "two_ways",
    100 * pd.DataFrame(risks),
    "Risk of fracture within ten years, in percent",
)

# %% [markdown]
# The two ways give much the same risks.
#
# ## What to take with you
#
# | To learn | Describe with | Model with |
# |---|---|---|
# | The risk that a patient faces | Aalen-Johansen | Fine-Gray, or a Cox model for each cause |
# | What acts on bone itself | The rate per person-year | Cox |
#
# The Dubbo study treats death as censoring, and the Korean one lets it compete. All of these methods
# assume that people who are lost resemble those who stay, and that everyone is followed from time
# zero. Bonebook does not support *late entry*, where people join some time after the clock has started.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `death_rate` to 0. What happens to the two curves, and to the two ratios?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
immortal = people.assign(
    years=np.minimum(lost, fracture), event=1 * (fracture < lost)
)
first = CoxPHFitter().fit(immortal, "years", "event").params_.smoker
second = FineGrayFitter().fit(immortal, "years", "event").params_.smoker
report.say(f"Cox gives {np.exp(first):.3f} and Fine-Gray {np.exp(second):.3f}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Both pairs coincide. With nothing to compete, the two questions are the same.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Use `fine_gray.predict_cumulative_incidence` to find the five- and ten-year
# risks of a smoker and a non-smoker.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
two = pd.DataFrame({"smoker": [0, 1]}, index=["Non-smoker", "Smoker"])
risks = 100 * fine_gray.predict_cumulative_incidence(two, [5, 10])
report.table("solution_risks", risks.rename_axis("years"), "Percent who fracture")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Wherever people can die, the smoker has the lower risk, and the gap grows with time as more
# smokers die first.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The Fine-Gray ratio for smoking is below 1, so smoking protects bone."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# We built this world, and know that it does not. Smokers avoid fractures only by dying first. Always
# read a Fine-Gray ratio beside the effect on the competing event.
