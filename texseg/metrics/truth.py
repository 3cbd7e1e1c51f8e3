"""Score a label map against a truth, read in the way that suits what the labels mean."""

import math

import numpy as np

from texseg.arrays import Array, Bools, Labels
from texseg.errors import InvalidImageError
from texseg.io.whole_numbers import whole_numbers
from texseg.measurements.runs import run_starts
from texseg.metrics.borders import borders, boundary_scores, share_near
from texseg.metrics.overlaps import Overlaps, class_scores, partition_scores, undersegmentation_error
from texseg.pipelines.spec import Kind

_BORDER_TOLERANCE = 2
_SUPERPIXEL_TOLERANCE = 0.0025  # of the image's diagonal, as in Stutz's superpixel benchmark


class Truth:
    """A map in which every value is a class, but for `ignore` and the pixels that are not `valid`."""

    def __init__(self, array: Array, ignore: int | None = None, valid: Bools | None = None) -> None:
        self.array = whole_numbers(array, "truth")
        self.scored = valid
        """False where a pixel enters no score; None if all do."""
        if ignore is not None:
            self.scored = self.array != ignore if valid is None else (self.array != ignore) & valid
        if self.scored is None:
            starts = run_starts(self.array)[:-1]
        else:
            starts = run_starts(self.array, self.scored)[:-1]
            starts = starts[self.scored.ravel()[starts]]
        self.values: list[int] = np.unique(self.array.ravel()[starts]).tolist()
        """The classes that are left, in order."""
        if not self.values:
            raise InvalidImageError("every pixel of the truth is ignored or masked; check `truth_ignore` and the mask")


def score(labels: Labels, truth: Truth, kind: Kind, class_labels: list[int]) -> tuple[dict[str, float], str]:
    """The scores by name, and a sentence on how the truth's values were paired with the labels."""
    true = truth.array != 0 if kind == "object" else truth.array
    table = Overlaps.of(true, labels, truth.scored)
    paired, reading = _pair(table, kind, class_labels)
    if kind == "superpixels":
        tolerance = max(1, _SUPERPIXEL_TOLERANCE * math.hypot(*labels.shape))
        return {
            "boundary_recall": share_near(borders(true, truth.scored), borders(labels, truth.scored), tolerance),
            "undersegmentation_error": undersegmentation_error(table),
            "achievable_accuracy": table.share(paired),
        }, reading

    averaged = table.true_values == 1 if kind == "object" else np.ones(len(table.true_values), np.bool_)
    if averaged.any():
        by_class = class_scores(table, paired, averaged)
    else:  # the truth has no object, so an empty cut-out is right and any other is wrong
        by_class = dict.fromkeys(("dice", "iou", "precision", "recall"), float(paired.all()))
    return {
        "error_rate": table.share(~paired),
        "accuracy": table.share(paired),
        **by_class,
        **partition_scores(table),
        **boundary_scores(labels, true, truth.scored, _BORDER_TOLERANCE),
    }, reading


def numbering_doubts(labels: Labels, truth: Truth, class_labels: list[int]) -> list[str]:
    """A truth of taught classes shows that it counts from 0 only if it holds a 0, which one crop of a set may not."""
    if 0 in truth.values or any(value + 1 not in class_labels for value in truth.values):
        return []
    table = Overlaps.of(truth.array, labels, truth.scored)
    if table.share(table.true_values[table.rows] + 1 == table.labels[table.columns]) <= 0.5:
        return []
    return ["the truth has no 0, so value k was scored as class k, but it looks like class k + 1; if so, add 1 to it"]


def matching(labels: Labels, truth: Truth, kind: Kind, class_labels: list[int]) -> dict[int, int]:
    """The truth's value for each label that `score` counts right somewhere. A cut-out's object is 1."""
    table = Overlaps.of(truth.array != 0 if kind == "object" else truth.array, labels, truth.scored)
    paired = _pair(table, kind, class_labels)[0]
    found, values = table.labels[table.columns[paired]], table.true_values[table.rows[paired]]
    return dict(sorted(zip(found.tolist(), values.tolist(), strict=True)))


def _pair(table: Overlaps, kind: Kind, class_labels: list[int]) -> tuple[Bools, str]:
    """The cells of the table that count as right."""
    if kind == "found":
        return table.best_matching(), "classes are matched to the truth's values one to one, in the best way"
    if kind == "superpixels":
        return table.largest_in_each_label(), "each superpixel takes the truth's value that it mostly covers"
    true, found = table.true_values[table.rows], table.labels[table.columns]
    if kind == "object":
        return true == found, "non-zero truth is the object, and 0 the background"
    shift = int(0 in table.true_values)
    reading = "the truth counts from 0, so value k is class k + 1" if shift else "truth value k is class k"
    if strangers := sorted(set(table.true_values.tolist()) - {label - shift for label in class_labels}):
        raise InvalidImageError(
            f"the truth holds {strangers[0]}, which is no class: {reading}, and the classes are "
            f"{', '.join(map(str, class_labels))}; renumber the truth, or leave a value out with `truth_ignore`"
        )
    return true + shift == found, reading
