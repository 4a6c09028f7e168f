# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A network against regression, in real people
#
# The Dubbo thesis says that a neural network predicts hip fracture better than older models. In
# [our simulation](../dubbo/hip_network.ipynb) the answer depended on interactions that we had to
# invent. Real bodies have their own. Does a network find any that [logistic regression](../../book/glossary.md#logistic%20regression) misses?
#
# We ask it twice of [NHANES](screening.ipynb): who has osteoporosis on a scan, and who has broken a
# hip? The survey meets each person once, so the fractures are *past* ones. That is not the thesis's
# question about the next ten years, but it is the nearest that open data come.
#
# **You will learn** to compare a Keras network fairly with regression, and to read a learning curve:
# how a method improves as it is given more people.

# %%
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers.learning import networks
from helpers.parameters import Between, Nhanes, Seed
from helpers.real import Survey, curves, screening
from helpers.real.people import OLDEST, adults
from helpers.report import Report
from helpers.wording import with_interval

# %% tags=["parameters"]
# A folder of NHANES files, from `bonebook fetch nhanes DIR`. Empty shows the recorded run.
nhanes: Nhanes = ""
# Seed of the folds and the models.
seed: Seed = 1
# Folds of cross-validation.
folds: Annotated[int, Between(2, 20)] = 5
# The youngest age. The last cycle asked nobody under 50 about osteoporosis.
youngest_age: Annotated[float, Between(50, 70)] = 50
# The sizes of the hidden layer to choose from.
hidden_sizes: list[Annotated[int, Between(1, 128)]] = [2, 8]
# The penalties on the squared weights to choose from.
penalties: list[Annotated[float, Between(0, 1)]] = [0.0001, 0.0005, 0.0025]
# Passes over the training set, as a multiple of ten.
epochs: Annotated[int, Between(10, 5000)] = 200
# The numbers of people to learn from, besides all of them.
sizes: list[Annotated[int, Between(200, 100_000)]] = [300, 1000, 3000]

# %%
report = Report("real/network", globals())

# %% [markdown]
# ## The people
#
# `adults` joins and recodes CDC's tables, as the [last chapter](screening.ipynb) did by hand. This
# time we keep people with or without diabetes. Each question has its own inputs.

# %%
survey = Survey(nhanes)
everyone = adults(survey)
inputs = {
    "osteoporosis": [
        "age",
        "female",
        "weight",
        "height",
        "past_fracture",
        "smoking",
    ],
    "hip_fracture": ["age", "female", "weight", "height", "bmd_neck"],
}
needed = [*inputs["osteoporosis"], "hip_fracture"]
rules = {
    f"Under {youngest_age:g}": everyone.age < youngest_age,
    "No scan of the hip": everyone.bmd_neck.isna(),
    "Lacks an input or an answer": everyone[needed].isna().any(axis=1),
}
people = report.cohort(survey.cohort(everyone, rules))
people = people.assign(osteoporosis=1 * (people.t_score <= -2.5))
people[list(inputs)].agg(["count", "sum"]).astype(int)

# %% [markdown]
# Those are the people and the cases. Look before modelling. A network helps if the pattern bends, or
# if one input changes what another means.

# %%
import matplotlib.pyplot as plt
import seaborn as sns

