"""How many pixels each true class shares with each label, and the scores that follow from those counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from texseg.arrays import Array, Bools, Doubles
from texseg.measurements.runs import Longs, run_starts

_CORRECT_SHARE = 0.75  # of both regions, as in the Prague benchmark


@dataclass(frozen=True)
class Overlaps:
    """A contingency table without its empty cells.

    Rows (the truth) and columns (the labels) are in order of first appearance in the image,
    so that renumbering either map changes nothing, not even which of two equal matchings is taken.
    """

    true_values: Longs
    labels: Longs
    rows: Longs
    columns: Longs
    counts: Longs

    @classmethod
    def of(cls, truth: Array, labels: Array, scored: Bools | None = None) -> Self:
        bounds = run_starts(truth, labels) if scored is None else run_starts(truth, labels, scored)
        kept = np.s_[:] if scored is None else scored.ravel()[bounds[:-1]]
        starts, lengths = bounds[:-1][kept], np.diff(bounds)[kept]
        true_values, rows = _by_first_appearance(truth.ravel()[starts])
        found, columns = _by_first_appearance(labels.ravel()[starts])
        cells, cell_of_run = _by_first_appearance(rows * len(found) + columns)
        return cls(true_values, found, cells // len(found), cells % len(found), _sums(cell_of_run, lengths))

    @cached_property
    def total(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def true_sizes(self) -> Longs:
        return _sums(self.rows, self.counts)

    @cached_property
    def sizes(self) -> Longs:
        return _sums(self.columns, self.counts)

    def best_matching(self) -> Bools:
        """The cells of the one-to-one pairing of classes and labels that gets the most pixels right."""
        from scipy.sparse import csr_array, eye_array, hstack  # slow to import, and most jobs have no truth
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching

        few, many = sorted((self.rows, self.columns), key=np.max)
        # The solver must pair every row, so each has a spare column; 1 is added throughout, as 0 means no edge.
        gains = hstack([csr_array((self.counts + 1.0, (few, many))), eye_array(few.max() + 1)], format="csr")
        partners = min_weight_full_bipartite_matching(gains, maximize=True)[1]
        return np.asarray(partners[few] == many)

    def largest_in_each_label(self) -> Bools:
        """The cells that give each label the class that it mostly covers."""
        order = np.lexsort((-self.counts, self.columns))
        chosen = np.zeros(len(order), np.bool_)
        chosen[order[np.unique(self.columns[order], return_index=True)[1]]] = True
        return chosen

    def share(self, cells: Bools) -> float:
        return int(self.counts[cells].sum()) / self.total


def partition_scores(table: Overlaps) -> dict[str, float]:
    """The scores that need no pairing of labels with classes."""
    both, true, found = (int((n * (n - 1) // 2).sum()) for n in (table.counts, table.true_sizes, table.sizes))
    pairs = table.total * (table.total - 1) // 2  # Python's integers: the products below pass 64 bits
    above_chance, most_above_chance = 2 * (both * pairs - true * found), (true + found) * pairs - 2 * true * found
    joint, true_entropy, entropy = (_entropy(n / table.total) for n in (table.counts, table.true_sizes, table.sizes))
    mutual = max(true_entropy + entropy - joint, 0)
    if true_entropy and entropy:
        nmi, geometric = 2 * mutual / (true_entropy + entropy), mutual / (true_entropy * entropy) ** 0.5
    else:
        nmi = geometric = float(true_entropy == entropy)
    correct = table.counts >= _CORRECT_SHARE * np.maximum(table.true_sizes[table.rows], table.sizes[table.columns])
    return {
        "rand_index": 1 - (true + found - 2 * both) / pairs if pairs else 1.0,
        "adjusted_rand_index": above_chance / most_above_chance if most_above_chance else 1.0,
        "nmi": min(nmi, 1.0),
        "nmi_geometric": min(geometric, 1.0),
        "variation_of_information": max(joint - mutual, 0.0),
        "correct_segmentation": int(correct.sum()) / len(table.true_values),
    }


def class_scores(table: Overlaps, paired: Bools, averaged: Bools) -> dict[str, float]:
    """Means over the `averaged` true classes, each against the label that a `paired` cell gives it, if any."""
    right, claimed = np.zeros(len(averaged)), np.ones(len(averaged))
    right[table.rows[paired]] = table.counts[paired]
    claimed[table.rows[paired]] = table.sizes[table.columns[paired]]
    right, claimed, true = right[averaged], claimed[averaged], table.true_sizes[averaged]
    return {
        "dice": float(np.mean(2 * right / (true + claimed))),
        "iou": float(np.mean(right / (true + claimed - right))),
        "precision": float(np.mean(right / claimed)),
        "recall": float(np.mean(right / true)),
    }


def undersegmentation_error(table: Overlaps) -> float:
    """In Neubert and Protzel's form: a superpixel across a border counts its smaller part."""
    return int(np.minimum(table.counts, table.sizes[table.columns] - table.counts).sum()) / table.total


def _by_first_appearance(values: Array) -> tuple[Longs, Longs]:
    """The distinct values, and each value's place among them."""
    if values.min() < 0 or values.max() > max(len(values), 2**16):
        distinct, codes = np.unique(values, return_inverse=True)
    else:  # small values are their own codes, which spares a sort
        distinct, codes = np.arange(int(values.max()) + 1), values.astype(np.intp, copy=False)
    first = np.full(len(distinct), len(values))
    np.minimum.at(first, codes, np.arange(len(values)))
    present = codes[np.sort(first[first < len(values)])]
    places = np.zeros(len(distinct), np.int64)
    places[present] = np.arange(len(present))
    return distinct[present].astype(np.int64), places[codes]


def _sums(groups: Longs, counts: Longs) -> Longs:
    return np.bincount(groups, counts).astype(np.int64)


def _entropy(shares: Doubles) -> float:
    return abs(float(shares @ np.log(shares)))
