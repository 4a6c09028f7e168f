# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Finding the vertebrae
#
# Hormone therapy for breast cancer weakens bone, and many of the women who take it have CT scans
# for other reasons. Could those scans tell who will fracture a vertebra?
#
# A study at the Humanitas hospital ([radiomics study](../../book/references.bib#radiomics_paper)) asked this of 109 women,
# of whom 23 had a new fracture within
# 18 months. Its first step was a neural network that outlined the five lumbar vertebrae, L1 to L5.
# Outlining is called *segmentation*, and its result is a *mask*. Neither the scans nor the network
# are public. So this chapter draws synthetic scans, trains a small network, and measures fractures
# from its masks. With [your own scans](../../docs/ct-scans.md), it measures your masks, or makes them.
#
# **You will learn** what a CT scan and a mask are as arrays, how an outline is scored, how a U-Net
# is built, and how heights reveal a fracture.

# %%
import pandas as pd

# %% tags=["hide-input"]
from typing import Annotated

from helpers import figures, imaging, tables
from helpers.figures import scans
from helpers.imaging.levels import NUMBERED
from helpers.imaging.morphometry import HEIGHTS, RATIOS
from helpers.imaging.network import architecture
from helpers.parameters import Between, ByFile, Columns, Location, Seed
from helpers.report import Report
from helpers.studies import radiomics
from helpers.studies.radiomics import schema, segmenting, showing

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

# %%
report = Report("radiomics/segmentation", globals())

# %% [markdown]
# ## The study
#
# The paper's work has six steps. This chapter covers the first three. [Features](features.ipynb)
# covers the fourth, and [models](models.ipynb) the last two.

# %% tags=["hide-input"]
steps = {
    "Women": "109 on hormone therapy for breast cancer, with a CT scan",
    "Segmentation": "A network outlines and names L1 to L5",
    "Fractures": "Vertebral heights at baseline and 18 months later",
    "Features": "107 for each unfractured vertebra, and their means",
    "Models": "Chosen and tuned on 60% of the women",
    "Test": "Judged on the other 40%, beside the T-score and FRAX",
}
alt = "Six boxes, from the women and their scans to the test of the models."
report.figure(
    "figure_1",
    figures.workflow(steps),
    "Figure 1. The design of the published study.",
    alt,
)

# %% [markdown]
# ## The scans
#
# A CT scan is a block of small boxes called *voxels*. Each holds a density in
# [Hounsfield units](../../book/glossary.md#Hounsfield%20unit) (HU): water is 0 and fat about −100. A vertebra has a
# thin, dense *cortical* shell around spongy *trabecular* bone. Its *body* bears the weight, and
# behind the body an arch surrounds the spinal canal.

# %% [markdown] tags=["lesson"]
# Each synthetic woman has an age and a hidden *bone quality*. Both set how dense her trabecular
# bone is, and how likely she is to fracture. Size, curve, position and noise vary, and some women
# have a fracture from the start.

# %%
synthetic = radiomics.Settings(n, seed, effect, training_scans, training_steps)
cohort = radiomics.load(
    report.request, labels, schema.FOR_HEIGHTS, simulate=synthetic
)
patients, spines = report.cohort(cohort), cohort.linked["scans"]

# %% tags=["lesson", "hide-input"]
made = cohort.truth
example = made.baseline[made.clearest]
scan = scans.three_views(
    *segmenting.scan_and_mask(example), NUMBERED, outlined=False
)
caption = "A synthetic scan from below (axial), the front (coronal) and the side (sagittal)."
report.figure("scan", scan, caption, "Three grey slices through a lumbar spine.")

# %% [markdown] tags=["lesson"]
# ## A mask is an array
#
# SimpleITK reads scans, as in `sitk.ReadImage("scan.nii.gz")`, and turns them into NumPy arrays.
# The scan holds a density for each voxel. The mask has the same shape, and holds 1 to 5 for L1 to
# L5, and 0 for everything else.

# %% tags=["lesson"]
import SimpleITK as sitk

