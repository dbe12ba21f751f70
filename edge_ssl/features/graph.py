"""Labels spread over a sparse graph of similar clips."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from edge_ssl.arrays import Array

NEIGHBOURS = 12
WIDTH = 0.45  # of the Gaussian over distances between unit vectors
RECORDING_WIDTH = 0.9  # clips of one recording may differ more, and still be linked
NEARBY_SECONDS = 30.0
PRIOR_WEIGHT = 0.03  # how much a clip trusts its prior, against an identical neighbour's 1
_SWEEPS = 60


def nearest(points: Array, count: int) -> tuple[Array, Array, Array]:
    """Each point's nearest others, as flat rows, columns and distances."""
    count = min(count, len(points) - 1)
    if count < 1:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
    search = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points)
    distances, columns = search.kneighbors()
    return np.repeat(np.arange(len(points)), count), columns.ravel(), distances.ravel()


def neighbour_graph(
    points: Array, groups: Array, starts: Array, neighbours: int = NEIGHBOURS
) -> sparse.csr_array:
    """Symmetric weights from 0 to 1 between unit rows.

    Similar clips that are close in time in one recording (`groups`) are linked more strongly.
    One recording may hold many classes, so sharing it is never enough alone.
    """
    rows, columns, distances = nearest(points, neighbours)
    size = (len(points), len(points))
    graph = sparse.csr_array((np.exp(-((distances / WIDTH) ** 2)), (rows, columns)), size)
    links = [(rows[:0], columns[:0], distances[:0])]
    for group in np.flatnonzero(np.bincount(groups) > 1):
        members = np.flatnonzero(groups == group)
        rows, columns, distances = nearest(points[members], NEIGHBOURS)
        rows, columns = members[rows], members[columns]
        near = np.abs(starts[rows] - starts[columns]) <= NEARBY_SECONDS
        links.append((rows[near], columns[near], distances[near]))
    rows, columns, distances = map(np.concatenate, zip(*links, strict=True))
    weights = np.exp(-((distances / RECORDING_WIDTH) ** 2))
    graph = graph.maximum(sparse.csr_array((weights, (rows, columns)), size))
    return graph.maximum(graph.T).astype(np.float32)


def spread(graph: sparse.csr_array, labels: Array, prior: Array) -> tuple[Array, Array]:
    """Scores `(n, classes)` that agree with the labels, the neighbours and the prior.

    They are where a random walk from each clip ends: at a labelled clip (`labels >= 0`), or,
    now and then, by taking the prior where it stands. Also returns each clip's `reach`: the
    chance that its walk ends at a label.
    """
    known = labels >= 0
    ends = np.zeros((len(labels), prior.shape[1] + 1), np.float32)
    ends[~known, :-1] = prior[~known]
    ends[known, labels[known]] = ends[known, -1] = 1
    moving = (~known / (graph.sum(axis=1) + PRIOR_WEIGHT)).astype(np.float32)
    walk = sparse.diags_array(moving) @ graph
    stopped = ends * np.where(known, 1, moving * PRIOR_WEIGHT)[:, None]
    scores = ends
    for _ in range(_SWEEPS):
        scores = walk @ scores + stopped
    return scores[:, :-1], scores[:, -1]