decade = (people.age // 10 * 10).astype(int).rename("Decade of age")
ax = sns.barplot(
    x=decade, y=people.osteoporosis, hue=people.sex, errorbar=("se", 2)
)
ax.set(ylabel="Share with osteoporosis")
plt.show()

# %% [markdown]
# Osteoporosis multiplies with each decade, in both sexes. Steady multiplying is just what logistic
# regression assumes. No survey weights are used in this chapter, except in its last table.
#
# ## One of each, by hand
#
# This is the [same network](../dubbo/hip_network.ipynb) as before: inputs on a common scale, one
# hidden layer, and a risk.

# %%
import keras


def network(inputs, hidden, penalty):
    small = keras.regularizers.L2(penalty)
    return keras.Sequential(
        [
            keras.Input((inputs,)),
            keras.layers.Normalization(),
            keras.layers.Dense(hidden, activation="tanh", kernel_regularizer=small),
            keras.layers.Dense(1, activation="sigmoid", kernel_regularizer=small),
        ]
    )


# %%
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

x, y = people[inputs["osteoporosis"]].to_numpy(), people.osteoporosis.to_numpy()
x_fit, x_new, y_fit, y_new = train_test_split(x, y, stratify=y, random_state=seed)
keras.utils.set_random_seed(seed)
first = network(inputs=x.shape[1], hidden=4, penalty=0.0005)
first.layers[0].adapt(x_fit)
first.compile(keras.optimizers.Adam(0.02), loss="binary_crossentropy")
first.fit(x_fit, y_fit, epochs=15, batch_size=512, verbose=0)
by_hand = roc_auc_score(y_new, first.predict(x_new, verbose=0))
by_hand

# %% [markdown]
# That is its [AUC](../../book/glossary.md#AUC) on a quarter of the people, whom it never saw. Now the rival.

# %%
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

line = make_pipeline(StandardScaler(), LogisticRegression()).fit(x_fit, y_fit)
roc_auc_score(y_new, line.predict_proba(x_new)[:, 1])

# %% [markdown]
# ## A fair contest
#
# One split and one setting prove little. `contest` holds everyone out in turn, by
# [cross-validation](../../book/glossary.md#cross-validation). Each method has six settings by default, and in each fold it uses the one that
# did best in the other folds. It repeats all this with fewer people to learn from.

# %%
logistics = [LogisticRegression(C=c) for c in (0.003, 0.01, 0.03, 0.1, 1, 10)]
training = {
    "optimizer": keras.optimizers.Adam(0.05),
    "epochs": epochs,
    "seed": seed,
}
contests = {}
for outcome, names in inputs.items():
    shapes = [
        (len(names), size, each) for size in hidden_sizes for each in penalties
    ]
    blueprints = [networks.blueprint(network(*shape)) for shape in shapes]
    contests[outcome] = curves.contest(
        blueprints,
        logistics,
        people[names],
        people[outcome],
        sizes,
        folds=folds,
        **training,
    )

# %% tags=["hide-input"]
titles = {
    "osteoporosis": "Osteoporosis on the scan",
    "hip_fracture": "A past hip fracture",
}
named = {titles[outcome]: each for outcome, each in contests.items()}
tried = contests["osteoporosis"].leads.index
report.slider(
    "learning_curves",
    {f"{size:,}": curves.curve_figure(named, k) for k, size in enumerate(tried)},
    "People learned from",
    "Learning curves, with 95% intervals. The titles give the network's lead in AUC at the upright line.",
    "The AUC of the network and of logistic regression against the number of people, for two outcomes.",
    start=-1,
)
aucs = pd.concat(
    {title: each.aucs for title, each in named.items()}, names=["outcome"]
)
leads = pd.concat(
    {title: each.leads for title, each in named.items()}, names=["outcome"]
)
report.table("aucs", aucs, "The points of the curves", across="model", fold=True)
report.table(
    "leads", leads, "The network's AUC minus that of regression", across="outcome"
)
lead = {outcome: each.leads.iloc[-1] for outcome, each in contests.items()}
best = {outcome: each.aucs.loc[tried[-1]] for outcome, each in contests.items()}
for outcome in contests:
    report.result(f"real_lead_{outcome}", lead[outcome])
    report.result(f"real_auc_network_{outcome}", best[outcome].loc["Network"])
    report.result(
        f"real_auc_logistic_{outcome}", best[outcome].loc["Logistic regression"]
    )
report.result("people", len(people))
report.result("near_keras", by_hand - best["osteoporosis"].estimate["Network"])
report.claim("real_network_osteoporosis", lead["osteoporosis"])
report.claim("real_network_hip", lead["hip_fracture"])

# %% [markdown]
# The bands overlap, but both methods are judged on the same people, so read the table of their
# differences. A method that finds more should pull ahead as the people grow in number.
#
# The small sizes flatter both methods a little, since their settings were still chosen on everyone in
# the other folds.
#
# ## How much do our choices matter?
#
# A hip broken at 20, in a car crash, has nothing to do with weak bone. The thesis studied only women.
# Ages stop at 80, and the people are not a simple sample. Each row judges the same models in another
# way.

# %% tags=["hide-input"]
subsets = {
    "Women only": people.female == 1,
    f"Nobody of {OLDEST} or over": people.age < OLDEST,
    "Nobody who broke a hip before 50": ~people.hip_before_50,
}
rows = {}
for outcome, each in contests.items():
    rows[titles[outcome], "As above"] = lead[outcome]
    for name, kept in subsets.items():
        rows[titles[outcome], name] = each.lead_among(people[outcome], kept)
    rows[titles[outcome], "Judged with survey weights"] = screening.weighted_gain(
        survey, people[outcome], *each.scores.to_numpy().T
    )
choices = pd.DataFrame(rows).T.rename_axis(["outcome", "choice"])
report.table("choices", choices, "The network's lead in AUC", across="outcome")
report.depends_on(survey.read)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
for outcome, gap in lead.items():
    does = (
        "beats"
        if gap.low > 0
        else "does worse than"
        if gap.high < 0
        else "does not clearly beat"
    )
    ours, theirs = best[outcome].estimate
    report.say(
        f"{titles[outcome]}: the network {does} logistic regression. Its AUC is {ours:.3f} against "
        f"{theirs:.3f}, a lead of {with_interval(gap.estimate, gap.low, gap.high)}."
    )

# %% [markdown]
# ## What this can and cannot show
#
# With a handful of inputs that each push the risk one way, there is little for a network to find.
# The thesis had inputs that NHANES lacks, such as falls, sway and strength, and they may interact.
#
# The AUC for hip fracture is low, and that is no mark against the thesis. Bone was scanned years
# after the fracture. Many who break a hip die or enter a nursing home, and so are never surveyed.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `penalties` to `[0]` and `hidden_sizes` to `[16]`. At which end of the
# learning curve does the network suffer most?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
names = inputs["osteoporosis"]
free = [networks.blueprint(network(len(names), 16, 0))]
loose = curves.contest(
    free,
    logistics,
    people[names],
    people.osteoporosis,
    sizes[:1],
    folds=folds,
    **training,
)
report.table(
    "solution_penalty",
    loose.leads,
    "The lead of 16 units with no penalty, for osteoporosis",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# With few people. A free network learns their quirks by heart. With thousands, the quirks cancel out,
# and the penalty matters less.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Give logistic regression the chance to bend, by putting scikit-learn's
# `SplineTransformer()` before it. Does its AUC on `x_new` rise?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
from sklearn.preprocessing import SplineTransformer

bent = make_pipeline(SplineTransformer(), LogisticRegression(max_iter=1000)).fit(
    x_fit, y_fit
)
straight, curved = (
    roc_auc_score(y_new, m.predict_proba(x_new)[:, 1]) for m in (line, bent)
)
report.say(
    f"Straight, it scores {straight:.3f}. With splines, it scores {curved:.3f}."
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Regression can bend too. If splines gain little, there were few bends for a network to find either.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The network did not win here, so networks are no use in medicine."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# This was a table of six well-understood columns. Networks earn their place where the inputs are raw
# and many, as when [outlining a vertebra](../radiomics/segmentation.ipynb) from a million voxels.
