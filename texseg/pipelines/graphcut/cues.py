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
_SAME_SURFACE = 0.15
"""Unless it is this near an object mark."""
_SURROUNDINGS = 0.2
"""What is this near an object mark, in sides of the image, and unlike the background, is likely object too."""
_FEW_MARKS = 5
"""Background marks on fewer superpixels than this are corrections, and say little of the object's size."""
_STRIPS = 16
_COMPASS = np.array([turn(np.arange(16) * np.pi / 8) for turn in (np.cos, np.sin)], np.float32).T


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
    def _shape(self, odds: Floats) -> Cues:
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
        return {
            **self._likeness("estimated", belief, 1 - belief, doubt=0.05),
            **self._shape(odds),
            "estimate": odds,
            "estimate on its surface": logit(diffuse(survey.bonds.arcs(survey.count), belief, 8)),
        }

    def _likeness(self, prefix: str, of_object: Array, of_background: Array, doubt: float) -> Cues:
        survey = self.survey
        return {
            f"{prefix} {name}": shares @ word_odds(shares, survey.areas, of_object, of_background, doubt)
            for name, shares in survey.vocabularies.items()
        }

    def _paths(self, metric: Graph, sources: Bools) -> Paths:
        paths = shortest_paths(metric.arcs(self.survey.count), sources)
        return paths._replace(lengths=np.minimum(paths.lengths, _FARTHEST) + np.float32(_STEP))


class FromMarks(Evidence):
    """The object is marked, and may reach anywhere."""

    @property
    def kind(self) -> str:
        return "both marks" if self.seeds.background.sum() >= _FEW_MARKS else "object marks"

    @cached_property
    def _rays(self) -> Paths:
        return self._paths(self.survey.straight, self.seeds.object)

    def from_marks(self) -> Cues:
        survey, shown, hidden = self.survey, self.seeds.object, self.seeds.background
        to_object = self._paths(survey.geodesic, shown).lengths
        frame = survey.frame & (to_object > _SAME_SURFACE)
        to_marks, to_frame = (self._paths(survey.geodesic, x).lengths for x in (hidden, frame))
        to_background = np.minimum(to_marks, to_frame + _FRAME_LEAD)
        clear_of_marks, clear_of_frame = (self._rays.lengths[x].mean() if x.any() else 1 for x in (hidden, frame))
        walker = settle(survey.bonds.arcs(survey.count), 100 * (shown | hidden) + 0.015 * frame + 1e-5, shown, 100)
        unlikely = hidden / max(hidden.sum(), 1) + 0.6 * frame / max(frame.sum(), 1)
        return {
            **self._likeness("marked", shown, unlikely, doubt=0.3),
            **self._likeness(
                "surrounding", np.exp(-np.square(self._rays.lengths / _SURROUNDINGS)), unlikely, doubt=0.1
            ),
            "random walker": logit(walker),
            "nearer the background": to_object / (to_object + to_background),
            "at an object mark": _nearness(to_object),
            "at a background mark": _nearness(to_marks),
            "from object marks": np.log(to_object),
            "from the frame": np.log(to_frame),
            "beyond all marks": np.minimum(_beyond_hull(survey.centres, shown | hidden) / survey.side, 0.3),
            "room to the marks": np.log(clear_of_marks),
            "room to the frame": np.log(clear_of_frame),
            "enclosure": np.log(to_background[shown].mean()),
        }

    def _shape(self, odds: Floats) -> Cues:
        """Most of an object can be seen from its marks: star convexity (Veksler, 2008)."""
        return {"in sight of the marks": self._rays.lowest(odds)}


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
        likely = seeds.free * np.exp(-2 * off_centre) + 3 * seeds.object
        unlikely = (seeds.background | seeds.outside) + 0.2 * survey.frame
        seepage = settle(survey.bonds.arcs(survey.count), 0.04 * survey.areas, unlikely, 25)
        return {
            **self._likeness("boxed", likely, unlikely, doubt=0.1),
            "off centre": off_centre,
            "from the outside": np.log(to_outside),
            "from the outside or frame": depth,
            "relative depth": depth / max(depth.max(), 1),
            "straight from the outside": np.log(self._paths(survey.straight, outside).lengths),
            "on a background surface": logit(seepage),
            "nearer an object mark": to_background / (to_object + to_background),
            "nearer a background mark": to_edge / (to_marks + to_edge),
            "at an object mark": _nearness(to_object),
            "at a background mark": _nearness(to_marks),
        }

    def _shape(self, odds: Floats) -> Cues:
        """The object is compact, and crosses most strips of its box (Lempitsky et al., 2009)."""
        survey, belief = self.survey, probability(odds)
        mass = survey.areas * belief
        offsets = survey.centres - mass @ survey.centres / mass.sum()
        spread = (offsets.T * mass) @ offsets / mass.sum() + np.eye(2) * survey.regions.size / survey.count
        strips = ((self._places + 1) * (_STRIPS / 2)).clip(0, _STRIPS - 1).astype(np.intp) + np.array([[0], [_STRIPS]])
        best = np.full(2 * _STRIPS, -_CERTAIN, np.float32)
        np.maximum.at(best, strips.ravel(), np.tile(odds, 2))
        return {
            "estimate nearby": logit(diffuse(survey.borders.arcs(survey.count), belief, 5)),
            "share of the box": np.log(mass.sum() / survey.areas[~self.seeds.outside].sum()),
            "from the estimate's middle": np.log1p((offsets @ np.linalg.inv(spread) * offsets).sum(axis=1)),
            "best in its row and column": best[strips].sum(axis=0),
        }


def evidence_for(survey: Survey, seeds: Seeds) -> Evidence:
    return FromBox(survey, seeds) if seeds.box else FromMarks(survey, seeds)


def _beyond_hull(places: Floats, chosen: Bools) -> Floats:
    """About how far each place is outside the convex hull of the `chosen` ones."""
    reach = _COMPASS @ places.T
    return np.asarray((reach - reach[:, chosen].max(axis=1, keepdims=True)).max(axis=0).clip(min=0))


def _nearness(distances: Floats) -> Floats:
    return np.asarray(2 * _STEP / (distances + _STEP), np.float32)
