"""Draws a lumbar CT scan from simple solids. Lengths are in mm, along left, back and up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk

from helpers import published
from helpers.imaging import naming
from helpers.imaging.filters import blur
from helpers.studies.radiomics import clutter
from helpers.studies.radiomics.solids import Array, Canvas, turned

#: The bones from the feet up, by their labels: the sacrum, L5 to L1, T12 and T11.
_SACRUM = 6
_COLUMN = (_SACRUM, 5, 4, 3, 2, 1, 7, 8)
_TILTS = np.array([30, 18, 6, -3, -9, -12, -12, -10])
#: Parts as their centre (measured from the body's back wall), half-lengths and turn in degrees.
#: Those off the midline are mirrored.
_ARCH = (
    ((13, 4, 4), (4.5, 11, 6.5), 0),  # pedicle
    ((7, 18, -3), (11, 3.8, 10), -38),  # lamina
    ((0, 33, -6), (3.4, 15, 8), 0),  # spinous process
    ((25, 10, 4), (13, 3.4, 5), 14),  # transverse process
    ((18, 14, 11), (3.6, 6, 8.5), 0),  # upper facet
    ((8, 20, -14), (3.6, 4.6, 8), 0),  # lower facet
)
_WINGS = (
    ((27, -7, -5), (19, 15, 15), 10),
    ((0, -10, -24), (24, 12, 20), 0),
    ((11, 13, -16), (17, 4.5, 12), -30),
)
#: A whole sacrum, for the varied scans. Its wings reach the hip bones.
_WHOLE_SACRUM = (
    ((32, -9, -6), (24, 17, 17), 8),
    ((0, -9, -27), (42, 12, 17), 0),
    ((0, -9, -58), (26, 8, 24), 0),
    ((11, 11, -14), (17, 4.5, 22), -30),
    ((21, 12, 9), (4, 6, 9), 0),
)
#: The grid of the varied scans, which have room for what surrounds the spine.
_WIDER = {"slices": 184, "rows": 104, "columns": 96}
_FAT, _MUSCLE, _DISC, _CANAL, _BLOOD = -90, 45, 85, 15, 42


@dataclass(frozen=True)
class Spine:
    """All that decides one scan. The same `seed` gives the same anatomy at every visit."""

    seed: int
    #: Years above the cohort's mean age, and bone quality in SDs.
    older_by: float
    quality: float
    kvp: int = 120
    #: For each fractured level: its label, the share of height lost, and whether it is a wedge.
    fractures: tuple[tuple[int, float, bool], ...] = ()
    visit: int = 0
    #: For training: anatomy and surroundings that vary far more than those of the study's women.
    varied: bool = False

    def wide(self, part: int) -> Callable[..., Any]:
        """Draws from a range if the spine is varied, and otherwise gives the `usual` value."""
        rng = np.random.default_rng([self.seed, 4, part])
        return lambda low, high, usual=1, size=None: (
            rng.uniform(low, high, size) if self.varied else usual
        )


@dataclass(frozen=True)
class Phantom:
    """A scan in HU, its true labels (1 to 5 for L1 to L5) and the network's four classes."""

    hounsfield: Array
    labels: Array
    classes: Array
    #: The true anterior, middle and posterior heights of L1 to L5.
    heights: Array


def as_image(values: Array) -> sitk.Image:
    """An array of the generator's grid as an image with its spacing."""
    image = sitk.GetImageFromArray(values)
    image.SetSpacing([published.settings("radiomics")["grid"]["voxel_mm"]] * 3)
    return image


def _body(local: list[Array], half: Array, wedge: float, cup: float) -> tuple[Array, Array]:
    """Depth in a rounded cylinder with a waist, lower in front by `wedge` and midway by `cup`.

    Also the depth in a taller and level one, which the discs fill.
    """
    (x, y, z), (wide, deep, tall) = local, half.tolist()
    radius = (np.abs(x / wide) ** 2.4 + np.abs(y / deep) ** 2.4) ** (1 / 2.4)
    dish = np.cos(np.pi / 2 * np.minimum(radius / 0.85, 1) ** 1.5) ** 2  # the rim stays level

    def depth(top: Array) -> Array:
        wall = 1 - 0.08 * (1 - np.minimum((z / top) ** 2, 1))
        return np.minimum((wall - radius) * deep, top - np.abs(z))

    return depth(tall * (1 - wedge * (1 - y / deep) / 2 - cup * dish)), depth(1.5 * tall)


