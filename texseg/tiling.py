"""Work on a large image a tile at a time, in bounded memory and on several cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from texseg import progress

Part = TypeVar("Part")
Result = TypeVar("Result")
Window = tuple[slice, slice]

THREADS = min(4, os.cpu_count() or 1)  # each holds one tile's working memory
_in_pool = ContextVar("in_pool", default=False)


@dataclass(frozen=True)
class Tile:
    """A part of an image: `image[tile.padded][tile.inner]` is `image[tile.core]`."""

    core: Window
    padded: Window
    inner: Window


def tiles(shape: tuple[int, ...], side: int, *, margin: int = 0, align: int = 1) -> list[Tile]:
    """Cover `shape` with nearly equal tiles of at most about `side` pixels a side.

    Cores start at multiples of `align`, and are padded by `margin` as far as the image reaches.
    """
    rows, columns = (_spans(length, side, margin, align) for length in shape[:2])
    return [Tile(*zip(row, column, strict=True)) for row in rows for column in columns]


def map_tiles(function: Callable[[Part], Result], parts: Sequence[Part]) -> list[Result]:
    """Call `function` on each tile, or other independent part, in threads, and report progress.

    It may write to its own core of a shared array. A call from within one of those threads starts no more of them.
    """
    if len(parts) == 1 or _in_pool.get():
        return [function(part) for part in parts]
    results = []
    with ThreadPoolExecutor(THREADS, initializer=_in_pool.set, initargs=(True,)) as pool:
        for result in pool.map(function, parts):
            results.append(result)
            progress.report(len(results) / len(parts))
    return results


def in_cells(window: Window, cell: int) -> Window:
    """The square cells, of `cell` pixels a side, that cover a window of pixels."""
    rows, columns = (slice(span.start // cell, -(-span.stop // cell)) for span in window)
    return rows, columns


def _spans(length: int, side: int, margin: int, align: int) -> list[tuple[slice, slice, slice]]:
    count = -(-length // side)
    step = -(-length // (count * align)) * align
    spans = []
    for start in range(0, length, step):
        stop, first = min(start + step, length), max(start - margin, 0)
        spans.append((slice(start, stop), slice(first, min(stop + margin, length)), slice(start - first, stop - first)))
    return spans