density, mask = map(sitk.GetArrayFromImage, segmenting.scan_and_mask(example))
density.shape, density[mask == 3].mean()

# %% [markdown] tags=["lesson"]
# The second number is the mean density of L3, in HU. Now try the simplest segmentation: call every
# dense voxel bone. The [Dice score](../../book/glossary.md#Dice%20score) is twice the overlap with the true bone, over the sum of
# their sizes. It runs from 0 to 1.

# %% tags=["lesson"]
guess, bone = density > 150, mask > 0
by_hand = 2 * (guess & bone).sum() / (guess.sum() + bone.sum())
by_hand

# %% tags=["lesson", "hide-input"]
report.result("gap_dice", by_hand - imaging.dice(guess, bone))

# %% [markdown] tags=["lesson"]
# A threshold misses the spongy inside of a weak vertebra, and cannot say which vertebra is which. A
# network can learn both.

# %% [markdown] tags=["lesson"]
# ## A small U-Net
#
# A [U-Net](../../book/glossary.md#U-Net) shrinks the image step by step, to see more of it at once, and then enlarges it
# again. *Skip connections* add the finer images back on the way up, so edges stay sharp. Each
# `Convolve` layer learns small 3 × 3 × 3 filters. It is a faster form of Keras's `Conv3D`.
#
# Neighbouring vertebrae look alike, so we do not ask the network for their names. It gives each
# voxel one of four classes: background, bone, the *core* of a vertebral body, or sacrum. Cores
# never touch. We count them upwards from the sacrum, L5 first, and spread each name through bone.
# With no sacrum in view, or with bodies that have merged, there is no count and so no mask.


# %% tags=["lesson"]
def unet():
    import keras

    from helpers.imaging.layers import Convolve, Enlarge

    scan = keras.Input((None, None, None, 1))
    fine = Convolve(16)(Convolve(16, stride=2)(scan))
    middle = Convolve(32)(Convolve(32, stride=2)(fine))
    coarse = Convolve(64)(Convolve(64, stride=2)(middle))
    middle = Convolve(32)(keras.layers.Add()([Enlarge(32)(coarse), middle]))
    fine = Convolve(16)(keras.layers.Add()([Enlarge(16)(middle), fine]))
    return keras.Model(scan, Enlarge(4)(fine))


# %% [markdown] tags=["lesson"]
# The network learns from small patches of other synthetic women, whose true masks we know.
# They have many fractures, and most are drawn with far more variety than our study's: curved spines,
# narrow discs, ribs, bowel and contrast medium. Patches are blurred and given noise or thick slices
# at random. So it cannot lean on any one look, and has a chance with [a real spine](../real/ct.ipynb). The *loss*
# measures how wrong it still is.

# %% tags=["lesson", "hide-input"]
layers = architecture(unet())
network = spines.network = segmenting.trained(
    layers, training_scans, training_steps, seed
)
if layers != segmenting.standard_layers():
    report.caution(
        "You changed the layers. The next two chapters still use the book's own."
    )
curve = showing.learning_curve(network.losses)
report.figure(
    "training", curve, "The loss during training.", "The loss against the step."
)

# %% [markdown]
# ## The masks
#
# We now take the mask of every woman in the study. Figure 2 shows one, with a colour for each level.

# %% tags=["hide-input"]
batch = spines.measure()
showing.account_for(report, batch)
baseline = batch.levels
picture = scans.three_views(*spines.example(batch), spines.labels)
alt = "Three slices of a spine with the five lumbar vertebrae in five colours."
report.private(
    "figure_2", picture, "Figure 2. L1 to L5, as the mask outlines them.", alt
)

# %% tags=["lesson", "hide-input"]
report.slider(
    "slices",
    scans.slices_through(*spines.example(batch), spines.labels),
    "From the midline",
    "A pass through the same scan, from right to left. Each body joins its arch only off the midline.",
    "A slice of the spine from the side, with the five vertebrae in five colours.",
    start=5,
)

# %% [markdown] tags=["lesson"]
# We know the true masks, so we can give each level its Dice score. A level is *misnamed* if most of it went without its own name,
# as all five do when the rules refuse to count a spine.

