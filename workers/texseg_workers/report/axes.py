"""Axes that turn a value into a share of their length, with round numbers for ticks."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_MOST_TICKS = 7
_MOST_NAMES = 16
_ROOM_FOR_LETTERS = 42
_INSET = 0.06  # keeps the outermost marks off the frame


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: dict[float, str]
    logarithmic: bool = False
    ordered: bool = True
    """False for names, between which a line would mean nothing."""

    @property
    def is_crowded(self) -> bool:
        return len(self.ticks) * max(map(len, self.ticks.values())) > _ROOM_FOR_LETTERS

    def share(self, value: float) -> float:
        """From 0 to 1 along the axis. A value beyond an end is drawn at that end."""
        scale = math.log if self.logarithmic else float
        held = min(max(value, self.low), self.high)
        return _INSET + (1 - 2 * _INSET) * (scale(held) - scale(self.low)) / (scale(self.high) - scale(self.low))


def linear(title: str, values: Sequence[float]) -> Axis:
    low, high = min(values), max(values)
    if high - low <= 1e-4 * max(abs(high), 1e-2):
        margin = abs(high) / 10 or 1
        low, high = low and low - margin, high + margin
    rough = (high - low) / (_MOST_TICKS - 2)
    decade = 10.0 ** math.floor(math.log10(rough))
    step = next(multiple * decade for multiple in (1, 2, 5, 10, 20) if multiple * decade >= rough)
    ticks = [step * turn for turn in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    return Axis(title, ticks[0], ticks[-1], _labelled(ticks))


def logarithmic(title: str, values: Sequence[float]) -> Axis:
    """For values above 0."""
    low, high = min(values), max(values)
    decades = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    multiples = (1, 1.5, 2, 3, 5, 7) if high < 8 * low else (1, 2, 5) if high < 100 * low else (1,)
    rounds = [multiple * 10.0**decade for decade in decades for multiple in multiples]
    first, last = max(tick for tick in rounds if tick <= low), min(tick for tick in rounds if tick > high)
    return Axis(title, first, last, _labelled([tick for tick in rounds if first <= tick <= last]), logarithmic=True)


def through(title: str, values: Sequence[float]) -> Axis:
    """For the distinct values of a sweep, in order: ticked at them if they are few, and spaced as they were chosen."""
    low, high = values[0], values[-1]
    grows_by_factors = len(values) > 2 and low > 0 and values[-1] - values[-2] > 3 * (values[1] - low)
    if low == high or len(values) > _MOST_TICKS:
        return (logarithmic if grows_by_factors else linear)(title, values)
    return Axis(title, low, high, _labelled(values), grows_by_factors)


def categories(title: str, names: Sequence[str]) -> Axis:
    """For values that are not numbers: the first is at 0, the next at 1, and so on."""
    every = -(-len(names) // _MOST_NAMES)
    ticks = {float(place): names[place] for place in range(0, len(names), every)}
    return Axis(title, -0.25, len(names) - 0.75, ticks, ordered=False)


def _labelled(ticks: Sequence[float]) -> dict[float, str]:
    return {tick: f"{tick:,.10g}" for tick in ticks}
