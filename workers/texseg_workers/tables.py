"""A batch's results as CSV, a line at a time, so that memory does not grow with the batch."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from texseg.io.tables import csv_lines
from texseg_workers.jobs import SegmentJob

Jobs = Callable[[], Iterable[SegmentJob]]
"""Goes through a batch's jobs, afresh at each call."""

_IDENTITY = ("file", "page", "configuration", "status", "error")


def metrics_csv(jobs: Jobs) -> Iterator[str]:
    """A row for each job, with all that it takes to repeat it."""
    names = list({name: None for job in jobs() if job.result for name in job.result.metrics})
    rows = (
        (
            *_identity(job),
            job.result and len(job.result.classes),
            job.timings_ms.compute,
            *(job.result and job.result.metrics.get(name) for name in names),
            job.result and job.result.truth_reading,
            job.result and "; ".join(job.result.warnings),
            job.id,
            job.result and job.result.version,
            job.spec.model_dump_json(),
        )
        for job in jobs()
    )
    notes = ("truth_reading", "warnings", "job", "version", "spec")
    return csv_lines([*_IDENTITY, "classes", "compute_ms", *names, *notes], rows)


def measurements_csv(jobs: Jobs) -> Iterator[str]:
    """A row for each job and class. A job without a result has one row, which says why."""
    columns = ("label", "name", "pixels", "fraction", "area_um2", "pixel_width_um", "pixel_height_um", "model")
    return csv_lines([*_IDENTITY, *columns, "warnings"], (row for job in jobs() for row in _measurements(job)))


def summary_csv(jobs: Jobs) -> Iterator[str]:
    """A row for each configuration, with the mean and standard deviation of its time and of each score."""
    tallies = summarise(jobs())
    names = list({name: None for tally in tallies.values() for name in tally.spreads})
    rows = (
        (
            configuration,
            tally.jobs,
            tally.failures,
            *(value for name in names for value in (tally.spreads[name].mean, tally.spreads[name].deviation)),
        )
        for configuration, tally in tallies.items()
    )
    statistics = (f"{name}_{statistic}" for name in names for statistic in ("mean", "sd"))
    return csv_lines(["configuration", "jobs", "failures", *statistics], rows)


TABLES = {"metrics.csv": metrics_csv, "measurements.csv": measurements_csv, "summary.csv": summary_csv}


@dataclass
class Spread:
    """A running mean and sample standard deviation."""

    count: int = 0
    total: float = 0
    squares: float = 0

    def add(self, value: float) -> None:
        self.count, self.total, self.squares = self.count + 1, self.total + value, self.squares + value**2

    @property
    def mean(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def deviation(self) -> float | None:
        if self.count < 2:
            return None
        return math.sqrt(max(self.squares - self.total**2 / self.count, 0) / (self.count - 1))


@dataclass
class Tally:
    """One configuration's jobs. `spreads` has `compute_ms` and each score, over those that succeeded."""

    jobs: int = 0
    failures: int = 0
    spreads: defaultdict[str, Spread] = field(default_factory=lambda: defaultdict(Spread))
    truth_readings: set[str] = field(default_factory=set)


def summarise(jobs: Iterable[SegmentJob]) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for job in jobs:
        tally = tallies[job.configuration or job.spec.algorithm]
        tally.jobs += 1
        tally.failures += job.status == "failed"
        if job.result:
            tally.truth_readings |= {job.result.truth_reading} if job.result.truth_reading else set()
            for name, value in ({"compute_ms": job.timings_ms.compute or 0} | job.result.metrics).items():
                tally.spreads[name].add(value)
    return dict(tallies)


def doubt_about(tallies: Iterable[Tally]) -> str | None:
    """Each truth is read alone, so in a set that counts from 0, one that lacks class 0 is read as counting from 1."""
    if all(len(tally.truth_readings) < 2 for tally in tallies):
        return None
    return (
        "some truths hold a 0 and some do not, so they were numbered differently and the scores may be wrong "
        "(see truth_reading in metrics.csv); number every truth's classes from 1, or ignore 0 if it is no class"
    )


def _identity(job: SegmentJob) -> tuple[object, ...]:
    return job.image_name, job.spec.page, job.configuration, job.status, job.error and job.error.detail


def _measurements(job: SegmentJob) -> Iterator[tuple[object, ...]]:
    model = job.spec.model if job.spec.algorithm == "model" else None
    if job.result is None:
        yield *_identity(job), *[None] * 7, model, None
        return
    size = job.result.pixel_size and job.result.pixel_size.to("um")
    for each in job.result.classes:
        physical = (each.pixels * size.x * size.y, size.x, size.y) if size else (None, None, None)
        measured = each.label, each.name, each.pixels, each.fraction, *physical
        yield *_identity(job), *measured, model, "; ".join(job.result.warnings)
