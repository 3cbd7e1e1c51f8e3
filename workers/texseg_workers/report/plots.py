"""What the plots show. `plot.html` draws them."""

import json
import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean

from texseg_workers.report import axes
from texseg_workers.report.axes import Axis
from texseg_workers.report.findings import ERRORS, Entry
from texseg_workers.report.scores import KNOWN, TIME, Score
from texseg_workers.sweeps import Value

_MOST_LINES = 8  # the style sheet has this many colours
_SHORTEST_MS = 0.1
_WIDE, _SMALL = (1080, 360), (350, 230)
_BESIDE = ((15, 0), (-15, 0), (11, -11), (-11, -11), (11, 11), (-11, 11), (0, -14), (0, 14))
_ELBOW_ROOM = 13


@dataclass(frozen=True)
class Point:
    x: float
    y: float
    tip: str
    deviation: float = 0
    number: int | None = None


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: dict[str, list[Point]]
    size: tuple[int, int]
    joined: bool = False
    front: Sequence[Point] = ()
    """The points that no other beats on both axes."""

    @property
    def is_slanted(self) -> bool:
        """Whether the lower axis's text must lean to fit."""
        return self.size == _SMALL and self.x.is_crowded

    @property
    def frame(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom, inside the axes' text."""
        return 56, 6, self.size[0] - 12, self.size[1] - (72 if self.is_slanted else 44)

    def across(self, value: float) -> float:
        left, _, right, _ = self.frame
        return round(left + (right - left) * self.x.share(value), 1)

    def down(self, value: float) -> float:
        _, top, _, bottom = self.frame
        return round(bottom - (bottom - top) * self.y.share(value), 1)

    def number_offsets(self) -> dict[int, tuple[int, int]]:
        """Where to write each point's number: beside it, on the first side that is clear, or else the clearest."""
        points = (point for points in self.series.values() for point in points)
        dots = {point.number: (self.across(point.x), self.down(point.y)) for point in points if point.number}
        taken, offsets = list(dots.values()), {}
        for number, (x, y) in dots.items():
            room = [min(_ELBOW_ROOM, *(math.dist((x + dx, y + dy), at) for at in taken)) for dx, dy in _BESIDE]
            dx, dy = offsets[number] = _BESIDE[room.index(max(room))]
            taken.append((x + dx, y + dy))
        return offsets


@dataclass(frozen=True)
class Sweep:
    parameter: str
    lines: list[str]
    plots: list[Plot]
    averaged_over: list[str]
    lines_left_out: int


def error_against_time(entries: Sequence[Entry]) -> list[Plot]:
    """A plot for each kind of error that at least two configurations have."""
    plots = []
    for score in (KNOWN[name] for name in ERRORS):
        by_algorithm: defaultdict[str, list[Point]] = defaultdict(list)
        for entry in entries:
            error, time = entry.spread(score.name), entry.spread(TIME.name).mean
            if error.mean is not None and time is not None:
                tip = f"{entry.name}: {score.text(error.mean)} % in {TIME.text(time)} ms"
                mean, deviation = score.factor * error.mean, score.factor * (error.deviation or 0)
                by_algorithm[entry.spec.algorithm].append(
                    Point(max(time, _SHORTEST_MS), mean, tip, deviation, entry.number)
                )
        points = sorted((point for each in by_algorithm.values() for point in each), key=lambda at: (at.x, at.y))
        if len(points) > 1:
            front = [point for turn, point in enumerate(points) if all(point.y < faster.y for faster in points[:turn])]
            x = axes.logarithmic(TIME.heading, [point.x for point in points])
            y = axes.linear(score.heading, [0, *(min(point.y + point.deviation, 100) for point in points)])
            plots.append(Plot(x, y, dict(by_algorithm), _WIDE, front=front))
    return plots


def sweeps(entries: Sequence[Entry], scores: Sequence[Score]) -> list[Sweep]:
    """For each parameter that took several values, a plot of each score against it."""
    finished = [entry for entry in entries if entry.classes.count]
    values: defaultdict[str, dict[Value, None]] = defaultdict(dict)
    for entry in finished:
        for parameter, value in entry.swept.items():
            values[parameter][value] = None
    varied = {parameter: list(taken) for parameter, taken in values.items() if len(taken) > 1}
    return [_sweep(parameter, varied, finished, scores) for parameter in varied]


def _sweep(parameter: str, varied: dict[str, list[Value]], entries: Sequence[Entry], scores: Sequence[Score]) -> Sweep:
    entries = [entry for entry in entries if parameter in entry.swept]
    lines, averaged_over = _lines(entries, [parameter]), []
    if len(lines) > _MOST_LINES:
        lines = _lines(entries, varied)
        averaged_over = [other for other in varied if other != parameter and any(other in e.swept for e in entries)]
    drawn = dict(list(lines.items())[:_MOST_LINES])
    x, places = _axis(parameter, varied[parameter])
    plots = []
    for score in scores:
        series = {name: _points(name, members, parameter, places, score) for name, members in drawn.items()}
        heights = [point.y for points in series.values() for point in points]
        if heights and (score.better or len(set(heights)) > 1):
            y = axes.linear(score.heading, [0, *heights] if score.better == "lower" else heights)
            plots.append(Plot(x, y, series, _SMALL, joined=x.ordered))
    return Sweep(parameter, list(drawn), plots, averaged_over, len(lines) - len(drawn))


def _lines(entries: Sequence[Entry], parameters: Collection[str]) -> dict[str, list[Entry]]:
    """The configurations that differ only in these parameters, under what is left of their name."""
    lines = defaultdict(list)
    for entry in entries:
        lines[" ".join(word for word in entry.name.split() if word.partition("=")[0] not in parameters)].append(entry)
    return lines


def _axis(parameter: str, values: list[Value]) -> tuple[Axis, dict[Value, float]]:
    """The axis, and where each value lies on it."""
    numbers = sorted(value for value in values if isinstance(value, int | float) and not isinstance(value, bool))
    if len(numbers) == len(values):
        return axes.through(parameter, numbers), {number: number for number in numbers}
    return axes.categories(parameter, list(map(_word, values))), {value: turn for turn, value in enumerate(values)}


def _points(line: str, members: list[Entry], parameter: str, places: dict[Value, float], score: Score) -> list[Point]:
    means = defaultdict(list)
    for entry in members:
        if (mean := entry.spread(score.name).mean) is not None:
            means[entry.swept[parameter]].append(mean)
    averages = {value: fmean(means[value]) for value in places if value in means}
    return [
        Point(places[value], score.factor * mean, f"{line} {parameter}={_word(value)}: {score.text(mean)} {score.unit}")
        for value, mean in averages.items()
    ]


def _word(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)
