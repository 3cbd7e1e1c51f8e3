"""A Xiao-style cut (Xiao et al., 2019): one cut on superpixels, each reduced to its mean colour."""

import numpy as np

from texseg.arrays import Bools, Floats
from texseg.clustering.kmeans import nearest
from texseg.labelling.graphs import Graph
from texseg.labelling.maxflow import min_cut
from texseg.pipelines.graphcut.seeds import Seeds
from texseg.pipelines.graphcut.survey import Survey

_UNLIKE = 0.25
_REGION_WEIGHT = 50
"""The paper's scale of K is unknown. This one lets both variants share a default."""


def cut_mean_colours(survey: Survey, seeds: Seeds, boundary_weight: float) -> Bools:
    """A label costs a superpixel its relative distance in colour to the nearest one that shows that label."""
    means = survey.means
    shows_background = seeds.background | seeds.outside
    if not shows_background.any():
        shows_background = survey.frame & ~seeds.object
    to_background = _colour_distance(means, shows_background)
    # A box alone holds background too, so only the colours in it that are least like the outside stand for the object.
    shows_object = seeds.object if seeds.object.any() else to_background >= _UNLIKE * to_background.max()
    to_object = _colour_distance(means, shows_object)
    costs = _REGION_WEIGHT * (to_object - to_background) / np.maximum(to_object + to_background, 1e-6)

    steps = np.square(means[survey.ends[:, 0]] - means[survey.ends[:, 1]]).sum(axis=1)
    weights = boundary_weight * np.exp(-steps * len(steps) / max(2 * steps.sum(), 1e-6))
    return min_cut(Graph(survey.ends, weights.astype(np.float32)), -seeds.fixed(-costs))


def _colour_distance(means: Floats, shown: Bools) -> Floats:
    if not shown.any():
        return np.full(len(means), 255, np.float32)
    return np.asarray(np.linalg.norm(means - means[shown][nearest(means, means[shown])], axis=1), np.float32)
