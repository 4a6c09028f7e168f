"""From a network's four classes to named vertebrae."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from helpers.errors import InputError
from helpers.imaging.filters import shrink
from helpers.imaging.levels import LEVELS

#: What the network tells apart. A core is the inside of a vertebral body, so cores never touch.
BACKGROUND, BONE, CORE, SACRUM = range(4)
#: The network's grid.
VOXEL_MM = 1.5
#: In voxels. Anything smaller is a speck.
SMALLEST_CORE, SMALLEST_WING = 700, 250
#: From the middle of one body to the next, in mm.
SPACING_MM = (20, 48)
#: The arch hangs down from its body, so a name spreads downwards more easily than upwards.
UPWARDS = 4.0
_NO_SACRUM = "no sacrum is in view, so the vertebrae cannot be counted"
_OTHER = len(LEVELS) + 1


def _grow(seeds: NDArray[np.uint8], bone: NDArray[Any]) -> NDArray[np.uint8]:
    """Give each bone voxel its nearest seed through bone. Doubtful voxels, as in a joint, are far."""
    is_bone = bone > 0.5
    labels = seeds * is_bone
    searched = is_bone & ~shrink(labels > 0, 1)  # no shortest path leads through a seed's inside
    inside = np.pad(searched, 1)
    places = np.flatnonzero(inside)
    number = np.full(inside.size, -1, np.int32)
    number[places] = np.arange(len(places))
    cost, marks = 1 + 100 * (1 - bone[searched]), labels[searched]
    steps = np.array(inside.strides)
    neighbours = number[places[:, None] + np.append(steps, -steps)]
    start, way = (each.astype(np.int32) for each in np.nonzero(neighbours >= 0))
    end = neighbours[neighbours >= 0]
    lengths = (cost[start] + cost[end]) * np.where(way == 0, UPWARDS, 1)
    graph = sparse.csr_array((lengths, (start, end)), shape=(len(places),) * 2)
    if marks.any():
        *_, nearest = csgraph.dijkstra(
            graph, True, np.flatnonzero(marks), return_predecessors=True, min_only=True
        )
        labels[searched] = np.where(nearest >= 0, marks[nearest.clip(0)], 0)
    return labels


@dataclass(frozen=True)
class _Core:
    number: int
    #: The places of its voxels in mm, along up, back and left.
    voxels: NDArray[Any]

    @property
    def centre(self) -> NDArray[Any]:
        return self.voxels.mean(axis=0)


def _first(pieces: list[_Core], sacrum: _Core) -> _Core:
    """L5. What makes a sacrum is its wings: no vertebra is so wide and solid, on both sides."""
    up, _, left = sacrum.voxels.T
    middle = np.quantile(left, [0.01, 0.99]).mean()
    wings = [up[side * (left - middle) > 26] for side in (-1, 1)]
    if min(map(len, wings)) < SMALLEST_WING:
        raise InputError(_NO_SACRUM)
    level = np.quantile(np.concatenate(wings), 0.95)
    if np.quantile(up, 0.995) - level > 26:
        raise InputError("a vertebral body has merged with the sacrum")
    above = [
        each for each in pieces if each.centre[0] > level and abs(each.centre[2] - middle) < 22
    ]
    gaps = [np.linalg.norm(sacrum.voxels - each.centre, axis=1).min() for each in above]
    if not above or min(gaps) > 36 or above[np.argmin(gaps)].centre[0] - level > 48:
        raise InputError(_NO_SACRUM)
    return above[np.argmin(gaps)]


def _column(above: list[_Core], first: _Core, top: float) -> list[_Core]:
    """The bodies from L5 up, as far as L1 or the scan's end. Any doubt about them is an error."""
    column = [first]
    while len(column) <= len(LEVELS):
        here = column[-1].centre
        higher = [core for core in above if core.centre[0] > here[0] + 8]
        steps = [float(np.linalg.norm(core.centre - here)) for core in higher]
        if not higher or min(steps) > 1.5 * SPACING_MM[1]:
            break
        column.append(higher[np.argmin(steps)])
    lumbar = column[: len(LEVELS)]
    whole = [core for core in column if core.voxels[:, 0].max() < top - 3]
    sizes = np.array([len(core.voxels) for core in whole[: len(LEVELS)]] or [1])
    heights = [np.ptp(np.quantile(core.voxels[:, 0], [0.02, 0.98])) for core in lumbar]
    if max(heights) > 42 or sizes.max() > 1.9 * np.median(sizes):
        raise InputError("two vertebral bodies have merged, or one is too large to be one")
    if sizes.min() < 0.25 * np.median(sizes):
        raise InputError("a vertebral body is too small to be one")
    pairs = pairwise(whole[: len(LEVELS)])
    apart = np.array([np.linalg.norm(upper.centre - lower.centre) for lower, upper in pairs])
    ended = len(column) < len(LEVELS) and top - column[-1].centre[0] > SPACING_MM[1]
    if ended or (
        len(apart)
        and (
            apart.min() < SPACING_MM[0] or apart.max() > min(SPACING_MM[1], 1.45 * np.median(apart))
        )
    ):
        raise InputError("the vertebral bodies are not spaced as in a spine, so one may be missed")
    return lumbar