def _muscles(canvas: Canvas, centres: Array, spine: Spine, rng: np.random.Generator) -> Array:
    """Fat, with the psoas and back muscles and the aorta following the spine's curve."""
    x, y, z = canvas.axes
    x, y = (
        u - np.interp(z, centres[:, 2], centres[:, i]).astype(np.float32)
        for i, u in enumerate((x, y))
    )
    tissue = np.full(canvas.shape, _FAT, np.float32)
    psoas, muscle = 17 - z / 24, _MUSCLE + rng.normal(0, 6)
    tissue[(np.abs(x) - 24 - psoas) ** 2 + (y - 2) ** 2 / 1.4 < psoas**2] = muscle
    tissue[((np.abs(x) - 24) / 27) ** 2 + ((y - 46) / 22) ** 2 < 1] = muscle - 8
    tissue[((x - 8) ** 2 + (y + 27) ** 2 < 70) & (z > centres[2, 2])] = _BLOOD
    if spine.varied:
        lean = (np.abs(x) < rng.uniform(0, 60)) & (y > rng.uniform(-25, 25))
        tissue[lean & (y < 70)] = muscle
        clutter.add_organs(canvas, tissue, x, y, np.random.default_rng([spine.seed, 5]))
    tissue[(x / 10) ** 2 + ((y - 24) / 8) ** 2 < 1] = _CANAL
    return tissue


def _skeleton(canvas: Canvas, spine: Spine) -> tuple[Array, Array]:
    """Add the bones. Returns the soft tissue around them, and the true heights."""
    rng, lying = (
        np.random.default_rng([spine.seed, 0]),
        np.random.default_rng([spine.seed, 1, spine.visit]),
    )
    size, sway, twist = rng.uniform(0.92, 1.06), rng.uniform(-3, 3), rng.uniform(-5, 5)
    wide = spine.wide(0)
    size, sway, twist = size * wide(0.9, 1.17), sway * wide(0, 4), twist * wide(0, 3)
    tilts = _TILTS * rng.uniform(0.55, 1.2) * wide(0.7, 1.7) + lying.normal(0, 0.7) + wide(-6, 6, 0)
    turns = [turned("zyx", twist, sway * np.cos(0.8 * i), t) for i, t in enumerate(tilts)]
    tall, disc = size * rng.normal(13, 0.3, len(_COLUMN)), size * rng.uniform(8, 10)
    tall, discs = (
        tall * wide(0.92, 1.1),
        np.broadcast_to(disc * wide(0.35, 1.25, size=len(tall)), len(tall)),
    )
    steps = [(tall[i] + discs[i] / 2) * turns[i][:, 2] for i in range(len(_COLUMN))]
    centres = np.cumsum([np.zeros(3), *np.add(steps[:-1], steps[1:])], axis=0)
    middle = [canvas.axes[0].mean(), 35, 0] - centres[1:6].mean(axis=0) * (1, 1, 0)
    centres += middle + lying.uniform((-2, -3, 16), (2, 3, 26)) + wide((-8, 8, 10), (8, 22, 45), 0)

    tissue, heights = _muscles(canvas, centres, spine, rng), np.zeros((5, 3))
    broken = {label: (loss, wedge) for label, loss, wedge in spine.fractures}
    for i, (label, centre, turn) in enumerate(zip(_COLUMN, centres, turns, strict=True)):
        half = np.array([size * (24.5 - 1.1 * i), size * (16.8 - 0.35 * i), tall[i]])
        half[:2] *= wide(0.88, 1.12, size=2)
        wedge, cup = rng.normal(0.02 * (i - 3), 0.02), rng.uniform(0.02, 0.07)
        wedge -= wide(0, 0.3, 0) * (i < 2) + wide(0, 0.4, 0) * (i < 1)
        if label in broken:
            loss, is_wedge = broken[label]
            wedge, cup = (loss, cup) if is_wedge else (wedge, loss - wedge / 2)
        if label <= 5:
            heights[label - 1] = 2 * tall[i] * np.array([1 - wedge, 1 - wedge / 2 - cup, 1])
        box, local = canvas.around(centre, turn, half * (1, 1, 1.6))
        in_bone, in_discs = _body(local, half, wedge, cup)
        tissue[box][in_discs > 0] = wide(35, 115, _DISC)
        canvas.add(box, in_bone, label, body=True)
        wings = _WHOLE_SACRUM if spine.varied else _WINGS
        for (x, y, z), lengths, angle in wings if label == _SACRUM else _ARCH:
            shape = size * np.array(lengths) * rng.uniform(0.93, 1.07, 3) * wide(0.85, 1.35, size=3)
            y, z = y + wide(-2, 2, 0), z + wide(-2.5, 2.5, 0)
            for side in (-1, 1) if x else (1,):
                place = centre + turn @ (size * np.array([side * x, y, z]) + (0, half[1], 0))
                canvas.add_part(place, turn @ turned("zy", side * angle, 0), shape, label)
    if spine.varied:
        frames = list(zip(centres, turns, strict=True))
        clutter.add_bones(canvas, {"sacrum": frames[:1], "thoracic": frames[-2:]}, rng)
    return tissue, heights