# %% [markdown] tags=["lesson"]
# Is a network needed at all? We give the simple rival the
# best of several thresholds, and do not ask it for names.

# %% tags=["lesson", "hide-input"]
by_level = baseline.groupby("level")
scores = by_level.dice.agg(["mean", "min"]).set_axis(
    ["Mean Dice", "Lowest Dice"], axis=1
)
scores["Misnamed"] = by_level.misnamed.sum()
report.table("dice", scores, f"The network on {n} scans that it did not learn from")
by_threshold = baseline.filter(like="threshold_").mean()
best = f"Threshold of {by_threshold.idxmax().removeprefix('threshold_')} HU"
report.say(
    f"U-Net: mean Dice {baseline.dice.mean():.3f}. {best}: {by_threshold.max():.3f}."
)

# %% tags=["lesson", "hide-input"]
report.result("dice", baseline.dice.mean())
report.result("dice_threshold", by_threshold.max())
report.result("levels_misnamed", baseline.misnamed.sum())
report.claim("segmentation", baseline.dice.mean())
if baseline.misnamed.any():
    report.caution(
        "The network misnamed some vertebrae, or refused to count them. Raise `training_steps`."
    )

# %% [markdown]
# ## Heights and fractures
#
# A vertebra rarely snaps. It sinks: in front, to make a *wedge*, or in the middle, to become
# *biconcave*. So fractures are found by measuring three heights of the body in a side view:
# anterior (Ha), middle (Hm) and posterior (Hp). This is *morphometry*.
#
# A body that is 19 mm high in front and 26 mm behind has Ha/Hp = 0.73, a loss of 27%. By the usual
# convention a loss of 20% is a mild fracture, 25% a moderate one and 40% a severe one. The paper
# names the three ratios but no threshold, so ours is the parameter `height_loss`.

# %%
baseline["grade"] = imaging.grade(baseline, height_loss)
summary = baseline.groupby("level")[HEIGHTS + RATIOS].median()
summary["fractured"] = (baseline.grade > 0).groupby("level").sum()
# A median of only a few would show the patients themselves.
summary = summary[baseline.groupby("level").size() >= tables.FEWEST_SHOWN]

# %% tags=["hide-input"]
if len(summary):
    report.table(
        "heights",
        summary,
        "Median heights (mm) and ratios at baseline, and fractures",
    )
report.private(
    "vertebrae", baseline[[*HEIGHTS, *RATIOS, "grade"]], "The first few vertebrae"
)
report.result("fractured_at_baseline", (baseline.grade > 0).sum())

# %% [markdown]
# ## Baseline and follow-up
#
# A fracture is *new* if its grade rose between the visits. We also ask that a height fell by at
# least half of `height_loss`, or else noise would carry borderline vertebrae over the line.

# %% tags=["hide-input"]
follow_up = baseline[:0]
if later := spines.measure_follow_up():
    showing.account_for(report, later, name="follow_up_masks")
    follow_up = later.levels
new = imaging.new_fractures(baseline, follow_up, height_loss)
found = new.groupby("patient").any()

# %% [markdown]
# Each point below is a vertebra. Whole ones gather at the top right. Old fractures lie low on both
# axes, and new ones lie low only at follow-up. Vertebrae do not grow back, so a point that is low
# only at baseline comes from a faulty mask.

# %% tags=["hide-input"]
if new.empty:
    report.say(
        "No vertebra was measured at both visits. Name later masks in `follow_up_mask`."
    )
else:
    lowest = [visit[RATIOS].min(axis=1) for visit in (baseline, follow_up)]
    points = showing.ratios_at_two_visits(*lowest, new, 1 - height_loss)
    caption = "Height ratios at the two visits. The dashed lines mark a fracture."
    report.figure(
        "visits", points, caption, "Each vertebra's lowest ratio at the two visits."
    )
    report.say(
        f"Patients with a new fracture: {found.sum()} of the {len(found)} measured twice."
    )
    report.result("new_fractures", found.sum())