def name_levels(
    probabilities: NDArray[Any], dense: NDArray[Any] | None = None
) -> NDArray[np.uint8]:
    """Labels 1 to 5 for L1 to L5, by counting cores up from the sacrum. Slices run feet to head.

    `dense` voxels behind the bodies count as bone, since the network can take a worn joint for
    contrast. Vessels lie in front. Raises `InputError` if the bodies cannot be counted.
    """
    # The network may take part of L5 for sacrum, so only the gaps between bones are trusted. Unlike
    # a core, the sacrum reaches its surface, and peeling it cuts any thin bridge to L5.
    peeled = shrink(probabilities[CORE] + probabilities[SACRUM] > 0.5, 2)
    pieces, _ = ndimage.label(peeled | (probabilities[CORE] > 0.6))
    cores, sacral = [], []
    for number, box in enumerate(ndimage.find_objects(pieces), start=1):
        if (inside := pieces[box] == number).sum() >= SMALLEST_CORE:
            cores.append(
                _Core(number, VOXEL_MM * (np.argwhere(inside) + np.array([s.start for s in box])))
            )
            sacral.append(probabilities[SACRUM][box][inside].sum())
    if not cores:
        raise InputError(_NO_SACRUM)
    sacrum = cores.pop(int(np.argmax(sacral)))
    column = _column(cores, _first(cores, sacrum), VOXEL_MM * (len(pieces) - 1))
    names = np.zeros(pieces.max() + 1, np.uint8)
    names[[core.number for core in [sacrum, *cores]]] = _OTHER
    names[[core.number for core in column]] = len(LEVELS) - np.arange(len(column))
    ends = np.vstack([core.voxels for core in column]) / VOXEL_MM
    reach = np.array([45, 75, 55]) / VOXEL_MM  # as far as any arch or neighbour lies from its body
    box = tuple(
        map(
            slice,
            (ends.min(0) - reach).clip(0).astype(int),
            (ends.max(0) + reach).astype(int),
            strict=True,
        )
    )
    seeds = names[pieces[box]]
    labels = np.zeros(pieces.shape, np.uint8)
    bone = 1 - probabilities[BACKGROUND][box]
    if dense is not None:
        up, back, _ = np.indices(bone.shape, sparse=True)
        centres = (np.array([c.centre for c in column]) / VOXEL_MM - [s.start for s in box]).T
        behind = back > np.interp(up, centres[0], centres[1])
        bone = np.maximum(bone, 0.6 * (dense[box] & behind))
    labels[box] = _grow(seeds, bone)
    return labels * (labels != _OTHER)
