"""From a network's four classes to named vertebrae."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse import csgraph

from helpers.imaging.filters import shrink
from helpers.imaging.levels import LEVELS

#: What the network tells apart. A core is the inside of a vertebral body, so cores never touch.
BACKGROUND, BONE, CORE, SACRUM = range(4)
#: In voxels. A smaller core is a speck.
SMALLEST_CORE = 300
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
    neighbours = number[places[:, None] + np.array(inside.strides)]
    start = np.nonzero(neighbours >= 0)[0].astype(np.int32)
    end = neighbours[neighbours >= 0]
    graph = sparse.csr_array((cost[start] + cost[end], (start, end)), shape=(len(places),) * 2)
    if marks.any():
        *_, nearest = csgraph.dijkstra(
            graph, False, np.flatnonzero(marks), return_predecessors=True, min_only=True
        )
        labels[searched] = np.where(nearest >= 0, marks[nearest.clip(0)], 0)
    return labels


def name_levels(probabilities: NDArray[Any]) -> NDArray[np.uint8]:
    """Labels 1 to 5 for L1 to L5, by counting cores up from the sacrum. Slices run feet to head."""
    # Unlike a core, the sacrum reaches its surface. Peeling it cuts any thin bridge to L5.
    peeled = shrink(probabilities[CORE] + probabilities[SACRUM] > 0.5, 2)
    pieces, _ = ndimage.label(peeled | (probabilities[CORE] > 0.5))
    inside = pieces > 0
    piece = pieces[inside]
    size = np.bincount(piece, minlength=1)
    sacral = np.bincount(piece, probabilities[SACRUM][inside], 1) > size / 2
    height = np.bincount(piece, np.flatnonzero(inside) // inside[0].size, 1) / size.clip(1)
    large = size >= SMALLEST_CORE
    floor = height[np.argmax(size * sacral)]
    above = [i for i in np.argsort(height) if large[i] and height[i] > floor + 10]
    names = np.where(large, _OTHER, 0).astype(np.uint8)
    for name, i in zip(range(len(LEVELS), 0, -1), above, strict=False):
        names[i] = name
    seeds = np.zeros(inside.shape, np.uint8)
    seeds[inside] = names[piece]
    labels = _grow(seeds, 1 - probabilities[BACKGROUND])
    return labels * (labels != _OTHER)
