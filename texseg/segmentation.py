"""The result of `texseg.segment`."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from texseg.arrays import Bools, Floats, Labels
from texseg.results import ClassSummary, Summary


@dataclass(frozen=True)
class Segmentation:
    labels: Labels
    """Shape (height, width). 0 is no class: a pixel that was left out, or the background of a cut-out."""
    summary: Summary
    valid: Bools | None = None
    """False where a pixel was left out; None if none was."""
    coarse_confidence: Floats | None = None
    """`confidence` at the resolution that it was computed at."""

    @property
    def classes(self) -> list[ClassSummary]:
        return self.summary.classes

    @property
    def metrics(self) -> dict[str, float]:
        return self.summary.metrics

    @property
    def warnings(self) -> list[str]:
        return self.summary.warnings

    @cached_property
    def confidence(self) -> Floats | None:
        """How sure each pixel's label is, from 0 to 1; None from an algorithm that does not say."""
        if self.coarse_confidence is None:
            return None
        full = np.asarray(cv2.resize(self.coarse_confidence, self.labels.shape[::-1]), np.float32).clip(0, 1)
        return full if self.valid is None else full * self.valid
