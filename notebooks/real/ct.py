# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # From drawings to a real spine
#
# Our [U-Net](../radiomics/segmentation.ipynb) has only ever seen drawings. Can it outline a real
# spine? And if another outline is just as good, do the [radiomic](../../book/glossary.md#radiomics) features stay the same?
# The radiomics paper compared outlines too, but only its authors have those scans.
#
# We have one: an abdominal CT that comes with TotalSegmentator ([Wasserthal et al.](../../book/references.bib#totalsegmentator)),
# a large network that was trained on real scans. Its masks are our yardstick. They are another
# model's work, and not the truth.
#
# **You will learn** to take a scan from its file to its features, and to test whether a feature can
# be trusted before you model it.

# %%
import pandas as pd
from sklearn.impute import KNNImputer

# %% tags=["hide-input"]
from typing import Annotated

from helpers import imaging
from helpers.figures import scans
from helpers.imaging.agreement import compare_levels
from helpers.imaging.levels import NUMBERED
from helpers.imaging.outlining import outline
from helpers.learning.elimination import bootstrap_elimination
from helpers.parameters import Between, CtExample, Seed
from helpers.real import ct
from helpers.report import Report
from helpers.studies import radiomics
from helpers.studies.radiomics import (
    batches,
    modelling,
    schema,
    segmenting,
    showing,
)
from helpers.tables import Request

# %% tags=["parameters"]
# The folder from `bonebook fetch ct-example DIR`. Empty shows the recorded run.
example: CtExample = ""
# Seed of the network, and of the synthetic women on whom the score is made.
seed: Seed = 1
# Number of those women.
women: Annotated[int, Between(30, 2000)] = 109
# Width of a grey-level bin, in HU.
bin_width: Annotated[float, Between(1, 200)] = 25
# A feature is stable if no change moves it by this many percent.
tolerance: Annotated[float, Between(1, 100)] = 10

# %%
report = Report("real/ct", globals())

# %% [markdown]
# ## The scan
#
# SimpleITK gives the number of voxels along each axis, and their size in millimetres. Our drawings had
# voxels of 1.5 mm, and showed little but the spine. This is a whole abdomen and pelvis.

# %%
import SimpleITK as sitk

scan_file, mask_file = ct.example_files(example)
scan = sitk.ReadImage(scan_file)
scan.GetSize(), scan.GetSpacing()

# %% [markdown]
# ## Our outline
#
# `outline` turns the scan to the network's orientation and voxel size, keeps the middle of the body,
# and runs the network. It finds the sacrum by its wings, counts up from there, and puts the result
# back on the scan's own grid. If it cannot count, it raises an error and names nothing.

# %%
network = segmenting.trained(
    segmenting.standard_layers(), *segmenting.FULL_TRAINING, seed
)
ours = outline(scan, network)
theirs = ct.lumbar(sitk.ReadImage(mask_file))

# %% tags=["hide-input"]
report.depends_on([scan_file, mask_file])
report.figure(
    "outline",
    scans.silhouettes(ours, NUMBERED),
    "Our network's mask of the real spine. The scan itself is not shown.",
    "Five vertebrae in five colours, seen from the front, the side and behind.",
)

# %% [markdown]
# Each vertebra has its block of a body, and an arch behind it. The [Dice score](../../book/glossary.md#Dice%20score) says how well they
# overlap the other model's. Here is L3.

# %%
a, b = (sitk.GetArrayFromImage(mask) for mask in (ours, theirs))
by_hand = 2 * ((a == 3) & (b == 3)).sum() / ((a == 3).sum() + (b == 3).sum())
by_hand

# %% tags=["hide-input"]
agreement = compare_levels(a, b)
report.table("dice", agreement, "Our masks against TotalSegmentator's")
report.result("dice", agreement.dice.mean())
report.result("dice_lowest", agreement.dice.min())
report.result("levels_misnamed", agreement.misnamed.sum())
report.result("gap_dice", by_hand - agreement.dice["L3"])
report.say(
    f"The mean Dice is {agreement.dice.mean():.2f}, and {5 - agreement.misnamed.sum()} of the 5 names agree."
)

# %% [markdown]
# **This is a kind test.** It is the only real lumbar scan that the network has been tried on, and we
# watched it while we improved the drawings and the rules for naming. The only figures from before
# that are those of an earlier network, given a crop around the true spine: 0.62, 0.83, 0.85, 0.86 and 0.80.
#
# ## Same bone, other numbers
#
# Give pyradiomics the same vertebra with each mask.

# %%
from radiomics.featureextractor import RadiomicsFeatureExtractor

extractor = RadiomicsFeatureExtractor(binWidth=bin_width, additionalInfo=False)
masks = {"Ours": ours, "TotalSegmentator's": theirs}
l3 = pd.DataFrame(
    {k: extractor.execute(scan, m, label=3) for k, m in masks.items()}
)
few = ["firstorder_Mean", "firstorder_Minimum", "glcm_Correlation", "glcm_Imc1"]
l3.loc[[f"original_{name}" for name in few]].astype(float)

# %% [markdown]
# Some features hardly notice, and others do. Now all 107, in all five vertebrae, under four changes.
# Each is set against TotalSegmentator's mask on the scan as it is. A voxel here is 3 mm, so moving an
# outline by one is a harsh test.

