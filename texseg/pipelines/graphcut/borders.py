"""The evidence that the border between two superpixels is the outline of an object."""

import numpy as np

from texseg.arrays import Array, Bytes, Floats, Ints
from texseg.labelling.graphs import Graph, region_graph
from texseg.pipelines.graphcut.appearance import Appearance
from texseg.pipelines.graphcut.weights import Cues
from texseg.superpixels.colours import PER_LAB_UNIT
from texseg.superpixels.walks import diffuse

_LAB_SCALE = np.array([1, PER_LAB_UNIT, PER_LAB_UNIT], np.float32)
_FULL_STEP = 40
_NEAR_STEPS, _FAR_STEPS = 2, 16


def border_cues(colours: Bytes, regions: Ints, looks: Appearance, borders: Graph) -> Cues:
    """Differences on a log scale, from those between two pixels to those between two whole surfaces.

    `borders` is the graph of `regions`, weighted by length.
    """
    count, (one, other) = len(looks.areas), borders.ends.T
    means, places = looks.means * _LAB_SCALE, looks.centres / np.sqrt(looks.areas.mean())

    def gap(values: Array, floor: float) -> Floats:
        steps = values.take(one, axis=0) - values.take(other, axis=0)
        return np.asarray(np.log(np.sqrt(np.einsum("ij,ij->i", steps, steps)) + np.float32(floor)), np.float32)

    # In this mean of the steps between the pixels along a border, the gaps in an edge count most.
    likeness = region_graph(regions, diagonal=0, guide=colours[..., 0], beta=_FULL_STEP**-2).weights / borders.weights
    step = np.sqrt(-np.log(likeness.clip(1e-6, 1)))
    colour = gap(means, 3)
    clutter = colour.sum() / max(len(colour), 1)
    nearby = diffuse(borders.arcs(count), looks.textures, _NEAR_STEPS)
    # Values spread freely over a surface and hardly at all across an edge, so that only outlines keep their steps.
    surfaces = Graph(borders.ends, borders.weights * np.exp(-3 * (colour - clutter))).arcs(count)
    spread = diffuse(surfaces, np.hstack([means[:, 1:], places, looks.textures]), _FAR_STEPS)
    return {
        "clutter": np.full_like(colour, clutter),
        "lightness step": np.log(step + 0.03),
        "mean colour": colour,
        "mean lightness": gap(means[:, :1], 2),
        "own texture": gap(looks.textures, 0.2),
        "nearby texture": gap(nearby, 0.2),
        "surface hue": gap(spread[:, :2], 2),
        "surface position": gap(spread[:, 2:4], 0.2),
        "surface texture": gap(spread[:, 4:], 0.2),
    }