def _trabecular(shape: tuple[int, ...], quality: float, rng: np.random.Generator) -> Array:
    """Spongy bone in HU at the mean age. Poorer bone is less dense, and coarser."""
    settings = published.settings("radiomics")
    spongy = settings["trabecular_bone"]
    grain = spongy["grain_mm"] * np.exp(spongy["log_grain_per_sd_of_quality"] * quality)
    white = rng.random(shape, np.float32) - 0.5
    sigma = grain / settings["grid"]["voxel_mm"]
    texture = blur(white, sigma, radius=min(int(2.5 * sigma + 0.5), *shape))
    mean = spongy["mean_hu"] + spongy["hu_per_sd_of_quality"] * quality
    return mean + spongy["texture_hu"] / texture.std() * texture


def trabecular_block(quality: float, side: int = 24) -> Array:
    """A cube of the generator's spongy bone, without the scanner's noise."""
    return _trabecular((side,) * 3, quality, np.random.default_rng(0))


def _bone(canvas: Canvas, spine: Spine, near: Array, settings: dict[str, Any]) -> Array:
    """HU of the voxels `near` bone: a cortical shell around trabecular bone, denser in the arch."""
    rng, spongy = np.random.default_rng([spine.seed, 2]), settings["trabecular_bone"]
    shift = spongy["hu_per_year"] * spine.older_by + rng.normal(0, spongy["sd_between_women_hu"])
    by_level = shift + rng.normal(0, spongy["sd_between_levels_hu"], len(_COLUMN) + 1)
    in_body, wide = canvas.in_body[near], spine.wide(1)
    by_level += wide(-50, 90, 0)
    by_level[[0, _SACRUM]] -= wide(0, 110, 0, 2) * np.array([1, 0.4])
    inner = _trabecular(canvas.shape, spine.quality, rng)[near] + by_level[canvas.owner[near]]
    inner += (
        spongy["extra_in_arch_hu"]
        * np.where(canvas.owner[near] % _SACRUM, wide(0, 4), wide(-1.5, 0.5))
        * ~in_body
    )
    if spine.varied:
        smooth = np.mean(inner[in_body])
        inner = np.where(in_body, smooth + wide(0.2, 1.1) * (inner - smooth), inner)
        inner += clutter.marrow(canvas, near, _SACRUM, rng)
    thickness = np.where(in_body, 1.1 * wide(0.1, 1.3), 1.5 * wide(0.7, 1.7))
    shell = np.clip((thickness - canvas.depth[near]) / canvas.voxel + 0.5, 0, 1)
    values = inner + shell * (
        settings["cortex_hu"] * rng.uniform(0.88, 1.12) * wide(0.75, 1.5) - inner
    )
    return values * (settings["bone_at_140_kvp"] if spine.kvp == 140 else 1)


def draw(spine: Spine) -> Phantom:
    """The scan of one woman at one visit. Arrays run feet to head, front to back, right to left."""
    settings = published.settings("radiomics")
    canvas = Canvas(settings["grid"] | (_WIDER if spine.varied else {}))
    image, heights = _skeleton(canvas, spine)
    near = canvas.depth > -canvas.voxel / 2
    filled = np.minimum(canvas.depth[near] / canvas.voxel + 0.5, 1)
    image[near] += filled * (_bone(canvas, spine, near, settings) - image[near])

    scanner = np.random.default_rng([spine.seed, 3, spine.visit])
    image = blur(image, 0.5, radius=1)
    image += (
        spine.wide(2)(0, 1)
        * scanner.uniform(*settings["noise_hu"])
        * scanner.standard_normal(canvas.shape, np.float32)
    )

    owner = canvas.owner * (canvas.depth > 0)
    classes = np.where(owner > 0, naming.BONE, naming.BACKGROUND).astype(np.uint8)
    classes[canvas.in_body & (canvas.depth > 3)] = naming.CORE
    classes[owner == _SACRUM] = naming.SACRUM
    return Phantom(np.rint(image).astype(np.int16), owner * (owner <= 5), classes, heights)