# %% tags=["hide-input"]
if new.any():
    report.private(
        "new_fractures", new[new].to_frame(), "The new fractures", fold=True
    )

# %% tags=["lesson", "hide-input"]
truth = patients.fracture == 1
report.say(
    f"The generator gave {truth.sum()} women a new fracture. The heights found "
    f"{(found & truth).sum()} of them, and wrongly flagged {(found & ~truth).sum()} others. "
    "The network and the measurement both smooth a sunken end plate, and can miss a mild fracture."
)
report.claim("new_fractures", found.sum(), truth=truth.sum())
visits = {"Baseline": example, "18 months later": made.follow_up[made.clearest]}
pair = {
    title: segmenting.scan_and_mask(spine, network)
    for title, spine in visits.items()
}
alt = "Two side views of one spine. In the second, one vertebra has lost height."
report.figure(
    "fracture", scans.side_views(pair, NUMBERED), "The worst new fracture.", alt
)

# %% [markdown]
# ## The answer

# %% tags=["hide-input"]
report.say(
    f"The masks gave heights for {len(baseline):,} vertebrae. With a height loss of {height_loss:.0%} as the line, {(baseline.grade > 0).sum():,} were already fractured at baseline."
)

# %% [markdown]
# The [next chapter](features.ipynb) measures the bone inside the others.

# %% [markdown]
# ## What this run can and cannot show

# %% [markdown] tags=["lesson"]
# Synthetic spines are far easier than real ones, which have bony spurs, metal, and sometimes a
# sixth lumbar vertebra. A high Dice on them tests our code. It says nothing about the paper's
# network.

# %% [markdown]
# A height ratio is only a screen: real vertebrae can be wedged without a fracture, and one that
# is crushed evenly keeps its ratios. In the paper, physicians read each spine.

# %%
report.finish()

# %% [markdown]
# ## Exercises

# %% [markdown] tags=["exercise"]
# **Change a parameter.** Set `height_loss` to 0.1, and then to 0.3. Which kind of mistake does
# each make?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
flagged = {
    loss: imaging.grade(follow_up, loss) > 0 for loss in (0.1, 0.15, 0.2, 0.3)
}
mistakes = pd.DataFrame(
    [
        (loss, (follow_up.broken & ~f).sum(), (f & ~follow_up.broken).sum())
        for loss, f in flagged.items()
    ],
    columns=["height_loss", "fractures_missed", "whole_vertebrae_flagged"],
)
report.table("solution_threshold", mistakes, "Mistakes at follow-up, by threshold")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A low threshold flags vertebrae that are only a little wedged by nature. A high one misses mild
# fractures. Two studies with different thresholds do not have the same outcome.

# %% [markdown] tags=["exercise"]
# **Write a few lines.** `follow_up.true_ratio` holds each vertebra's true lowest ratio. Is our
# measurement biased, and is the bias the same for whole and fractured vertebrae?

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% tags=["solution"] jupyter={"source_hidden": true, "outputs_hidden": true}
error = follow_up[RATIOS].min(axis=1) - follow_up.true_ratio
bias = error.groupby(follow_up.broken.rename("fractured")).agg(
    mean_error="mean", sd="std"
)
report.table("solution_bias", bias, "Measured minus true ratio")

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A positive error makes a fracture look milder. The network rounds off unusual shapes, and each
# height is an average over a few millimetres. Both smooth away the deepest point of a fracture.

# %% [markdown] tags=["exercise"]
# **Criticise a claim.** "Our network separates bone from soft tissue with a Dice of 0.97, so its
# measurements of L1 can be trusted."

# %% [markdown] tags=["solution", "remove-cell"]
# *Solution: click the folded lines below to open it.*

# %% [markdown] tags=["solution"] jupyter={"source_hidden": true}
# A network that outlines every bone perfectly, but counts from the wrong one, has that Dice and
# measures the wrong vertebra. Ask for Dice by level and for the number misnamed. Dice also hardly
# notices one layer of voxels on an end plate, which changes a height by 5% or more.
