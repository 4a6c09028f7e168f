# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A neural network for hip fracture
#
# In [logistic regression](../../book/glossary.md#logistic%20regression), each risk factor adds its own fixed amount. But thin bones may
# matter more in a woman who is also weak. That is an *interaction*, and a neural network can learn
# one without being told where to look. Does it predict hip fracture better?
#
# The thesis trained three networks on postmenopausal women: one on [BMD](../../book/glossary.md#BMD), one on other
# factors, and one on both. A conference paper of 2017, on 1,167 of the women, gives their
# accuracies as 82%, 84% and 87%, and an [AUC](../../book/glossary.md#AUC) of 0.94 for the last.
#
# **You will learn** to build, train and use a neural network in Keras, to tune it by
# cross-validation, and to compare it fairly with simpler models.

# %%
import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

# %% tags=["hide-input"]
from typing import Annotated, Literal

from helpers import figures
from helpers.bone.garvan import garvan_risk
from helpers.evaluation import (
    TimeToEvent,
    evaluate,
    events_needed,
    youden_threshold,
)
from helpers.figures import sketches
from helpers.learning import comparing, networks, networks_search, rivals
from helpers.parameters import (
    Between,
    BlankOutcome,
    ByFile,
    Columns,
    Location,
    Seed,
    TimeZero,
)
from helpers.report import Report
from helpers.studies import dubbo
from helpers.studies.dubbo import fractures, hip, interactions, saving
from helpers.wording import with_interval

# %% tags=["parameters"]
# Seed of the synthetic cohort, and of any split into folds.
seed: Seed = 1
# People in the synthetic cohort. The default gives 2,188 women and 1,324 men.
n: Annotated[int, Between(600, 200_000)] = 3512
# Assumed log hazard ratio of fracture per SD of the score, beyond its effect on BMD.
direct_effect: Annotated[float, Between(0, 1)] = 0.15
# Assumed strength of the interactions between risk factors for hip fracture.
interaction: Annotated[float, Between(0, 2)] = 0.25
# The inputs that measure bone.
bmd_inputs: list[str] = ["bmd_neck", "bmd_spine"]
# The other inputs.
other_inputs: list[str] = [
    "age",
    "weight",
    "height",
    "prior_fractures",
    "falls",
    "sway",
    "strength",
    "smoking",
    "alcohol",
    "calcium",
    "activity",
]
# The age from which a woman counts as postmenopausal.
youngest_age: Annotated[float, Between(18, 90)] = 50
# Years over which risk is predicted.
horizon: Annotated[float, Between(1, 20)] = 10
# Folds of cross-validation.
folds: Annotated[int, Between(2, 20)] = 5
# Times that the cross-validation is repeated. In a large cohort, the comparison of methods needs fewer.
repeats: Annotated[int, Between(1, 20)] = 5
# The share of women kept for the final test.
test_share: Annotated[float, Between(0.1, 0.6)] = 0.4
# The sizes of the hidden layer to choose from.
hidden_sizes: list[Annotated[int, Between(1, 128)]] = [2, 4, 8, 16]
# The penalty on the squared weights. The comparison of methods tries from a quarter of it to four times.
penalty: Annotated[float, Between(0, 1)] = 0.002
# Passes over the training set, as a multiple of ten.
epochs: Annotated[int, Between(10, 5000)] = 300
# Simulated women in the large cohorts of the experiment on interactions.
many_women: Annotated[int, Between(2000, 50_000)] = 10_000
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
# What a fracture at time zero means.
time_zero: TimeZero = "stop"
# For a yes/no outcome: cases were oversampled, so only discrimination is judged.
oversampled: bool = False
# For T-scores from your BMD: nhanes_iii (Hologic), or the young adults' [mean, SD] in g/cm².
t_score_reference: Literal["", "nhanes_iii"] | list[float] = ""

# %%
report = Report("dubbo/hip_network", globals())

# %% [markdown]
# ## The women and their outcome
#
# A case is a woman who breaks her hip within the horizon. One who dies first is a non-case. One who
# is lost to follow-up earlier has no known outcome, and simply dropping her would bias the risk. So
# those still followed get more weight, to stand in for her. That weight is used both in training and
# in judging. A plain yes/no outcome needs no weights.

