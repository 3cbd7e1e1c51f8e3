"""Fit the network by which `auto` merges classes: `python -m benchmarks.fit_likeness DATA` rewrites its weights.

The search runs on each lesson with the truth vetoing wrong merges. At each step the network should prefer a right
merge to every wrong one and to stopping, or stopping if none is right, the more so the more pixels are at stake.
Each round searches with the last one's network, starting from the present weights, and fits to the steps of all rounds.
Fitted to one round alone, a network learns what the last found hard and forgets what it found easy.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.special import expit

import texseg
from benchmarks.harness import Bench, read
from benchmarks.likeness_lessons import FOLDS, lessons
from tests.pictures import matched_error
from texseg.features.gabor import DEFAULT_BANK
from texseg.pipelines.auto.field import SMOOTHNESS, Field
from texseg.pipelines.auto.grids import describe
from texseg.pipelines.auto.likeness import WEIGHTS, Likeness, fitted_likeness, within_ranges
from texseg.pipelines.auto.regions import merge, seeds
from texseg.scene import make_scene
from texseg.threads import one_blas_thread

LAST_MERGES = 6  # earlier ones are easy, and only some are kept
USUAL_STAKE = 0.05  # as a share of the pixels
STAKE_POWER = 0.7  # a small region matters more than its area says
ROUNDS = 2
NETWORKS, UNITS = 4, 24  # their mean is one network with all their units
STEPS, BATCH, RATE, DECAY = 5000, 96, 0.01, 0.2
LENIENCE = 0.4  # added to the log odds: a real search stops for good at its first doubt, and a lesson goes on
CAUTION = 0.03  # the weight of keeping wrong merges unlikely even beside a right one, since several are made at once


@dataclass(frozen=True)
class Choice:
    """One step of a search. Its options are each pair of classes, and stopping, which is right if no pair is."""

    names: tuple[str, ...]
    cues: np.ndarray
    is_right: np.ndarray
    stakes: np.ndarray
    stake_of_stopping: float
    weight: float
    fold: int | None


def choices_on(lesson, likeness, rng):
    cells, spacing = describe(make_scene(lesson.image), DEFAULT_BANK)
    field, choices = Field([cells.blocks()], SMOOTHNESS), []
    truth = np.pad(lesson.truth, (0, spacing), "edge")[spacing :: 2 * spacing, spacing :: 2 * spacing].ravel()

    def judge(labels, pairs):
        table = np.zeros((labels.max() + 1, int(truth.max()) + 1))
        np.add.at(table, (labels, truth), 1 / truth.size)
        names, held = table.argmax(axis=1), table.max(axis=1)
        same = names[pairs.small] == names[pairs.large]
        if len(names) - len(set(names)) <= LAST_MERGES or rng.random() < 0.3:
            lost = held[pairs.small] + held[pairs.large] - (table[pairs.small] + table[pairs.large]).max(axis=1)
            if lesson.source == "photographs":  # whose regions are things, and two things may have one texture
                lost *= pairs.cues["touching"]
            scattered = held.sum() - sum(held[names == name].max() for name in set(names))
            cues = np.array(list(pairs.cues.values()), np.float32).T
            weight = lesson.weight * (1 if same.any() else 2)
            choices.append(Choice(tuple(pairs.cues), cues, same, lost, scattered, weight, lesson.fold))
        # The likeliest go first, as in a real search, so that the last merges are the hard ones.
        return np.where(same, np.logaddexp(0, likeness.log_odds(pairs)), -1)

    merge(field, seeds(field, rng, min(len(np.unique(truth)), 16)), judge)
    return choices


def fit(choices):
    """The text of a file of weights."""
    cues = np.vstack([each.cues for each in choices])
    ranges = np.quantile(cues[::5], [0.0005, 0.9995], axis=0).round(2)
    inputs = within_ranges(cues, ranges).astype(np.float32, order="C")
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    inputs = (inputs - mean) / deviation
    networks = [train(inputs, choices, np.random.default_rng(seed)) for seed in range(NETWORKS)]
    weights, biases, outputs = (np.concatenate(parts, axis=-1) for parts in zip(*networks, strict=True))
    weights = weights / deviation[:, None]

    def text(values):
        return json.dumps(np.round(values.astype(float), 3).tolist())

    rows = (f'    "{name}": {text(row)}' for name, row in zip(choices[0].names, np.c_[ranges.T, weights], strict=True))
    entries = {
        "cues": "{\n" + ",\n".join(rows) + "\n  }",
        "biases": text(biases - mean @ weights),
        "outputs": text(outputs / NETWORKS),
        "offset": LENIENCE,
    }
    return "{\n" + ",\n".join(f'  "{name}": {entry}' for name, entry in entries.items()) + "\n}\n"


def train(inputs, choices, rng):
    """One network's weights, biases and outputs, by Adam with weight decay."""
    lengths = np.array([len(each.cues) for each in choices])
    starts, shares = np.cumsum(lengths) - lengths, np.cumsum([each.weight for each in choices])
    is_right = np.concatenate([each.is_right for each in choices])
    stakes = relative(np.concatenate([each.stakes for each in choices]))
    stopping = relative(np.array([each.stake_of_stopping for each in choices]))
    network = [rng.normal(0, 0.15, shape).astype(np.float32) for shape in ((inputs.shape[1], UNITS), UNITS, UNITS)]
    speeds, squares = ([np.zeros_like(part) for part in network] for _ in range(2))
    for step in range(1, STEPS + 1):
        batch = np.searchsorted(shares, rng.uniform(0, shares[-1], BATCH))
        owners = np.repeat(np.arange(BATCH), lengths[batch])
        rows = np.arange(len(owners)) + (starts[batch] + lengths[batch] - np.cumsum(lengths[batch]))[owners]
        (weights, biases, outputs), cues = network, inputs.take(rows, axis=0)
        units = np.maximum(cues @ weights + biases, 0)
        slopes = slopes_of_loss(units @ outputs, owners, is_right[rows], stakes[rows], stopping[batch])
        inner = slopes[:, None] * outputs * (units > 0)
        gradients = cues.T @ inner, inner.sum(axis=0), slopes @ units
        rate = RATE * min(step / 100, 1 - step / STEPS)
        for part, gradient, speed, square in zip(network, gradients, speeds, squares, strict=True):
            speed += 0.1 * (gradient - speed)
            square += 0.01 * (gradient**2 - square)
            part -= rate * (speed / np.sqrt(square + 1e-8) + DECAY * part)
    return network


