"""The evidence that a superpixel is part of the object: first from the marks, and then from an estimate as well."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from texseg.arrays import Array, Bools, Floats
from texseg.labelling.graphs import Graph
from texseg.pipelines.graphcut.appearance import word_odds
from texseg.pipelines.graphcut.seeds import Seeds
from texseg.pipelines.graphcut.survey import Survey
from texseg.pipelines.graphcut.weights import Cues, log_odds, logit, probability, tables
from texseg.superpixels.walks import Paths, diffuse, settle, shortest_paths

_CERTAIN = 6
"""The log odds of a seed, and the most that an estimate may have."""
_STEP, _FARTHEST = 0.02, 50
"""Distances that count as next to nothing and as out of reach: in sides of the image, or in outlines crossed."""
_FRAME_LEAD = 0.2
"""The frame is probably background, so it counts as a mark that is this much farther away."""
_STRIPS = 16


class Evidence(ABC):
    """The cues of one request. After changing any, fit their weights again."""

    def __init__(self, survey: Survey, seeds: Seeds) -> None:
        self.survey, self.seeds = survey, seeds

    @property
    @abstractmethod
    def kind(self) -> str:
        """The name of its table of weights."""

    @abstractmethod
    def from_marks(self) -> Cues: ...

    @abstractmethod
    def _shape(self, odds: Floats) -> Floats:
        """How an estimate suits the shape that this kind of mark implies."""

    def weigh(self) -> Floats:
        """The log odds of the object. Each round weighs the cues of the last one's estimate (Tu and Bai, 2010)."""
        given, (first, *later) = self.from_marks(), tables()[self.kind]
        odds = log_odds(given, first)
        for weights in later:
            odds = log_odds(given | self.from_estimate(odds), weights)
        return odds

    def from_estimate(self, odds: Floats) -> Cues:
        survey, odds = self.survey, self.seeds.fixed(odds, _CERTAIN)
        belief = probability(odds)
        mass = survey.areas * belief
        offsets = survey.centres - mass @ survey.centres / mass.sum()
        spread = (offsets.T * mass) @ offsets / mass.sum() + np.eye(2) * survey.regions.size / survey.count
        likeness = self._likeness("estimated", belief, 1 - belief, doubt=0.05)
        return likeness | {
            "estimate": odds,
            "estimate nearby": logit(diffuse(survey.borders.arcs(survey.count), belief, 5)),
            "estimate on its surface": logit(diffuse(survey.bonds.arcs(survey.count), belief, 8)),
            "colour of its surface": self._over_surfaces(likeness["estimated colour"]),
            "estimated size": np.log(mass.sum() / survey.areas[~self.seeds.outside].sum()),
            "from the estimate's middle": np.log1p((offsets @ np.linalg.inv(spread) * offsets).sum(axis=1)),
            "shape": self._shape(odds),
        }

    def _likeness(self, prefix: str, of_object: Array, of_background: Array, doubt: float) -> Cues:
        survey = self.survey
        return {
            f"{prefix} {name}": shares @ word_odds(shares, survey.areas, of_object, of_background, doubt)
            for name, shares in survey.vocabularies.items()
        }

    def _over_surfaces(self, values: Array) -> Floats:
        """`values`, smoothed over several superpixels but not across outlines."""
        return settle(self.survey.bonds.arcs(self.survey.count), 0.04 * self.survey.areas, values, 25)

    def _paths(self, metric: Graph, sources: Bools) -> Paths:
        paths = shortest_paths(metric.arcs(self.survey.count), sources)
        return paths._replace(lengths=np.minimum(paths.lengths, _FARTHEST) + np.float32(_STEP))


