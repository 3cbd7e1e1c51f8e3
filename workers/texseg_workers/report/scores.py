"""What each score is called, how it is written, and which lead the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from texseg_workers.report.findings import ERRORS, Entry


@dataclass(frozen=True)
class Score:
    name: str
    title: str
    better: Literal["lower", "higher"] | None = None
    unit: Literal["%", "ms", ""] = ""

    @property
    def factor(self) -> int:
        """From the stored value to the one that is shown."""
        return 100 if self.unit == "%" else 1

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    def text(self, value: float) -> str:
        if self.unit == "%":
            return f"{100 * value:.2f}"
        if self.unit == "ms" or self.name == "classes":
            return f"{value:,.1f}".removesuffix(".0") if value < 10 else f"{value:,.0f}"
        return f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"


TIME = Score("compute_ms", "Time", "lower", "ms")
_CLASSES = Score("classes", "Classes")
KNOWN = {
    score.name: score
    for score in (
        Score("error_rate", "Error", "lower", "%"),
        Score("iou", "IoU", "higher"),
        Score("adjusted_rand_index", "Adjusted Rand", "higher"),
        Score("boundary_f", "Boundary F", "higher"),
        Score("undersegmentation_error", "Undersegmentation", "lower", "%"),
        Score("achievable_accuracy", "Achievable accuracy", "higher", "%"),
        Score("boundary_recall", "Boundary recall", "higher"),
        Score("boundary_precision", "Boundary precision", "higher"),
        Score("accuracy", "Accuracy", "higher", "%"),
        Score("dice", "Dice", "higher"),
        Score("precision", "Precision", "higher"),
        Score("recall", "Recall", "higher"),
        Score("rand_index", "Rand", "higher"),
        Score("nmi", "NMI", "higher"),
        Score("nmi_geometric", "NMI, geometric", "higher"),
        Score("variation_of_information", "Variation of information", "lower"),
        Score("correct_segmentation", "Correct segmentation", "higher"),
    )
}
_FOR_CLASSES = ("error_rate", "iou", "adjusted_rand_index", "boundary_f")
_LEADING = {
    "object": ("error_rate", "iou", "precision", "recall", "boundary_f"),
    "superpixels": ("undersegmentation_error", "achievable_accuracy", "boundary_recall"),
}
_MOST_LABEL_FREE = 4


@dataclass(frozen=True)
class Column:
    score: Score
    best: float | None
    """The best mean, if there is a contest and not everyone wins it."""
    largest: float


def columns(entries: Sequence[Entry]) -> tuple[list[Column], list[Column]]:
    """The columns that lead, and the others. With no truth, the scores that need none lead."""
    present = list({name: None for entry in entries for name in entry.tally.spreads if name != TIME.name})
    kinds = {entry.spec.kind for entry in entries if any(name in entry.tally.spreads for name in ERRORS)}
    telling = {name for kind in kinds for name in _LEADING.get(kind, _FOR_CLASSES)}
    leading = [name for name in KNOWN if name in telling] or present[:_MOST_LABEL_FREE]
    others = [name for name in present if name not in leading]
    return (
        [_column(score, entries) for score in (*map(_score, leading), _CLASSES, TIME)],
        [_column(_score(name), entries) for name in others],
    )


def _score(name: str) -> Score:
    return KNOWN.get(name) or Score(name, name.replace("_", " ").capitalize())


def _column(score: Score, entries: Sequence[Entry]) -> Column:
    means = {mean for entry in entries if (mean := entry.spread(score.name).mean) is not None}
    best = None if score.better is None or len(means) < 2 else (min if score.better == "lower" else max)(means)
    return Column(score, best, max(means, default=0))