# %%
usual = ct.features(scan, theirs, bin_width)
others = {
    "Our mask": ct.features(scan, ours, bin_width),
    "One voxel out": ct.features(scan, theirs, bin_width, grow=1),
    "One voxel in": ct.features(scan, theirs, bin_width, grow=-1),
    "Slices twice as thick": ct.features(ct.thicker(scan, 2), theirs, bin_width),
}
moved = ct.changes(usual, others)
(moved < tolerance).sum().to_frame("Features")

# %% [markdown]
# Those are the numbers of features that move by less than the tolerance. A feature's move is its
# difference in percent, taken as the median of the five vertebrae. Each dot below is a feature. The
# thicker slices keep the same mask, so they cannot move a feature of shape.

# %% tags=["hide-input"]
report.result(
    "gap_features",
    (
        usual.loc["L3", few].to_numpy()
        - l3.iloc[:, 1][[f"original_{n}" for n in few]].to_numpy(float)
    ).max(),
)
long = moved.melt()
report.figure(
    "changes",
    showing.strips(
        long.value,
        long.variable,
        "Change in the feature, %",
        {"Tolerance": tolerance},
    ),
    "How far each of the 107 features moves. The scale ends at 200%, which is a change of sign.",
    "Four rows of dots, one for each change, most of them spread well beyond the tolerance.",
)
report.table("changes", moved, "Every feature's change, in percent", fold=True)
stable, steady = (moved < tolerance).all(axis=1), moved["Our mask"] < tolerance
families = pd.DataFrame(
    {"features": 1, "Under our mask": steady, "Under all four changes": stable}
)
families = families.groupby(schema.family(moved.index), sort=False).sum()
report.table("families", families, f"Features that move by under {tolerance:g}%")
report.result("stable", stable.sum())
report.result("stable_under_our_mask", steady.sum())

# %% [markdown]
# ## Does our score lean on the stable ones?
#
# The paper's method chooses features by how well they predict, and never asks whether they are stable.
# We repeat the choice of the [models chapter](../radiomics/models.ipynb), on its synthetic women, and
# look each one up.

# %% tags=["hide-input"]
made = radiomics.load(
    Request(),
    "",
    schema.PATIENTS,
    simulate=radiomics.Settings(women, seed, 1, *segmenting.FULL_TRAINING),
)
batch = made.linked["scans"].measure(batches.Extraction(bin_width))
table = batches.feature_table(
    batch.levels, imaging.grade(batch.levels, 0.2) > 0
).dropna(how="all")
known = made.frame.loc[
    modelling.split(made.frame.fracture[table.index], 0.4, seed)[0]
]
filled = modelling.impute(KNNImputer(n_neighbors=8), table, known.index).loc[
    known.index
]
picked = bootstrap_elimination(
    filled, known.fracture, known.age_years, 20, 100, seed
).index[:20]
kinds = [name.partition("_")[2] for name in picked]
looked_up = pd.DataFrame(
    {
        "Our mask, %": moved["Our mask"],
        "Worst change, %": moved.max(axis=1),
        "stable": stable,
    }
).loc[kinds]
report.table(
    "selected",
    looked_up.set_axis(picked.map(schema.feature_label)).rename_axis("feature"),
    "The 20 selected features",
)
report.result("selected_stable", stable[kinds].sum())
report.result("selected_stable_under_our_mask", steady[kinds].sum())

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
report.say(
    f"A network that learned from drawings matches the other model's masks with a Dice of {agreement.dice.mean():.2f}. Yet only "
    f"{steady.sum()} of the 107 features stay within {tolerance:g}% between the two masks, and {stable.sum()} under all four changes. "
    f"Of the 20 that our score selects, {stable[kinds].sum()} pass all four, where 20 picked at random would hold "
    f"about {20 * stable.mean():.0f}."
)

# %% [markdown]
# ## What this can and cannot show
#
# One scan can show that a feature moves, but not whether that matters. If every patient's value moved
# alike, a model could be recalibrated. To learn that takes many scans, and the [ICC](../../book/glossary.md#ICC). The score here
# is ours, made on synthetic women: the paper does not list its 20 features in full.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `tolerance` to 25. How many features are stable now, and what does that
# say about a paper which reports only a count of "robust" features?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
counts = {
    f"{limit}%": (moved < limit).all(axis=1).sum() for limit in (5, 10, 25, 50)
}
report.table(
    "solution_tolerance",
    pd.Series(counts).rename_axis("tolerance").to_frame("stable"),
    "Stable under all four changes",
)

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The count follows the line that we draw. Ask for the line, and for the changes that were tried.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** Cut the pelvis off with `scan[:, :, 58:]`, and call `outline` on what is left.

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
try:
    outline(scan[:, :, 58:], network)
    report.say("It found a sacrum where there is none.")
except ValueError as error:
    report.say(f"It refuses: {error}.")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# Lumbar vertebrae look alike, so without the sacrum any name would be a guess. A guess that is one
# level out has a fine outline, and measures the wrong bone.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Two methods agree with a Dice of 0.9, so a model made with one will work with
# the other."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# The tenth on which they differ is the edge, where dense cortex meets soft tissue. It holds the most
# extreme voxels, and many features are driven by the extremes.