class FromMarks(Evidence):
    """The object is marked, and may reach anywhere."""

    @property
    def kind(self) -> str:
        return "both marks" if self.seeds.background.any() else "object marks"

    @cached_property
    def _rays(self) -> Paths:
        return self._paths(self.survey.straight, self.seeds.object)

    def from_marks(self) -> Cues:
        survey, shown, hidden, frame = self.survey, self.seeds.object, self.seeds.background, self.survey.frame
        to_object, to_marks, to_frame = (self._paths(survey.geodesic, x).lengths for x in (shown, hidden, frame))
        to_background = np.minimum(to_marks, to_frame + _FRAME_LEAD)
        clear_of_marks, clear_of_frame = (self._rays.lengths[x].mean() if x.any() else 1 for x in (hidden, frame))
        walker = settle(survey.bonds.arcs(survey.count), 100 * (shown | hidden) + 0.015 * frame + 1e-5, shown, 100)
        return self._likeness("marked", shown, hidden / max(hidden.sum(), 1) + frame / frame.sum() / 2, doubt=0.3) | {
            "random walker": logit(walker),
            "nearer the background": to_object / (to_object + to_background),
            "at an object mark": _nearness(to_object),
            "at a background mark": _nearness(to_marks),
            "from object marks": np.log(to_object),
            "from the frame": np.log(to_frame),
            "straight from object marks": np.log(self._rays.lengths),
            "on a marked surface": logit(self._over_surfaces(3 * shown)),
            "room to the marks": np.log(clear_of_marks),
            "room to the frame": np.log(clear_of_frame),
            "enclosure": np.log(to_background[shown].mean()),
        }

    def _shape(self, odds: Floats) -> Floats:
        """Most of an object can be seen from its marks: star convexity (Veksler, 2008)."""
        return self._rays.lowest(odds)


class FromBox(Evidence):
    """The object fills a box loosely, and there may be marks too."""

    kind = "box"

    @cached_property
    def _places(self) -> Floats:
        """x and y, from -1 to 1 across the box."""
        corners = np.array(self.seeds.box, np.float32).reshape(2, 2) - 0.5
        return np.asarray(2 * (self.survey.centres - corners[0]) / (corners[1] - corners[0]) - 1).T

    def from_marks(self) -> Cues:
        survey, seeds = self.survey, self.seeds
        outside = seeds.outside if seeds.outside.any() else survey.frame
        to_object, to_marks, to_outside, to_edge = (
            self._paths(survey.geodesic, sources).lengths
            for sources in (seeds.object, seeds.background, outside, outside | survey.frame)
        )
        to_background, depth = np.minimum(to_edge, to_marks), np.log(to_edge / _STEP)
        off_centre = np.minimum(np.square(self._places).sum(axis=0), 2)
        likely, unlikely = seeds.free * np.exp(-2 * off_centre) + 3 * seeds.object, seeds.background | seeds.outside
        return self._likeness("boxed", likely, unlikely + 0.2 * survey.frame, doubt=0.1) | {
            "off centre": off_centre,
            "from the outside": np.log(to_outside),
            "from the outside or frame": depth,
            "relative depth": depth / max(depth.max(), 1),
            "straight from the outside": np.log(self._paths(survey.straight, outside).lengths),
            "on a background surface": logit(self._over_surfaces(unlikely + 0.2 * survey.frame)),
            "nearer an object mark": to_background / (to_object + to_background),
            "nearer a background mark": to_edge / (to_marks + to_edge),
            "at an object mark": _nearness(to_object),
            "at a background mark": _nearness(to_marks),
        }

    def _shape(self, odds: Floats) -> Floats:
        """The object crosses most strips of its box (Lempitsky et al., 2009): the best odds in each one's two strips."""
        strips = ((self._places + 1) * (_STRIPS / 2)).clip(0, _STRIPS - 1).astype(np.intp)
        strips[1] += _STRIPS
        best = np.full(2 * _STRIPS, -_CERTAIN, np.float32)
        np.maximum.at(best, strips.ravel(), np.tile(odds, 2))
        return np.asarray(best[strips].sum(axis=0))


def evidence_for(survey: Survey, seeds: Seeds) -> Evidence:
    return FromBox(survey, seeds) if seeds.box else FromMarks(survey, seeds)


def _nearness(distances: Floats) -> Floats:
    return np.asarray(2 * _STEP / (distances + _STEP), np.float32)
