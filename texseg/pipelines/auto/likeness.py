"""Whether two classes are one texture: a small neural network that weighs the cues."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from texseg.arrays import Doubles
from texseg.pipelines.auto.cues import Pairs

# The output of `python -m benchmarks.fit_likeness`: run it again after changing a cue or the search.
WEIGHTS = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Likeness:
    """One layer of rectified units."""

    names: tuple[str, ...]
    ranges: Doubles
    """Each cue's least and greatest value in fitting. It is held within them, so that nothing is extrapolated."""
    weights: Doubles
    """Shape (cues, units), for cues that run from -1 to 1 over their range."""
    biases: Doubles
    outputs: Doubles
    offset: float

    @classmethod
    def parse(cls, text: str) -> Self:
        stored = json.loads(text)
        cues = np.array(list(stored["cues"].values()))
        biases, outputs = np.array([stored["biases"], stored["outputs"]])
        return cls(tuple(stored["cues"]), cues[:, :2].T, cues[:, 2:], biases, outputs, stored["offset"])

    def log_odds(self, pairs: Pairs) -> Doubles:
        inputs = within_ranges(np.array([pairs.cues[name] for name in self.names]).T, self.ranges)
        odds = np.maximum(inputs @ self.weights + self.biases, 0) @ self.outputs + self.offset
        # A rim joins its likeliest neighbour, but only just: a caller who asks for more detail keeps it.
        return np.where(pairs.has_rim & (odds < 1), 1 / (2 - np.minimum(odds, 1)), odds)


def within_ranges(cues: Doubles, ranges: Doubles) -> Doubles:
    return np.asarray(np.clip(2 * (cues - ranges[0]) / (ranges[1] - ranges[0]) - 1, -1, 1))


@cache
def fitted_likeness() -> Likeness:
    return Likeness.parse(WEIGHTS.read_text())