# %%
garvan_inputs = ["age", "t_score", "prior_fractures", "falls"]
cohort = dubbo.load(
    report.request,
    [*bmd_inputs, *other_inputs, *garvan_inputs],
    needs=hip.OUTCOMES,
    t_score_reference=t_score_reference,
    simulate=dubbo.Settings(n, seed, direct_effect, interaction),
)
people = hip.women_of(report.cohort(cohort), youngest_age)

# %% tags=["hide-input"]
outcome = hip.outcome_of(people, horizon)
report.caution(hip.doubts(people, outcome, oversampled))
report.say(
    f"{len(outcome):,} of {len(cohort.frame):,} people are analysed. {outcome.case.sum():,} are "
    f"cases, and {(outcome.weight == 0).sum():,} were lost before the horizon."
)

# %% [markdown]
# We lock away a *test set* now. As in the thesis, every choice for the three networks is made on the
# *training set* alone.

# %%
sets = hip.input_sets(people, bmd_inputs, other_inputs)
x = {name: dubbo.numbers(people, inputs) for name, inputs in sets.items()}
fullest = list(sets)[-1]
train, test = hip.split(outcome, test_share, seed)
seen, unseen = outcome.take(train), outcome.take(test)

# %% tags=["hide-input"]
report.say(
    f"The training set has {seen.case.sum():,} cases, and the test set {unseen.case.sum():,}."
)

# %% [markdown]
# ## The network
#
# It has three layers. The *input* layer puts each factor on a common scale. Each unit of the
# *hidden* layer takes a weighted sum of the inputs, and bends it through an S-shaped curve. The
# *output* unit turns a weighted sum of those into a risk. Training adjusts the weights to fit the
# outcomes, and the penalty keeps them small, to limit [overfitting](../../book/glossary.md#overfitting).


# %% tags=["hide-input"]
drawn = sketches.network([dubbo.label(name) for name in sets[fullest]], hidden=4)
report.figure(
    "network",
    drawn,
    "The network on all inputs, with four hidden units. Each line is one weight to be learned.",
    "The named inputs, each joined to four hidden units, which all join one output.",
)

# %% [markdown]
# In Keras, a network is a list of layers. `Dense` joins every unit to all those of the layer
# before. `tanh` and `sigmoid` are S-shaped curves, and `L2` is the penalty on the squared weights.
# The *optimizer* moves the weights in small steps, whose size is its *learning rate*.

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


optimizer = keras.optimizers.Adam(learning_rate=0.03)

# %% [markdown] tags=["lesson"]
# ## Training one network in Keras
#
# To keep this first one simple, we take the training women whose outcome is known, and set some aside.
# One gap would turn every weight into `nan`, with no error, so `SimpleImputer` fills any with the median.

# %% tags=["lesson"]
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split

known = people.iloc[train].query("event_hip != 0 or time_hip > @horizon")
broke = ((known.event_hip == 1) & (known.time_hip <= horizon)).to_numpy(float)
inputs = known[bmd_inputs + other_inputs]
facts = pd.get_dummies(inputs, drop_first=True, dtype=float)
x_fit, x_new, y_fit, y_new = train_test_split(
    facts, broke, test_size=1 / 3, stratify=broke, random_state=seed
)
fill = SimpleImputer(strategy="median").fit(x_fit)
x_fit, x_new = fill.transform(x_fit), fill.transform(x_new)
x_fit.shape

# %% [markdown] tags=["lesson"]
# `adapt` shows the first layer the means and SDs. `compile` names the *loss*, the measure of error
# that training lowers. *Binary cross-entropy* is the loss of logistic regression: minus the log of the
# chance given to what happened. `fit` does the training. An *epoch* is one pass over the rows,
# taken a *batch* at a time. A small batch is noisy, so this network gets an optimizer of its own,
# with smaller steps.

# %% tags=["lesson"]
keras.utils.set_random_seed(seed)
first = network(inputs=x_fit.shape[1], hidden=4, penalty=penalty)
first.layers[0].adapt(x_fit)
first.compile(keras.optimizers.Adam(0.02), loss="binary_crossentropy")
history = first.fit(x_fit, y_fit, epochs=20, batch_size=128, verbose=0)
history.history["loss"][::4]