def relative(stakes):
    return (np.maximum(stakes, 0) / USUAL_STAKE) ** STAKE_POWER


def slopes_of_loss(log_odds, owners, is_right, stakes, stopping):
    """A choice's loss is the log of the odds of all options, each wrong one times its stake, over the right ones'."""
    odds = np.exp(np.clip(log_odds, -60, 60), dtype=np.float64)
    must_stop = np.bincount(owners, is_right) == 0
    counts = np.where(is_right, 1, stakes)
    right = np.bincount(owners, odds * is_right) + must_stop
    every = np.bincount(owners, odds * counts) + np.where(must_stop, 1, stopping)
    slopes = odds * (counts / every[owners] - is_right / right[owners])
    return (slopes + CAUTION * ~is_right * stakes * expit(log_odds - 1)).astype(np.float32)


def held_out_errors(choices, bench, seed_count=3):
    """The share of pixels wrong by Prague mosaic, seed, and count given or estimated, when fitted without its fold."""
    networks = [Likeness.parse(fit([each for each in choices if each.fold != fold])) for fold in range(FOLDS)]
    mosaics = bench.mosaics("prague")
    errors = np.empty((len(mosaics), seed_count, 2))
    for index, seed, estimated in np.ndindex(errors.shape):
        path, truth = mosaics[index]
        spec = {"algorithm": "auto", "seed": seed, "classes": None if estimated else len(np.unique(truth))}
        with mock.patch("texseg.pipelines.auto.regions.fitted_likeness", return_value=networks[index % FOLDS]):
            errors[index, seed, estimated] = matched_error(texseg.segment(read(path), spec).labels, truth)
    return errors


@one_blas_thread
def main(data):
    bench, rng = Bench(data), np.random.default_rng(0)
    likeness, choices = fitted_likeness(), []
    for _ in range(ROUNDS):
        choices += [choice for lesson in lessons(bench) for choice in choices_on(lesson, likeness, rng)]
        weights = fit(choices)
        likeness = Likeness.parse(weights)
    WEIGHTS.write_text(weights)
    for seed, (given, estimated) in enumerate(held_out_errors(choices, bench).mean(axis=0)):
        print(f"Prague, cross-validated, seed {seed}: {given:.1%} wrong with the count given, {estimated:.1%} without")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
