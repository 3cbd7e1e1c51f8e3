"""Find texture classes: split the blocks into too many, then merge those that are alike."""

from collections.abc import Callable

import numpy as np

from texseg.arrays import Array, Doubles, Ints
from texseg.clustering.kmeans import kmeans, nearest, sample_of
from texseg.features.gabor import DEFAULT_BANK
from texseg.pipelines.auto.cues import Pairs, likely_pairs
from texseg.pipelines.auto.field import Field, renumbered
from texseg.pipelines.auto.likeness import fitted_likeness
from texseg.pipelines.auto.partition import Partition

Judge = Callable[[Ints, Pairs], Doubles]
"""Given the labels, the log odds that each pair of classes is one texture."""

_SEARCHES = 3
_SMALL_SEARCHES = 6  # of a small field, where they are quick and seeds more often straddle a border
_SMALL_FIELD = 2048
_MOST_EXPECTED = 16
_LEAST_SEEDS = 32
_SEEDS_A_CLASS = 4
_MOST_SEEDS = 128
_LEAST_BLOCKS_A_SEED = 8
_SAMPLED_BLOCKS_A_SEED = 64
_LEAST_DEVIATION = 0.1  # a feature that varies less says nothing
_COLOUR_WEIGHT = 2  # a few features against two dozen energies
_PLACE_WEIGHT = 1.3  # compact seeds seldom hold two textures
_SURE = 3.0  # log odds above which a merge need not wait to see the effect of others
# Classes compete for blocks only when this share of them is left, since competing sets even one texture's parts apart.
_RELABEL_AT = 0.45


def find_classes(field: Field, rng: np.random.Generator, count: int | None = None, least_odds: float = 0) -> Ints:
    """Label `field` with at most `count` classes, or else merge while the log odds of one texture are `least_odds`."""

    def search(expected: int) -> Ints:
        return merge(
            field, seeds(field, rng, expected), lambda _, pairs: fitted_likeness().log_odds(pairs) - least_odds, count
        )

    if count == 1:
        return np.zeros(len(field.points), np.int32)
    if count is not None:
        # Labellings with as many classes can be compared by how well they explain the blocks.
        searches = _SMALL_SEARCHES if len(field.points) <= _SMALL_FIELD else _SEARCHES
        tries = (field.relabel(search(count)) for _ in range(searches))
        return min(tries, key=lambda found: (-found.max(), field.energy(found)))
    labels = search(1)
    found = int(labels.max()) + 1
    # With so many textures some had no seed of their own, so there may be more still.
    return search(min(2 * found, _MOST_EXPECTED)) if _SEEDS_A_CLASS * found > _LEAST_SEEDS else labels


def seeds(field: Field, rng: np.random.Generator, expected: int) -> Ints:
    """Several times as many classes as are `expected`, by k-means on the features and the places."""
    features = field.blurred / np.maximum(field.points.std(axis=0), _LEAST_DEVIATION)
    features[:, DEFAULT_BANK.filters :] *= _COLOUR_WEIGHT
    points = np.hstack([features, field.places * (_PLACE_WEIGHT * np.sqrt(features.var(axis=0).sum()))])
    room = max(len(points) // _LEAST_BLOCKS_A_SEED, 2 * expected)
    count = min(max(_LEAST_SEEDS, _SEEDS_A_CLASS * expected), _MOST_SEEDS, room)
    sample = sample_of(points, _SAMPLED_BLOCKS_A_SEED * count, rng)
    centres = kmeans(sample, count, rng, restarts=1, iterations=6).centres
    return field.relabel(renumbered(nearest(points, centres)), tied=True)


def merge(field: Field, labels: Ints, judge: Judge, count: int | None = None) -> Ints:
    """Merge classes until `count` are left, or else until `judge` is against every pair."""
    partition = Partition.of(field, labels)
    due = _RELABEL_AT * partition.count
    while (spare := partition.count - (count or 1)) > 0:
        pairs = likely_pairs(partition)
        odds = judge(partition.labels, pairs)
        if count is None and odds.max() < 0:
            break
        partition = partition.joined(_targets(partition.count, pairs, odds, most=(spare + 1) // 2))
        if (count or 1) < partition.count <= due:
            partition = Partition.of(field, field.relabel(partition.labels))
            due = _RELABEL_AT * partition.count
    return partition.labels


def _targets(count: int, pairs: Pairs, odds: Doubles, most: int) -> Array:
    """Merge the likeliest pair and, up to `most` in all, those that are sure and share no class with a likelier one."""
    targets, taken = np.arange(count), set[int]()
    for pair in np.argsort(-odds, kind="stable"):
        if taken and (len(taken) == 2 * most or odds[pair] < _SURE):
            break
        first, second = int(pairs.large[pair]), int(pairs.small[pair])
        if taken.isdisjoint((first, second)):
            targets[second] = first
            taken |= {first, second}
    return targets