# %% [markdown] tags=["lesson"]
# The loss falls quickly and then levels off. `predict` gives a risk for each woman who was set
# aside.

# %% tags=["lesson"]
from sklearn.metrics import roc_auc_score

by_hand = first.predict(x_new, verbose=0).ravel()
roc_auc_score(y_new, by_hand)

# %% [markdown] tags=["lesson"]
# Its rival gets the same rows. It has a penalty too, which is stronger when `C` is smaller, and so it
# also needs its inputs on one scale.

# %% tags=["lesson"]
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

rival = make_pipeline(StandardScaler(), LogisticRegression(C=0.1)).fit(x_fit, y_fit)
roc_auc_score(y_new, rival.predict_proba(x_new)[:, 1])

# %% tags=["lesson", "hide-input"]
same = networks.Member(
    networks.blueprint(first), x_fit, y_fit, np.ones(len(y_fit)), seed
)
(stacked,) = networks.train([same], optimizer, epochs)
report.result(
    "near_keras",
    roc_auc_score(y_new, stacked.risk(x_new)) - roc_auc_score(y_new, by_hand),
)

# %% [markdown] tags=["lesson"]
# That is a whole neural network. Both AUCs rest on few fractures, so their gap means little. What remains is to choose its size with care, and to ask whether
# it was worth the trouble.

# %% [markdown]
# ## Choosing the hidden size
#
# The thesis used five-fold [cross-validation](../../book/glossary.md#cross-validation), repeated five times. That is 25 fits for each
# size and each set of inputs. To save time, `cross_validate` trains them side by side in one Keras
# model. Each still sees only its own rows, from which it takes its scaling and the medians that fill
# its gaps. We keep the size with the lowest held-out [Brier score](../../book/glossary.md#Brier%20score).

# %%
candidates = {
    (name, size): (
        networks.blueprint(network(len(inputs), size, penalty)),
        x[name].iloc[train],
    )
    for name, inputs in sets.items()
    for size in hip.sizes(hidden_sizes)
}
splits = networks_search.repeated_folds(seen, folds, repeats, seed)
trials = networks_search.cross_validate(
    candidates, seen, splits, optimizer, epochs, seed
)

# %% tags=["hide-input"]
scores = pd.DataFrame({key: trial.scores() for key, trial in trials.items()}).T
best = scores.brier.groupby(level=0, sort=False).idxmin()
shown = scores.assign(chosen=scores.index.isin(list(best))).rename_axis(
    ["inputs", "hidden_units"]
)
report.table("hidden_sizes", shown, "Held-out performance within the training set")

# %% [markdown]
# A *learning curve* follows the error as training goes on, pass by pass.
# The gap between the two lines is overfitting.

# %% tags=["hide-input"]
curve = trials[best[fullest]].learning_curve(epochs)
report.figure(
    "learning_curve",
    figures.bands(
        curve,
        "epoch",
        "brier",
        "Epoch",
        "Brier score (lower is better)",
        hue="rows",
    ),
    "The chosen network on the fullest set of inputs, averaged over the folds.",
    "The Brier score by epoch, on training folds and on held-out folds.",
)

# %% [markdown]
# ## The threshold, and the final networks
#
# To call a woman "high risk" we need a threshold. The thesis took the one that maximises
# [Youden's J](../../book/glossary.md#Youden%27s%20J). We find it on the held-out risks from cross-validation. Then each chosen network
# is trained once more, on the whole training set.

# %% tags=["hide-input"]
thresholds = {
    name: youden_threshold(seen, trials[key].held_out().mean(axis=0))
    for name, key in best.items()
}
members = [networks_search.member(*candidates[key], seen, seed) for key in best]
final = dict(
    zip(best.index, networks.train(members, optimizer, epochs), strict=True)
)
model = final[fullest].to_keras()
weights = model.count_params()
report.caution(
    events_needed(int(seen.case.sum()), weights, "the fullest network", among=seen)
)
if any(
    networks_search.still_learning(final[name], x[name].iloc[train])
    for name in sets
):
    report.caution(
        "A network was still changing when training stopped. Raise `epochs`."
    )

# %% [markdown]
# ## The test
#
# Only now do we open the test set. Read accuracy with care: when few women fracture, saying "no" to
# everyone is very accurate, and finds nobody. [Sensitivity](../../book/glossary.md#sensitivity) and
# [specificity](../../book/glossary.md#specificity) say more.

