"""What the suites share. A suite is a module of `benchmarks.suites` whose `run(bench)` yields rows."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from tests.servers import Server


@dataclass(frozen=True)
class Row:
    """One line of the table: what was measured, on what, for texseg and for a peer."""

    measure: str
    data: str
    ours: str
    peer: str = ""
    ratio: str = ""


class Bench:
    """The data's folder, and a server that starts when a suite first needs it."""

    def __init__(self, data: Path):
        self.data = data

    @cached_property
    def server(self) -> Server:
        return Server().start()

    def close(self):
        if "server" in vars(self):
            self.server.stop()

    def cases(self, name: str) -> list[Path]:
        return sorted(path for path in (self.data / name).iterdir() if path.is_dir())

    def mosaics(self, name: str) -> list[tuple[Path, np.ndarray]]:
        """Each image's file, with its truth."""
        if name == "outex_us":
            truth = read(self.data / name / "truth.png")
            return [(path, truth) for path in sorted((self.data / name).glob("images/*.png"))]
        return [(next(case.glob("image.*")), read(case / "truth.png")) for case in self.cases(name)]


def read(path: Path) -> np.ndarray:
    return np.array(Image.open(path))


def seconds(function: Callable, *args, **options) -> float:
    start = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - start


def race(measure: str, data: str, inputs: Sequence, ours: Callable, peer: Callable, peer_name: str) -> Row:
    """Time both on each input in turn, after one call to warm up. The ratio is the median over the inputs."""
    ours(inputs[0]), peer(inputs[0])
    times = np.array([(seconds(ours, each), seconds(peer, each)) for each in inputs])
    mine, theirs = 1000 * np.median(times, axis=0)
    ratio = np.median(times[:, 1] / times[:, 0])
    return Row(
        measure,
        data,
        f"{mine:.3g} ms" if mine < 10 else f"{mine:.0f} ms",
        f"{peer_name}: {theirs:.0f} ms",
        f"{ratio:.1f}×",
    )


def percent(fractions: Iterable[float]) -> str:
    return f"{100 * np.mean(list(fractions)):.2f} %"
