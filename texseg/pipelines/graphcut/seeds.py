"""The marks, as superpixels."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg.arrays import Array, Bools, Floats
from texseg.pipelines.graphcut.marks import BACKGROUND, OBJECT, Bounds, Marks
from texseg.pipelines.graphcut.survey import Survey

_INSIDE = 0.6
"""A superpixel is in the box if this share of it is, relative to the one that is in it most."""


@dataclass(frozen=True)
class Seeds:
    """No superpixel is in two of `object`, `background` and `outside`. One with both kinds of mark is left free."""

    object: Bools
    background: Bools
    outside: Bools
    """Of the box."""
    box: Bounds | None
    """The whole image if nothing else shows the object."""

    @classmethod
    def of(cls, marks: Marks, survey: Survey) -> Self:
        regions, marks = survey.regions, marks.reduced(survey.regions.shape)
        shown, hidden = (
            np.bincount(regions[marks.painted == mark], minlength=survey.count) for mark in (OBJECT, BACKGROUND)
        )
        unmarked = (shown == 0) & (hidden == 0)
        marked_object, marked_background = (shown > 0) & (hidden == 0), (hidden > 0) & (shown == 0)
        if not marked_object.any():  # the object's only marks must not be cancelled by their neighbours
            marked_object = shown > 0
        box = marks.box or (None if marked_object.any() else (0, 0, regions.shape[1], regions.shape[0]))
        outside = np.zeros(survey.count, np.bool_)
        if box:
            inside = np.bincount(regions[box[1] : box[3], box[0] : box[2]].ravel(), minlength=survey.count)
            share = inside / (survey.areas * regions.size / survey.count)
            outside = unmarked & (share < _INSIDE * share.max())
        return cls(marked_object, marked_background, outside, box)

    @property
    def free(self) -> Bools:
        return ~(self.object | self.background | self.outside)

    def fixed(self, odds: Array, certainty: float = np.inf) -> Floats:
        """`odds` in favour of the object, within ±`certainty`, which is what the seeds get."""
        bounded = np.where(self.free, odds.clip(-certainty, certainty), -certainty)
        return np.where(self.object, certainty, bounded).astype(np.float32)