# %% tags=["hide-input"]
risks = {name: final[name].risk(x[name].iloc[test]) for name in sets}
judged = evaluate(unseen, risks, measures=["auc", "observed_expected"])
measures = ["auc", "sensitivity", "specificity"]
measures += [] if oversampled else ["accuracy", "observed_expected"]
results = pd.concat([judged.summary, judged.at_threshold(thresholds)]).loc[
    list(sets), measures, :
]
report.table("networks", results, "The networks on the test set", across="model")
if not oversampled:
    report.say(
        f"The fullest network flags a risk of {thresholds[fullest]:.1%} or more. Flagging nobody "
        f"would be {unseen.mean(~unseen.case).value:.1%} accurate."
    )

# %% tags=["hide-input"]
report.figure(
    "roc",
    figures.roc(judged),
    "The networks on the test set. The diagonal is chance.",
    "One ROC curve for each network.",
)

# %% tags=["hide-input"]
learned = evaluate(
    seen, {"": final[fullest].risk(x[fullest].iloc[train])}, measures=["auc"]
).summary.iloc[0]
report.say(
    f"The fullest network has an AUC of {learned.estimate:.3f} on its training set, and {results.estimate[fullest, 'auc']:.3f} on the test set."
)
report.result("auc_network_training", learned)

# %% tags=["hide-input"]
report.result("auc_network_test", results.loc[fullest, "auc"])
report.claim("network_auc", results.loc[fullest, "auc"])
if not oversampled:
    report.claim("network_accuracy", 100 * results.loc[fullest, "accuracy"])

# %% [markdown]
# ## Which inputs matter?
#
# Shuffle one input among the women of the test set, and see how much AUC is lost. This shows what
# the network leans on, which need not be what causes fractures. Inputs that move together, such as
# the two BMDs, can share the credit.

# %%
losses = networks_search.importance(
    final[fullest], x[fullest].iloc[test], unseen, seed
)

# %% tags=["hide-input"]
report.figure(
    "importance",
    figures.forest(
        losses.rename(dubbo.label), "input", "AUC lost by shuffling", reference=0
    ),
    "The importance of each input to the fullest network, with 95% intervals.",
    "The loss in AUC for each input, from the largest to the smallest.",
)

# %% tags=["hide-input"]
report.say(f"The network leans most on {dubbo.label(losses.index[0])}.")

# %% [markdown]
# ## Against older methods
#
# One test set with few fractures cannot rank methods: another split would rank them otherwise. So
# here every woman takes her turn to be held out, in one round of folds or more. Every method gets the same
# inputs, folds and weights, and the same care. It has several settings, and in each fold it uses the
# one that did best in the other folds.
#
# First the network, with each size and each penalty. The networks on fewer inputs keep their size.

# %% tags=["hide-input"]
rounds = comparing.rounds(len(people), repeats)
everyone = networks_search.repeated_folds(outcome, folds, rounds, seed)
grid = {
    (name, size, each): (
        networks.blueprint(network(len(sets[name]), size, each)),
        x[name],
    )
    for name, size in candidates
    for each in hip.penalties(penalty)
    if name == fullest or (name, size) == best[name]
}
searched = networks_search.cross_validate(
    grid, outcome, everyone, optimizer, epochs, seed
)
methods = {}
for (name, *_), trial in searched.items():
    label = "Network" if name == fullest else f"Network: {name}"
    methods.setdefault(label, []).append(trial.held_out())

# %% [markdown]
# *Nearest neighbours* gives a woman the risk seen among the training women most like her. A *support
# vector machine* (SVM) draws a curved boundary between cases and the rest. `held_out` fills the gaps and
# scales the inputs within each fold, and then fits each setting.

# %%
logistics = [
    LogisticRegression(C=c, max_iter=1000) for c in (0.01, 0.03, 0.1, 0.3, 1)
]
options = {
    "Logistic regression": logistics,
    "Nearest neighbours": [
        rivals.WeightedNeighbours(k) for k in (15, 50, 150, 400)
    ],
    "SVM": [SVC(C=c, class_weight="balanced") for c in (0.03, 0.3, 3)],
}
methods |= {
    name: rivals.held_out(o, x[fullest], outcome, everyone)
    for name, o in options.items()
}

