"""Time and peak memory on large images, over HTTP."""

import tempfile
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.harness import Row, read, seconds
from benchmarks.suites.interfaces import fields_at, files_at, marks_for
from texseg.specs import ALGORITHMS

SMALL, LARGE, HUGE = (1000, 1000), (4000, 4000), (10_000, 10_000)
MODELS = ("auto", "gabor", "learned")


def run(bench):
    (path, truth), server = bench.mosaics("prague")[12], bench.server
    with tempfile.TemporaryDirectory() as folder:
        cases = {size: files_at(read(path), truth, size, Path(folder)) for size in (SMALL, LARGE, HUGE)}

        def measured(size, fields, **marks):
            time, peak = _with_peak(
                server, lambda: server.job("/segment", fields, image=cases[size]["colour"], **marks)
            )
            return f"{time:.2f} s, {peak / 2**30:.2f} GiB"

        for name, algorithm in ALGORITHMS.items():
            if name != "model":
                spec, sizes = next(algorithm.variations()), [SMALL, LARGE] + [HUGE] * (algorithm.kind == "found")
                figures = [measured(size, fields_at(spec, size), **marks_for(spec, cases[size])) for size in sizes]
                yield Row(f"`{name}`", _megapixels(sizes), "; ".join(figures))
        for name in MODELS:
            marks = marks_for(ALGORITHMS[name](), cases[SMALL])
            fitted = server.job("/models", {"algorithm": name}, images=cases[SMALL]["colour"], **marks)
            fields = {"algorithm": "model", "model": fitted["result"]["model_id"]}
            yield Row(f"A model of `{name}`", _megapixels(cases), "; ".join(measured(size, fields) for size in cases))


def _with_peak(server, request):
    """The request's seconds, and the most that any one process of the server held meanwhile."""
    family, peak = server.family(), 0
    with ThreadPoolExecutor(1) as thread:
        timing = thread.submit(seconds, request)
        while wait([timing], 0.02).not_done:
            peak = max(peak, *(process.memory_info().rss for process in family))
    return timing.result(), peak


def _megapixels(sizes):
    return "; ".join(f"{width * height / 1e6:.0f}" for width, height in sizes) + " megapixels"
