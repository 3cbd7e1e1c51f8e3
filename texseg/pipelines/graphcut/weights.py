"""How much each cue counts. Each table is a logistic regression, fitted by `python -m benchmarks.fit_graphcut`."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from texseg.arrays import Array, Floats

Cues = dict[str, Array]
"""Named evidence: each has a value for every superpixel, or for every border, or one for all of them."""
Weights = dict[str, float]

FILE = Path(__file__).with_name("weights.json")


@cache
def tables() -> dict[str, list[Weights]]:
    """For "borders" and for each kind of request, the weights of each round."""
    return dict(json.loads(FILE.read_text()))


def log_odds(cues: Cues, weights: Weights) -> Floats:
    return np.asarray(sum(weights[name] * cue for name, cue in cues.items()) + weights["bias"], np.float32)


def probability(odds: Floats) -> Floats:
    """From log odds."""
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2), np.float32)


def logit(share: Array) -> Floats:
    """Log odds, bounded at about ±4.6."""
    share = share.clip(0, 1)
    return np.asarray(np.log((share + 0.01) / (1.01 - share)), np.float32)
