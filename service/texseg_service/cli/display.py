"""Results go to standard output, and all else to standard error. No name is ever read as markup."""

import io
import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

from texseg_service.cli.backend import Progress

_MOST_ROWS = 40
_UNWRAPPED = 10_000  # in a pipe, a row stays on one line


def hush_decoders() -> None:
    """tifffile logs each flaw of a damaged file, of which the user is told once, in our words."""
    logging.getLogger("tifffile").setLevel(logging.CRITICAL)


class Display:
    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe cannot encode every name
        self._out, self._err = Console(width=None if sys.stdout.isatty() else _UNWRAPPED), Console(stderr=True)

    def json(self, document: object) -> None:
        if self._as_json:
            print(json.dumps(document, indent=2))

    def line(self, text: str) -> None:
        if not self._as_json:
            self._out.print(_plain(text), soft_wrap=True)

    def table(self, columns: Sequence[str], rows: Iterable[Sequence[object]], *, whole: bool = False) -> None:
        """Numbers go to the right, and a column without values is left out."""
        cells = list(rows)
        if self._as_json or not cells:
            return
        shown, table = cells if whole else cells[:_MOST_ROWS], Table(box=box.SIMPLE_HEAD, show_edge=False)
        used = [n for n in range(len(columns)) if any(row[n] is not None for row in shown)]
        for n in used:
            is_number = all(row[n] is None or re.fullmatch(r"[-\d.,e+% ±]+", _cell(row[n]).plain) for row in shown)
            table.add_column(
                _plain(columns[n]), justify="right" if is_number else "left", no_wrap=is_number, overflow="fold"
            )
        for row in shown:
            table.add_row(*(_cell(row[n]) for n in used))
        self._out.print(table)
        if len(shown) < len(cells):
            self.line(f"and {len(cells) - len(shown):,} more")

    def note(self, text: str, style: str = "yellow") -> None:
        self._err.print(_plain(f"texseg: {text}"), style=style, soft_wrap=True)

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            self.note(warning)

    @contextmanager
    def working(self, doing: str) -> Iterator[Progress]:
        """A progress bar, on a terminal only. It pulses until the first report."""
        columns = (progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn())
        with progress.Progress(
            doing, *columns, console=self._err, transient=True, disable=not self._err.is_terminal
        ) as bars:
            bar = bars.add_task(doing, total=None)
            yield lambda share: bars.update(bar, total=1, completed=share)


def _cell(value: object) -> Text:
    if isinstance(value, float):
        return Text(f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}")
    return _plain("" if value is None else f"{value:,}" if isinstance(value, int) else str(value))


def _plain(text: str) -> Text:
    """Without control characters, with which a file's name could drive the terminal."""
    return Text(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", "?", text))
