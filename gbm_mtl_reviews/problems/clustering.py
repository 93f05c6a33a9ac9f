"""Clusters of vectors that say the same thing. No step is random, and nobody says how many there should be."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from modeling_gbm_mtl.runtime.topics.gist import unit

from .grouping import NONE

_SAME = 0.75  # The similarity of two clusters' centres at which one repeats the other.
_NEIGHBOURS = 10
_LINKED, _LINKED_UNSMOOTHED = 0.65, 0.4
_IN_CLUSTER = 0.5
_REFINEMENTS = 3


def clusters_of(vectors: np.ndarray, weights: np.ndarray, least: float) -> list[np.ndarray]:
    """The rows of each cluster that weighs `least` or more. `vectors` are centred and of unit length."""
    if len(vectors) < 2:
        return [np.arange(1)] if weights.sum() >= least else []
    tree = linkage(_distances(_smoothed(vectors, weights)), "average")
    linked = np.interp(len(vectors), [20, 100], [_LINKED_UNSMOOTHED, _LINKED])  # Few vectors are smoothed less.
    cluster_of = fcluster(tree, 1 - linked, "distance") - 1
    cluster_of = _refined(vectors, weights, cluster_of, least)
    cluster_of = _refined(vectors, weights, _merged(vectors, weights, cluster_of), least)
    clusters = [np.flatnonzero(cluster_of == each) for each in np.unique(cluster_of[cluster_of != NONE])]
    large = [rows for rows in clusters if weights[rows].sum() >= least]
    coherent = [rows for rows in large if _coherence(vectors[rows], weights[rows]) >= _enough(weights[rows])]
    return sorted(coherent, key=lambda rows: -weights[rows].sum())


def _smoothed(vectors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean of each vector's neighbourhood, which keeps its point and loses the accidents of its wording."""
    similarity, count = vectors @ vectors.T, 1 + min(_NEIGHBOURS, len(vectors) // 20)
    nearest = np.array([np.argpartition(row, -count)[-count:] for row in similarity])
    pull = np.take_along_axis(similarity, nearest, axis=1).clip(0) * np.sqrt(weights[nearest])
    return unit(np.einsum("nk,nkd->nd", pull.astype(np.float32), vectors[nearest]))


def _distances(vectors: np.ndarray) -> np.ndarray:
    """SciPy's own cosine distances take many times as long as a matrix product."""
    return (1 - squareform(vectors @ vectors.T, checks=False)).clip(0)


def _sums(vectors: np.ndarray, weights: np.ndarray, cluster_of: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    return ((cluster_of == clusters[:, None]) * np.sqrt(weights, dtype=np.float32)) @ vectors


def _refined(vectors: np.ndarray, weights: np.ndarray, cluster_of: np.ndarray, least: float) -> np.ndarray:
    """Steps of k-means, in which a vector that is near no centre stays out."""
    for _ in range(_REFINEMENTS):
        clusters = np.flatnonzero(np.bincount(cluster_of + 1, weights)[1:] >= least)
        if not len(clusters):
            return np.full(len(vectors), NONE)
        fits = vectors @ unit(_sums(vectors, weights, cluster_of, clusters)).T
        cluster_of = np.where(fits.max(1) >= _IN_CLUSTER, fits.argmax(1), NONE)
    return cluster_of


def _merged(vectors: np.ndarray, weights: np.ndarray, cluster_of: np.ndarray) -> np.ndarray:
    clusters = np.unique(cluster_of[cluster_of != NONE])
    sums, merged = _sums(vectors, weights, cluster_of, clusters), cluster_of.copy()
    while len(clusters) > 1:
        similarity = np.triu(unit(sums) @ unit(sums).T, 1)
        kept, gone = np.unravel_index(similarity.argmax(), similarity.shape)
        if similarity[kept, gone] < _SAME:
            break
        merged[merged == clusters[gone]] = clusters[kept]
        sums[kept] += sums[gone]
        sums, clusters = np.delete(sums, gone, axis=0), np.delete(clusters, gone)
    return merged


def _enough(weights: np.ndarray) -> float:
    """The least coherence. Two statements are often alike by chance."""
    return float(np.interp(weights.sum(), [2, 3, 6], [0.42, 0.28, 0.22]))


def _coherence(vectors: np.ndarray, weights: np.ndarray) -> float:
    """The mean similarity of two different members. Unlike nearness to the centre, it does not flatter few members."""
    total = weights.sum()
    return float((np.square(weights @ vectors).sum() - total) / (total * (total - 1)))
