"""Exact path-dependent SHAP values of a scikit-learn tree, by quadrature.

On a path, z is the product of cover ratios at the splits on one feature, and o is 1 if the row
follows all of them. A leaf's polynomial is its value times the product over features of
z(1 - t) + o t, and H(t) of a node is the sum over the leaves below it. With
g = (o - z) / (z(1 - t) + o t), an edge adds the integral over t of H (g after - g before) to its
feature. Gauss-Legendre with half as many points as features is exact. Sharing the work along the
tree is the idea of Linear TreeSHAP (Yu, Xu, Bifet and Read, 2022).
"""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from helpers.arrays import Floats, Integers

LANES = 128  # rows that move through the tree together


@njit(cache=True)
def _edges(
    left: Integers, right: Integers, feature: Integers, cover: Floats
) -> tuple[Integers, Floats]:
    """Depth-first: each edge's (lower node, upper node, depth, depth of the last edge on its
    feature) and its z before and after."""
    edges, z = np.empty((len(left) - 1, 4), np.intp), np.empty((len(left) - 1, 2))
    path_feature, path_z = np.empty(len(left), np.intp), np.ones(len(left))
    stack, count = [(right[0], 0, 1), (left[0], 0, 1)], 0
    while stack:
        node, parent, depth = stack.pop()
        earlier = depth - 1
        while earlier and path_feature[earlier] != feature[parent]:
            earlier -= 1
        path_feature[depth] = feature[parent]
        path_z[depth] = path_z[earlier] * cover[node] / cover[parent]
        edges[count], z[count] = (node, parent, depth, earlier), (path_z[earlier], path_z[depth])
        count += 1
        if left[node] >= 0:
            stack.append((right[node], node, depth + 1))
            stack.append((left[node], node, depth + 1))
    return edges, z


@njit(cache=True, error_model="numpy")
def _terms(z: Floats, t: Floats, weights: Floats) -> Floats:
    """For each edge and point: the factor if o was already 0, what o staying 1 or just falling
    to 0 adds to it, and the weighted change of g in those two cases."""
    terms = np.empty((len(z), 5, len(t)))
    for e in range(len(z)):
        before, after = z[e, 0], z[e, 1]
        for q in range(len(t)):
            rest, out = 1 - t[q], after / before
            old, new = before * rest + t[q], after * rest + t[q]
            terms[e, 0, q] = out
            terms[e, 1, q], terms[e, 2, q] = new / old - out, after * rest / old - out
            terms[e, 3, q] = weights[q] * ((1 - after) / new - (1 - before) / old)
            terms[e, 4, q] = weights[q] * (-1 / rest - (1 - before) / old)
    return terms


@njit(cache=True)
def _zeros(shape: tuple[int, ...]) -> Floats:
    """Zeros that start on a cache line. Vector instructions are a third slower across two."""
    size = np.array(shape).prod()
    room = np.zeros(size + 8)
    start = -np.intp(room.ctypes.data) % 64 // 8
    return room[start : start + size].reshape(shape)


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def _walk(
    edges: Integers,
    left: Integers,
    feature: Integers,
    threshold: Floats,
    gaps_go_left: NDArray[np.bool_],
    value: Floats,
    terms: Floats,
    x: Floats,
    phi: Floats,
) -> None:
    """Carry the running product down and H up, for each block of rows in `x`."""
    points, levels = terms.shape[2], int(edges[:, 2].max()) + 1
    product, below = _zeros((levels, points, LANES)), _zeros((levels, points, LANES))
    stays, falls = _zeros((levels, LANES)), _zeros((levels, LANES))  # o, and o just lost
    product[0], stays[0], open_edge = 1, 1, np.zeros(levels, np.intp)
    for block in range(len(x)):
        for e in range(len(edges)):
            node, parent, depth, earlier = edges[e, 0], edges[e, 1], edges[e, 2], edges[e, 3]
            f, cut, gap = feature[parent], threshold[parent], gaps_go_left[parent]
            is_left, open_edge[depth] = left[parent] == node, e
            for b in range(LANES):
                seen, was = x[block, f, b], stays[earlier, b]
                follows = was * (((seen <= cut) | ((seen != seen) & gap)) == is_left)
                stays[depth, b], falls[depth, b] = follows, was - follows
            if left[node] >= 0:
                for q in range(points):
                    out, on, off = terms[e, 0, q], terms[e, 1, q], terms[e, 2, q]
                    for b in range(LANES):
                        factor = out + stays[depth, b] * on + falls[depth, b] * off
                        product[depth, q, b] = product[depth - 1, q, b] * factor
                continue
            # A leaf's H goes straight to its parent. The left child is the first to get there.
            keep, w = 0.0 if is_left else 1.0, value[node]
            for q in range(points):
                out, on, off = w * terms[e, 0, q], w * terms[e, 1, q], w * terms[e, 2, q]
                g_on, g_off = terms[e, 3, q], terms[e, 4, q]
                for b in range(LANES):
                    stayed, fell = stays[depth, b], falls[depth, b]
                    h = product[depth - 1, q, b] * (out + stayed * on + fell * off)
                    phi[block, f, b] += h * (stayed * g_on + fell * g_off)
                    below[depth - 1, q, b] = keep * below[depth - 1, q, b] + h
            # Close every edge above whose subtree ends here.
            for level in range(depth - 1, (edges[e + 1, 2] if e + 1 < len(edges) else 1) - 1, -1):
                done = open_edge[level]
                f = feature[edges[done, 1]]
                keep = 0.0 if left[edges[done, 1]] == edges[done, 0] else 1.0
                for q in range(points):
                    g_on, g_off = terms[done, 3, q], terms[done, 4, q]
                    for b in range(LANES):
                        h = below[level, q, b]
                        phi[block, f, b] += h * (stays[level, b] * g_on + falls[level, b] * g_off)
                        below[level - 1, q, b] = keep * below[level - 1, q, b] + h


def forest_shap(trees: list[Any], x: Floats) -> tuple[Floats, float]:
    """The values of the mean positive-class probability of fitted `Tree`s, and its expectation."""
    rows, features = x.shape
    padded = np.zeros((-(-rows // LANES) * LANES, features))
    padded[:rows] = x.astype(np.float32)  # scikit-learn compares in float32
    blocks = np.ascontiguousarray(padded.reshape(-1, LANES, features).transpose(0, 2, 1))
    phi, expected = _zeros(blocks.shape), 0.0
    for tree in trees:
        value = tree.value[:, 0, 1] / tree.value[:, 0].sum(axis=1)
        left, feature, cover = (
            np.array(a) for a in (tree.children_left, tree.feature, tree.weighted_n_node_samples)
        )
        expected += value[left < 0] @ cover[left < 0] / cover[0]
        if tree.node_count > 1:
            edges, z = _edges(left, np.array(tree.children_right), feature, cover)
            t, weights = np.polynomial.legendre.leggauss((min(features, tree.max_depth) + 1) // 2)
            splits = np.array(tree.threshold), tree.missing_go_to_left > 0
            terms = _terms(z, (t + 1) / 2, weights / 2)
            _walk(edges, left, feature, *splits, value, terms, blocks, phi)
    return phi.transpose(0, 2, 1).reshape(-1, features)[:rows] / len(trees), expected / len(trees)
