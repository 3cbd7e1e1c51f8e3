"""CSV that streams, and that a spreadsheet opens without running anything in it."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class _Echo:
    """A file that hands back what is written to it, so that `csv` gives us each line."""

    def write(self, line: str) -> str:
        return line


def csv_lines(columns: Sequence[str], rows: Iterable[Sequence[Any] | Mapping[str, Any]]) -> Iterator[str]:
    """The header, then a line for each row: its cells in order, or by column. None or a missing cell is empty."""
    writer = csv.writer(_Echo())
    yield writer.writerow(_as_text(columns))
    for row in rows:
        yield writer.writerow(_as_text(map(row.get, columns) if isinstance(row, Mapping) else row))


def _as_text(cells: Iterable[Any]) -> list[Any]:
    return [f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell for cell in cells]
