"""`texseg batch` and `texseg compare`."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from texseg.errors import TexsegError
from texseg_service.cli import exports
from texseg_service.cli.backend import Order
from texseg_service.cli.session import Session, is_service_trouble
from texseg_workers import tables
from texseg_workers.jobs import REPORT_FILE, SegmentJob
from texseg_workers.models import MODEL_FILE
from texseg_workers.naming import ResultNames

_SHOWN: dict[str, tuple[str, Callable[[tables.Spread], str]]] = {
    "error": ("error_rate", lambda each: f"{each.mean:.1%}" + f" ± {each.deviation or 0:.1%}" * (each.count > 1)),
    "ARI": ("adjusted_rand_index", lambda each: f"{each.mean:.3f}"),
    "IoU": ("iou", lambda each: f"{each.mean:.3f}"),
    "ms": ("compute_ms", lambda each: f"{each.mean:,.0f}"),
}
_MOST_NOTES = 10


def run_batch(run: Session, order: Order, folder: Path, extra: list[str], *, comparing: bool) -> None:
    sheets = ["measurements.csv", "metrics.csv", *(["summary.csv"] if comparing else [])]
    written = [folder / name for name in [*sheets, *([REPORT_FILE] if comparing else [])]]
    run.check_outputs(written)
    collector = _Collector(run, order, folder, exports.chosen(extra))
    with run.display.working("Segmenting") as progress:
        jobs = run.backend.batch(order, collector.exports[1:], progress, timed=comparing)
        with closing(jobs):
            for job in jobs:
                collector.add(job)
    with run.display.working("Summing up"):
        for sheet in sheets:
            run.write(folder / sheet, (line.encode() for line in tables.TABLES[sheet](collector.jobs)))
        if comparing:
            run.write(folder / REPORT_FILE, [run.backend.report()])
    _show(run, collector, [*collector.fitted.values(), *written])


class _Collector:
    """Writes each job's files as it ends, and keeps the jobs on disk, so that memory does not grow with the batch."""

    def __init__(self, run: Session, order: Order, folder: Path, wanted: list[str]) -> None:
        self._run, self._request, self.folder, self.exports = run, order.request, folder, wanted
        self._specs = {each.name: each.spec for each in order.request.configurations}
        self._names = ResultNames(by_configuration=len(self._specs) > 1)
        self._listing = run.scratch / "jobs.jsonl"
        self.fitted: dict[str, Path] = {}
        self.failures: list[dict[str, str | None]] = []
        self.warnings = Counter[str]()

    def add(self, job: SegmentJob) -> None:
        stem = self._names.stem(job)
        if job.result:
            self.warnings.update(job.result.warnings)
            for export in self.exports:
                self._save(job, export, self.folder / f"{stem}.{export}")
        else:
            self._failed(job, job.error.detail if job.error else f"{job.image_name}: its job was {job.status}")
        if job.spec.algorithm == "model":  # by a name that outlasts this run, and is the same wherever it ran
            model = self._model_name(job, job.spec.model, stem)
            job = job.model_copy(update={"spec": job.spec.model_copy(update={"model": model})})
        with self._listing.open("a", encoding="utf-8", newline="\n") as listing:
            print(job.model_dump_json(), file=listing)

    def jobs(self) -> Iterator[SegmentJob]:
        with self._listing.open("rb") as listing:
            yield from map(SegmentJob.model_validate_json, listing)

    def _save(self, job: SegmentJob, export: str, path: Path) -> None:
        if not exports.offers(job, export):
            self.warnings[f"{job.configuration} gives no {export}"] += 1
            return
        try:
            self._run.write(path, [self._run.backend.file(job, export)])
        except TexsegError as error:
            if is_service_trouble(error):
                raise
            self._failed(job, f"{export}: {error}")

    def _failed(self, job: SegmentJob, detail: str) -> None:
        self.failures.append({"file": job.image_name, "configuration": job.configuration, "detail": detail})

    def _model_name(self, job: SegmentJob, identifier: str, stem: str) -> str:
        given = self._specs[job.configuration or ""]
        if given.algorithm == "model":
            return given.model
        name = f"{stem.partition('/')[0]}/{MODEL_FILE}" if len(self._specs) > 1 else MODEL_FILE
        if job.result and identifier not in self.fitted:
            self.fitted[identifier] = self.folder / name
            self._run.write(self.folder / name, [self._run.backend.model_file(identifier)])
        return name


def _show(run: Session, collector: _Collector, written: list[Path]) -> None:
    for warning, count in collector.warnings.most_common(_MOST_NOTES):
        run.display.note(f"{count:,} job(s): {warning}")
    for failure in collector.failures[:_MOST_NOTES]:
        file, detail = failure["file"], failure["detail"] or ""
        run.fail(detail if detail.startswith(f"{file}:") else f"{file}: {detail}")
    if len(collector.failures) > _MOST_NOTES:
        run.fail(f"and {len(collector.failures) - _MOST_NOTES:,} more failures, which metrics.csv lists")
    tallies = tables.summarise(collector.jobs())
    if doubt := tables.doubt_about(tallies.values()):
        run.display.note(doubt)
    rows = ((name, tally.jobs, tally.failures, *_scores(tally)) for name, tally in tallies.items())
    run.display.table(("configuration", "jobs", "failed", *_SHOWN), rows, whole=True)
    names = [path.relative_to(collector.folder).as_posix() for path in written]
    run.display.line(
        f"Wrote to {collector.folder}: {', '.join([*(f'*.{each}' for each in collector.exports), *names])}"
    )
    summary = {
        name: {"jobs": tally.jobs, "failures": tally.failures}
        | {score: {"mean": spread.mean, "sd": spread.deviation} for score, spread in tally.spreads.items()}
        for name, tally in tallies.items()
    }
    run.display.json({"configurations": summary, "failures": collector.failures, "files": list(map(str, written))})


def _scores(tally: tables.Tally) -> list[str | None]:
    return [written(tally.spreads[score]) if score in tally.spreads else None for score, written in _SHOWN.values()]
