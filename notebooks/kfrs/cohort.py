# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A cohort from insurance claims
#
# Can a routine health check, with no bone scan, say who will break a bone? The Korean Fracture Risk
# Score (KFRS) ([Kim et al.](../../book/references.bib#kfrs_paper)) was built to do that. Its authors sampled two million people who
# had a national check-up in 2006, kept about 718,000 aged 50 to 90, and followed them through their
# insurance claims to the end of 2013.
#
# **You will learn** how rules turn bills into risk factors, and how to compute a rate from
# person-years.

# %% [markdown] tags=["lesson"]
# Claims are bills, not research data. This chapter turns them into one row a person. The real
# records are closed, so we make up tables of the same kind and size. They include near misses, such
# as a fracture that was only suspected, and the rules must reject those.

# %%
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers import figures
from helpers.parameters import (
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
from helpers.studies import kfrs
from helpers.studies.kfrs import descriptive, plots
from helpers.survival import incidence_rate

# %% tags=["parameters"]
# Seed of the synthetic cohort and of the split into halves.
seed: Seed = 1
# Size of the synthetic cohort. The default is that of the paper's Table 1.
n: Annotated[int, Between(2000, 5_000_000)] = 718_508
# A table with one row a person. Empty means synthetic.
data: Location = ""
# Your names, codes and units for our columns, if they differ.
columns: Columns = {}
# The text encoding of your table, if it is not UTF-8, UTF-16 or Windows-1252.
encoding: ByFile = ""
# The sheet to read, if your workbook has several.
sheet: ByFile = ""
# What a blank outcome in your table means.
blank_outcome: BlankOutcome = "stop"
# Whether a fracture at time zero in your table was already there (prevalent) or is new.
time_zero: TimeZero = "stop"
# Multiplies the generator's death rates, which are our assumption.
mortality: Annotated[float, Between(0, 10)] = 1.0

# %%
report = Report("kfrs/cohort", globals())

# %% [markdown]
# ## The rules
#
# Each risk factor looks back over a fixed window before the check-up, and the outcome looks
# forward from it. Nothing that happens after the check-up may define a risk factor.
#
# | Fact | Source | Rule |
# |---|---|---|
# | Age, BMI | Check-up | Four bands each. BMI is weight in kg over height in metres squared |
# | Smoking, alcohol, exercise | Questionnaire | For a year or more; 5 units a day (women 3); weekly |
# | Recent fracture | Claims | In the past two years |
# | Glucocorticoids | Prescriptions | By mouth, for over 30 days in the past year |
# | Rheumatoid arthritis | Claims | Three visits or two admissions in the past year |
# | Secondary osteoporosis | Both | A listed disease or drug that weakens bone |
# | **Fracture** | Claims | An [ICD](../../book/glossary.md#ICD) code for the spine, hip, upper arm or wrist, with a procedure |

# %% [markdown] tags=["lesson"]
# This is the SQL that applies them, on DuckDB. A table of your own already has one row a person, so
# it skips this step.

# %% tags=["lesson", "remove-input"]
report.listing(kfrs.QUERY, "sql")

# %%
cohort = kfrs.load(report.request, simulate=kfrs.Settings(n, seed, mortality))
people = report.cohort(cohort)

# %%
report.figure(
    "attrition",
    figures.attrition(
        "People",
        len(people) + sum(cohort.left_out.values()),
        cohort.left_out,
        "Cohort",
    ),
    "Who was left out, and why.",
    "A flow chart from everyone to the cohort, with the number lost at each rule.",
)
report.private(
    "people",
    people.filter([*kfrs.SCHEMA.by_name, "half"]),
    "The first rows of the analysis table",
)

# %% [markdown]
# Each person's follow-up ends in one of three ways: a fracture (`event` 1), death without one (2),
# or neither by the last contact (0), which is called [censoring](../../book/glossary.md#censoring).
#
# ## Who took part
#
# Within each sex, a random half is used to *develop* the model and the other half to *validate* it.
# Table 1 shows that chance makes the halves alike.

# %%
table_1 = {
    sex: descriptive.table_1(group) for sex, group in kfrs.by_sex(people).items()
}

# %% tags=["lesson", "hide-input"]
for sex, table in table_1.items():
    table["the_paper"] = descriptive.printed_table_1(sex)

# %% tags=["hide-input"]
for sex, table in table_1.items():
    report.table(
        f"table_1_{sex}", table, f"Table 1, {sex}. Means (SD) and counts (percent)"
    )

# %% [markdown]
# ## How often bones break
#
# People are followed for different lengths of time, so we divide the fractures by the total years
# of follow-up, called *person-years*.

# %% tags=["lesson"]
totals = people.assign(fractures=people.event == 1)
totals = totals.groupby("sex")[["fractures", "time_years"]].sum().astype(int)
totals.assign(per_1000_years=1000 * totals.fractures / totals.time_years)

# %% [markdown]
# `incidence_rate` makes that division, and adds a 95% interval.

# %% tags=["hide-input"]
overall = {
    sex: incidence_rate(p.time_years, p.event)
    for sex, p in kfrs.by_sex(people).items()
}
report.table(
    "rates",
    pd.DataFrame(overall).T.rename_axis("sex"),
    "Fractures per 1,000 person-years",
)

# %% tags=["lesson", "hide-input"]
report.result(
    "gap_rate",
    overall["women"].estimate
    - 1000 * totals.fractures["female"] / totals.time_years["female"],
)

# %% [markdown]
# The paper's Table 2 breaks the rate down by age and site.
# Each site has its own first fracture, so the sites add up to more than the total.

# %% tags=["hide-input"]
for half in ("development", "validation"):
    rates = {
        sex.capitalize(): descriptive.table_2(p)
        for sex, p in kfrs.by_sex(people, half).items()
    }
    caption = (
        f"Table 2, {half} half. Fractures per 1,000 person-years (95% interval)"
    )
    table = pd.concat(rates, names=["sex"])
    report.table(
        f"table_2_{half}", table, caption, across="site", fold=half == "validation"
    )

# %% [markdown]
# A patient wants a risk, not a rate. The curves show the share who have fractured by each year. They
# use the [Aalen-Johansen estimator](../../book/glossary.md#Aalen-Johansen%20estimator), which [allows for death](../foundations/competing_risks.ipynb).

# %% tags=["hide-input"]
curves = {
    s: c
    for s, p in kfrs.by_sex(people).items()
    if len(c := descriptive.incidence_curves(p))
}
if curves:
    report.figure(
        "incidence",
        plots.each_sex(curves, plots.incidence, sharey=True),
        "Cumulative incidence of fracture by age, with 95% intervals.",
        "Rising curves of the share who have fractured, one for each age band and sex.",
    )

# %% [markdown] tags=["lesson"]
# ## Checking the paper's arithmetic
#
# A rate is fractures over person-years, so Table 2 reveals the person-years that the paper used.

# %% tags=["lesson"]
implied = {}
for sex in ("men", "women"):
    row = next(
        r for r in paper("kfrs", "table_2.rows") if r["sex"] == sex
    )  # all ages, any site
    size = paper("kfrs", f"table_1.n.development_{sex}")
    implied[sex] = 1000 * row["events"] / row["rate"] / size

# %% tags=["lesson", "hide-input"]
stated, sizes = paper("kfrs", "cohort"), paper("kfrs", "table_1.n")
remain = stated["sampled"] - sum(
    v for k, v in stated.items() if k.startswith("excluded")
)
in_table = sizes["total_men"] + sizes["total_women"]
report.say(
    f"Table 2 implies {implied['men']:.1f} years for each man and {implied['women']:.1f} for each "
    "woman, where the text says {men} and {women}. ".format(
        **stated["mean_follow_up_years"]
    )
    + f"The exclusions leave {remain:,} people, and Table 1 holds {in_table:,}."
)
report.claim("cohort_size", remain)
report.claim("table_1_total", in_table)
for sex, years in implied.items():
    report.claim(f"follow_up_{sex}", years)
for claim, back in zip(
    ("table_1", "table_2"), descriptive.shares_recovered(people), strict=True
):
    report.claim(claim, back.sum(), truth=len(back))

# %% [markdown] tags=["lesson"]
# The longer times suggest that the paper's clock did not stop at death. Ours does, which gives
# higher rates from the same fractures, most of all in the old.

# %% tags=["lesson", "hide-input"]
halves = kfrs.by_sex(people, "development").items()
beside = pd.concat(
    {s.capitalize(): descriptive.beside_table_2(p, s) for s, p in halves},
    names=["sex"],
)
caption = "Table 2 beside ours. Any fracture per 1,000 person-years, in the development half"
report.table("table_2_beside", beside, caption, across="source")

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
for sex, rate in overall.items():
    report.result(f"rate_{sex}", rate)
    report.say(f"Of 1,000 {sex}, about {rate.estimate:.1f} break a bone each year.")
report.result("deaths", (people.event == 2).sum())

# %% [markdown]
# The [next chapter](model.ipynb) asks whether a check-up can tell which of them it will be.

# %% [markdown]
# ## What this can and cannot show
#
# A cohort holds only the fractures that its source records. Requiring a procedure, as the paper did,
# makes each fracture more certain, but misses the many spine fractures that are never set or fixed.

# %% [markdown] tags=["lesson"]
# The generator is given Tables 1 to 3. Finding them again in synthetic data tests our rules and
# code, and says nothing new about Korea.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `mortality` to 3. Why does the fracture *rate* rise, although the
# generator makes the same number of fractures?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
worlds = {
    f"Mortality × {m}": kfrs.load(
        report.request, simulate=kfrs.Settings(40_000, seed, m)
    ).frame
    for m in (1, 3)
}
rates = {name: incidence_rate(p.time_years, p.event) for name, p in worlds.items()}
report.table("solution_mortality", pd.DataFrame(rates).T, "A smaller cohort, twice")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The dead add no more person-years, so the same fractures are divided by less time.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Compare the fracture rates of people with and without a recent fracture.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
groups = people.groupby(people.recent_fracture.map({0: "no", 1: "yes"}))
rates = groups[["time_years", "event"]].apply(
    lambda p: incidence_rate(p.time_years, p.event)
)
report.table("solution_recent", rates, "Fractures per 1,000 person-years")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A recent fracture goes with a much higher rate. This comparison is crude, since it holds nothing
# else equal. The next chapter does.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "With 718,000 people, the cohort represents all Koreans over 50."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Size removes chance, not bias. These people were well enough to attend a check-up, and those
# already treated for osteoporosis were left out. The paper itself quotes national rates of 6.3 in
# men and 20.5 in women, well above its own.