# %% tags=["hide-input"]
if len(people) > rivals.MOST_FOR_SVM:
    report.say(
        f"An SVM slows sharply with size, so it saw at most {rivals.MOST_FOR_SVM:,} women."
    )

# %% [markdown]
# The [Cox model](../../book/glossary.md#Cox%20model) needs follow-up times. The published Garvan equation is not fitted at all, and
# needs a [T-score](../../book/glossary.md#T-score). Both treat death as [censoring](../../book/glossary.md#censoring), so we compare only how well each
# method orders the women.

# %% tags=["hide-input"]
if isinstance(outcome, TimeToEvent):
    table = fractures.survival_table(people, "hip", sets[fullest])
    fitters = [CoxPHFitter(penalizer=each) for each in (0.001, 0.01, 0.1)]
    methods["Cox model"] = rivals.held_out_cox(fitters, table, everyone, horizon)
if dubbo.usable(people, garvan_inputs) == garvan_inputs:
    known = dubbo.numbers(people, garvan_inputs)
    known = known.fillna(known.median()).assign(sex="female")
    methods["Garvan equation"] = rivals.unfitted(
        garvan_risk(known, "hip", 10), everyone
    )
else:
    report.say(
        "Garvan is left out. It needs age, prior fractures, falls, and a T-score or `t_score_reference`."
    )

# %% [markdown] tags=["lesson"]
# The synthetic fractures are built on Garvan, which favours it. We also know each woman's true risk,
# which no method can expect to beat.

# %% tags=["lesson", "hide-input"]
truth = dubbo.true_risk(
    cohort.truth.loc[people.index], "hip", horizon, death_competes=True
)
methods["True risk"] = rivals.unfitted(truth, everyone)

# %%
aucs, leads = comparing.compare(outcome, methods, everyone, "Network")

# %% tags=["hide-input"]
both = pd.concat({"AUC": aucs, "The network's lead": leads}, names=["column"])
caption = f"Each method on all {len(people):,} women, in {rounds} × {folds} folds"
report.table("comparison", both, caption, across="column")

# %% tags=["hide-input"]
lead = leads.loc["Logistic regression"]
report.result("auc_network", aucs.loc["Network"])
report.result("auc_logistic", aucs.loc["Logistic regression"])
report.result("network_minus_logistic", lead)
if "Both" in sets:
    report.claim("both_beats_bmd", leads.loc["Network: BMD only"])
    report.claim("both_beats_other", leads.loc["Network: Other factors"])

# %% [markdown] tags=["lesson"]
# ## When does a network win?
#
# It needs two things: interactions to find, and enough fractures to find them in. In a simulation we
# can vary both. We train the largest network and logistic regression on new cohorts, from no
# interaction up to very strong ones, and test them on many other women. Each chooses its penalty by
# cross-validation. The true risk shows how much there was to gain.

# %% tags=["lesson", "hide-input"]
shape = len(sets[fullest]), max(hidden_sizes)
blueprints = [
    networks.blueprint(network(*shape, each)) for each in hip.penalties(penalty)
]
sizes, strengths = (
    sorted({500, len(people), many_women}),
    sorted({0, 0.25, 0.5, 1, interaction}),
)
plan = {"years": horizon, "optimizer": optimizer, "epochs": epochs, "seed": seed}
experiment = interactions.interaction_study(
    blueprints,
    logistics,
    sets[fullest],
    sizes,
    strengths,
    direct_effect=direct_effect,
    **plan,
)

