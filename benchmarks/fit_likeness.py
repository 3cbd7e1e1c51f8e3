"""Fit the weights by which `auto` merges classes: `python -m benchmarks.fit_likeness DATA` prints them.

The search runs on each mosaic with the truth vetoing wrong merges. At each step the weights should prefer a right
merge to every wrong one and to stopping, or stopping if none is right, the more so the more pixels are at stake.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.collages import Collages
from benchmarks.harness import Bench, read
from texseg.features.gabor import DEFAULT_BANK
from texseg.pipelines.auto.field import SMOOTHNESS, Field
from texseg.pipelines.auto.grids import describe
from texseg.pipelines.auto.likeness import WEIGHTS
from texseg.pipelines.auto.regions import merge, seeds
from texseg.scene import make_scene
from texseg.threads import one_blas_thread

FITTED_OUTEX = 25  # the rest are kept for testing
LAST_MERGES = 8  # earlier ones are easy
USUAL_STAKE = 0.05  # as a share of the pixels
DECAY = 4e-4


@dataclass(frozen=True)
class Choice:
    """One step of a search. Its options are each pair of classes, and then stopping."""

    cues: np.ndarray
    is_right: np.ndarray
    stakes: np.ndarray
    weight: float
    in_colour: bool


def lessons(bench):
    """Sets of mosaics, with how many searches to run on each mosaic and how much a search counts."""

    def published(name):
        return [(read(path), truth) for path, truth in bench.mosaics(name)]

    yield published("outex_us")[:FITTED_OUTEX], 2, 4
    yield published("prague"), 3, 2
    yield published("randen"), 3, 1
    made = Collages(bench.data / "albums", seed=0)
    for album in (made.brodatz, made.vistex, made.colour):
        yield made.patchworks(album, 256, [1, 2, 3, 4, 5, 5, 6] * 4), 1, 1
        yield made.patchworks(album, 384, [1, 1, 2, 3, 4, 5, 7, 10] * 3), 1, 1
        yield made.patchworks(album, 512, [1, 1, 1, 3, 5, 8, 12, 16]), 1, 1
        yield made.patchworks(album, 1024, [1, 3, 6]), 1, 1
        yield made.patchworks(album, 384, [2, 3, 4] * 2, places=2), 1, 1
        yield made.islands(album, 384, [2, 3, 4] * 4), 1, 1.5
    yield made.drawings(36), 1, 0.5


def choices_on(image, truth, searches, weight):
    cells, spacing = describe(make_scene(image), DEFAULT_BANK)
    field, choices = Field([cells.blocks()], SMOOTHNESS), []
    truth = truth[spacing :: 2 * spacing, spacing :: 2 * spacing].ravel()

    def judge(labels, pairs):
        table = np.zeros((labels.max() + 1, truth.max() + 1))
        np.add.at(table, (labels, truth), 1 / truth.size)
        names, held = table.argmax(axis=1), table.max(axis=1)
        same = names[pairs.first] == names[pairs.second]
        is_left_to_rims = pairs.has_rim.any() and not (same & ~pairs.has_rim).any()
        if len(names) - len(set(names)) <= LAST_MERGES and not is_left_to_rims:
            lost = held[pairs.first] + held[pairs.second] - (table[pairs.first] + table[pairs.second]).max(axis=1)
            scattered = held.sum() - sum(held[names == name].max() for name in set(names))
            cues = np.array([np.append(pairs.cues[name], 0) for name in WEIGHTS]).T
            is_right, stakes = np.append(same, not same.any()), np.append(lost, scattered)
            choices.append(Choice(cues, is_right, stakes, weight * (1 if same.any() else 2), pairs.in_colour))
        return np.where(same, np.logaddexp(0, pairs.log_odds), -1)

    for seed in range(searches):
        merge(field, seeds(field, np.random.default_rng(seed), int(truth.max()) + 1), judge)
    return choices


def fit(choices):
    cues, is_right = np.vstack([each.cues for each in choices]), np.concatenate([each.is_right for each in choices])
    counts = np.where(is_right, 1, np.concatenate([each.stakes for each in choices]) / USUAL_STAKE)
    steps = np.repeat(np.arange(len(choices)), [len(each.cues) for each in choices])
    shares = np.array([each.weight for each in choices]) / sum(each.weight for each in choices)
    scales = np.where([name == "bias" for name in WEIGHTS], 0.1, cues.std(axis=0))

    def loss(scaled):
        odds = np.exp(np.clip(cues @ (scaled / scales), -80, 80))
        right, every = np.bincount(steps, odds * is_right), np.bincount(steps, odds * counts)
        slopes = odds * (counts * (shares / every)[steps] - is_right * (shares / right)[steps])
        return shares @ np.log(every / right) + DECAY * scaled @ scaled, slopes @ cues / scales + 2 * DECAY * scaled

    return minimize(loss, np.zeros(len(WEIGHTS)), jac=True, method="BFGS").x / scales


@one_blas_thread
def main(data):
    choices = [
        choice
        for mosaics, searches, weight in lessons(Bench(data))
        for image, truth in mosaics
        for choice in choices_on(image, truth, searches, weight)
    ]
    fitted = [fit([each for each in choices if each.in_colour == in_colour]) for in_colour in (False, True)]
    for name, grey, colour in zip(WEIGHTS, *fitted, strict=True):
        print(f'    "{name}": ({grey:.2f}, {colour:.2f}),')


if __name__ == "__main__":
    main(Path(sys.argv[1]))
