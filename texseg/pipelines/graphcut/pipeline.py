import math
from dataclasses import replace

import cv2
import numpy as np

from texseg.arrays import Arrays, Bools, Bytes, Floats
from texseg.labelling.maxflow import min_cut
from texseg.pipelines.base import Guidance, Labelling, Pipeline
from texseg.pipelines.graphcut.cues import evidence_for
from texseg.pipelines.graphcut.marks import Marks, scaled_box
from texseg.pipelines.graphcut.mean_colour import cut_mean_colours
from texseg.pipelines.graphcut.outline import Outliner, pyramid, resized
from texseg.pipelines.graphcut.seeds import Seeds
from texseg.pipelines.graphcut.spec import GraphcutSpec
from texseg.pipelines.graphcut.survey import Survey
from texseg.pipelines.graphcut.weights import probability
from texseg.scene import Scene
from texseg.tiling import Window

_ODDS_PER_K = 25
"""The K at which a bond between superpixels weighs as much as the log odds of one."""
_SMALL = 0.012
"""An object whose bounds take less of the image than this spans too few superpixels, and is looked at more closely."""
_MIN_SURROUND = 24


class Graphcut(Pipeline[GraphcutSpec]):
    def prepare(self, scene: Scene) -> Arrays:
        copies = pyramid(scene)
        valid = None if scene.valid is None else resized(scene.valid.view(np.uint8), copies[0].shape) > 0
        survey = Survey.of(copies[0], valid, self.spec.superpixels, self.spec.compactness)
        return survey.arrays() | {f"copy{level}": copy for level, copy in enumerate(copies)}

    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        marks, confidence = Marks.of(self.spec, guidance.scribbles, scene), None
        if self.spec.variant == "mean_colour":
            mask = self._cut_mean_colours(prepared, marks)
        else:
            mask, confidence = self._cut(scene, prepared, marks, may_zoom=True)
        warnings = [] if cv2.hasNonZero(mask) else ["no object was found; click on it, or draw a tighter box"]
        return Labelling(labels=mask, classes=1, confidence=confidence, warnings=warnings)

    def _cut_mean_colours(self, prepared: Arrays, marks: Marks) -> Bytes:
        survey = Survey.restore(prepared)
        chosen = cut_mean_colours(survey, Seeds.of(marks, survey), self.spec.boundary_weight)
        mask = (resized(survey.painted(chosen), marks.painted.shape) > 127).view(np.uint8)
        marks.impose(mask)
        return mask

    def _cut(self, scene: Scene, prepared: Arrays, marks: Marks, *, may_zoom: bool) -> tuple[Bytes, Floats]:
        """The mask, and how sure each of its superpixels is."""
        survey, weight = Survey.restore(prepared), self.spec.boundary_weight
        seeds = Seeds.of(marks, survey)
        odds = seeds.fixed(evidence_for(survey, seeds).weigh())
        chosen = _choose(survey, odds, weight)
        coarse, confidence = survey.painted(chosen), probability(np.where(chosen, odds, -odds)).take(survey.regions)

        if may_zoom and (window := _close_up(marks, coarse)):
            valid = None if scene.valid is None else scene.valid[window].copy()
            part, mask = replace(scene, pixels=scene.pixels[window], valid=valid), np.zeros(scene.shape, np.uint8)
            mask[window], _ = self._cut(part, self.prepare(part), marks.within(window), may_zoom=False)
            marks.impose(mask)
            return mask, confidence
        copies = [prepared[name] for name in sorted(prepared) if name.startswith("copy")]
        return Outliner.of(survey, chosen, weight).trace(coarse, marks, copies, scene), confidence


def _choose(survey: Survey, odds: Floats, boundary_weight: float) -> Bools:
    """The superpixels of the object. The less sure the odds, the more are taken, so that one click is not left a speck.

    If the best overlap (IoU) to be expected is J, a superpixel adds to it once its odds pass J to 1. Fitted odds are
    too sure of themselves, so the threshold is J², and the price of the outline falls as much.
    """
    order = np.argsort(-odds)
    areas, belief = survey.areas[order], probability(odds[order])
    hits, misses = np.cumsum(areas * belief), np.cumsum(areas * (1 - belief))
    threshold = max(float(np.max(hits / (hits[-1] + misses + 1e-6))), 0.1) ** 2
    price = max(boundary_weight / _ODDS_PER_K * threshold, 1e-4)
    return min_cut(survey.bonds, ((math.log(threshold) - odds) * survey.areas / price).astype(np.float32))


def _close_up(marks: Marks, coarse: Bytes) -> Window | None:
    """The surroundings of the box and of the object in the `coarse` mask, if these are small."""
    height, width = marks.painted.shape
    bounds = [marks.box] if marks.box else []
    if coarse.any():
        x, y, across, down = cv2.boundingRect(coarse)
        bounds.append(scaled_box((x, y, x + across, y + down), coarse.shape, (height, width)))
    if not bounds:
        return None
    (x0, y0), (x1, y1) = np.min(bounds, axis=0)[:2], np.max(bounds, axis=0)[2:]
    if (x1 - x0) * (y1 - y0) > _SMALL * height * width:
        return None
    margin = max(math.sqrt((x1 - x0) * (y1 - y0)), _MIN_SURROUND)
    return np.s_[max(int(y0 - margin), 0) : int(y1 + margin), max(int(x0 - margin), 0) : int(x1 + margin)]


def warm_up() -> None:
    """Marks are pooled only on an image above the working size."""
    Marks(np.zeros((2, 2), np.uint8), None).reduced((1, 1))