# %% tags=["lesson", "hide-input"]
report.slider(
    "interactions",
    {
        f"{size:,}": interactions.interaction_figure(experiment, size)
        for size in sizes
    },
    "Women in the cohort",
    "Above zero, a model beats logistic regression. Each point is one training run.",
    "Gain in AUC over logistic regression against the strength of interaction.",
    start=sizes.index(len(people)),
)
report.table(
    "interactions",
    experiment,
    "The numbers behind the figure",
    across="model",
    fold=True,
)
ceiling = experiment.loc[len(people), interaction, "True risk"]
chance = interactions.power(ceiling, max(sizes), len(people))
report.say(
    f"At this cohort's strength of {interaction:g}, even the true risk leads logistic regression by "
    f"{ceiling.estimate:.3f}. A study of {len(people):,} women would show that {chance:.0%} of the time."
)
report.result("power_network", chance)
report.claim("network_beats_logistic", lead, power=chance)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
does = (
    "beats"
    if lead.low > 0
    else "does worse than"
    if lead.high < 0
    else "does not clearly beat"
)
report.say(
    f"The network {does} logistic regression. Its AUC is {aucs.estimate['Network']:.3f} against {aucs.estimate['Logistic regression']:.3f}, a lead of {with_interval(lead.estimate, lead.low, lead.high)}."
)

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# On synthetic women, the generator sets the best AUC that any model can expect. We did not adjust
# it to reach 0.94, so our AUC neither confirms nor refutes that figure. For scale, a Cox model
# reached 0.85 on the women of Dubbo in 2007.

# %% [markdown]
# Few fractures give wide intervals, within which methods can change places by chance. The intervals
# leave out chance in the fits.
#
# For use elsewhere, we take the settings with the best held-out Brier score, and fit them on all of
# the women. The network is saved with its scaling inside, so it takes measurements in their own
# units. A small file beside it lists them in order. Unless cases were oversampled, the network and
# the logistic regression are also saved as plain numbers, for [scoring patients](../practice/score_patients.ipynb).

# %% tags=["hide-input"]
chosen = [key for key in grid if key[0] == fullest][
    comparing.best(outcome, methods["Network"])
]
(kept,) = networks.train(
    [networks_search.member(*grid[chosen], outcome, seed)], optimizer, epochs
)
line = youden_threshold(outcome, searched[chosen].held_out().mean(axis=0))
about, path = (
    saving.outcome_name(outcome, oversampled),
    report.path("models/hip_network.keras"),
)
notes = {"data": cohort.origin, "outcome": about, "threshold": line}
saving.save_network(path, kept, people[sets[fullest]], cohort.schema, **notes)
portable = saving.network_model(kept, people, cohort.schema, sets[fullest], about)
if not portable:
    report.say(
        "Only networks of tanh, sigmoid and relu layers are saved as JSON too."
    )
if portable and not oversampled:
    report.model("hip_network", portable, cohort.schema)
if not oversampled:
    logistic = logistics[comparing.best(outcome, methods["Logistic regression"])]
    regression = rivals.fitted(logistic, x[fullest], outcome)
    saved = saving.logistic_model(
        regression, people, cohort.schema, sets[fullest], about
    )
    report.model("logistic_hip", saved, cohort.schema)
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `penalty` to 0 and `hidden_sizes` to `[16]`. What happens to the AUC on
# the training set, and on the test set?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
x_train, x_test = x[fullest].iloc[train], x[fullest].iloc[test]
blueprint = networks.blueprint(network(x_train.shape[1], hidden=16, penalty=0))
(free,) = networks.train(
    [networks_search.member(blueprint, x_train, seen, seed)], optimizer, epochs
)
parts = {"Training set": (seen, x_train), "Test set": (unseen, x_test)}
rows = {
    k: evaluate(y, {k: free.risk(part)}, measures=["auc"]).summary
    for k, (y, part) in parts.items()
}
report.table(
    "solution_penalty", pd.concat(rows.values()), "Sixteen units with no penalty"
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# With hundreds of free weights, the network can learn the training cases by heart. Only the test set
# shows what it has learned about other women.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Open the saved network with Keras. Give it a woman with the median of every
# input, and then the same woman with a first input that is a fifth lower.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
opened = keras.saving.load_model(path)
two = np.tile(x_train.median(), (2, 1))
two[1, 0] *= 0.8
usual, lower = opened(two).numpy().ravel()
changed = dubbo.label(x_train.columns[0])
report.say(f"{changed}: a fifth less takes her from {usual:.1%} to {lower:.1%}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The file holds the scaling too, so it takes values in their own units and needs nothing from
# Bonebook.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "The network predicts hip fracture with 87% accuracy."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# In the Dubbo paper of 2007, 96 of 1,208 women broke a hip. Saying "no" to all of them is 92%
# accurate. That does not make the network useless, since Youden's threshold gives up accuracy to find
# cases. But the figure cannot be judged without the sensitivity, the specificity and their intervals.
