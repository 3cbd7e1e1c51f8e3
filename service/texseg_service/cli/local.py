"""Run work on this machine, with the workers' own code and a temporary store."""

import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from texseg.errors import InvalidModelError, TexsegError
from texseg.progress import listening
from texseg_service.cli.backend import Order, Progress, with_model_ids
from texseg_service.cli.pool import Errand, recorded, run_all
from texseg_workers.errors import blaming, failure_of
from texseg_workers.jobs import LABELS_FILE, BaseJob, ClassifyJob, Failure, SegmentJob, StoredModel, SynthesizeJob
from texseg_workers.models import describe_model, model_path
from texseg_workers.performing import perform
from texseg_workers.planning import plan_batch
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import (
    ClassifyTask,
    ExportTask,
    File,
    FitTask,
    ImportTask,
    SegmentTask,
    SynthesizeTask,
    Task,
    one_page,
)

JobT = TypeVar("JobT", bound=BaseJob)

_OWNER = "local"


class _ScratchStore(Store):
    """It ends with the command, so nothing is synced to disk."""

    def write(self, ref: Ref, files: Mapping[str, bytes]) -> None:
        self.folder(ref).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (self.folder(ref) / name).write_bytes(content)


class Local:
    def __init__(self, scratch: Path, workers: int) -> None:
        self._store, self._workers = _ScratchStore(scratch), workers
        self._records: dict[str, Record] = {}
        self._imported: dict[str, str] = {}

    def segment(self, task: SegmentTask, progress: Progress) -> SegmentJob:
        task = task.model_copy(update={"spec": with_model_ids(task.spec, self._identify)})
        return self._job(SegmentJob, self._perform(task, progress))

    def fit(self, task: FitTask, progress: Progress) -> StoredModel:
        task = task.model_copy(update={"extend": task.extend and self._identify(task.extend)})
        return describe_model(self._store, Ref(_OWNER, "models", self._perform(task, progress).name.id))

    def classify(self, subject: File | SegmentJob, library: str, page: int | None) -> ClassifyJob:
        labels = None
        if isinstance(subject, SegmentJob):
            labels = File(path=f"{self._records[subject.id].ref}/{LABELS_FILE}", name=LABELS_FILE)
            source = self._source(subject)
            subject, page = source.image, one_page(source.spec.page)
        task = ClassifyTask(model=self._identify(library), image=subject, page=page, labels=labels)
        return self._job(ClassifyJob, self._perform(task))

    def synthesize(self, task: SynthesizeTask, progress: Progress) -> SynthesizeJob:
        return self._job(SynthesizeJob, self._perform(task, progress))

    def batch(self, order: Order, exports: Sequence[str], progress: Progress, *, timed: bool) -> Generator[SegmentJob]:
        known = [replace(each, spec=with_model_ids(each.spec, self._identify)) for each in order.request.configurations]
        planned = plan_batch(replace(order.request, configurations=known), self._store, _OWNER)
        unfitted: dict[Ref | None, Failure] = {}
        for fit in (job for job in planned if job.task.kind == "fit"):
            try:
                self._perform(fit.task, ref=fit.ref)
            except TexsegError as error:
                unfitted[fit.ref] = failure_of(error)
        errands = [
            Errand(job.ref, job.task, self._store, exports, timed, unfitted.get(job.after))
            for job in planned
            if job.task.kind == "segment"
        ]
        with closing(run_all(errands, self._workers)) as records:
            for done, record in enumerate(records, 1):
                progress(done / len(errands))
                yield self._job(SegmentJob, record)

    def report(self) -> bytes:
        from texseg_workers.report import render_report

        return render_report(iter(self._records.values()), self._store).encode()

    def file(self, job: SegmentJob | SynthesizeJob, name: str) -> bytes:
        path = self._store.folder(self._records[job.id].name) / name
        if not path.exists() and job.kind == "segment":
            self._perform(ExportTask(job=job.id, source=self._source(job), name=name))
        content = path.read_bytes()
        if job.kind == "segment" and name != LABELS_FILE:
            path.unlink()  # it can be made again, and a batch's overlays would fill the temporary folder
        return content

    def model_file(self, identifier: str) -> bytes:
        return model_path(self._store, Ref(_OWNER, "models", identifier)).read_bytes()

    def close(self) -> None:
        self._records.clear()

    def _perform(self, task: Task, progress: Progress = lambda _: None, ref: Ref | None = None) -> Record:
        ref, started = ref or Ref.new(_OWNER, "jobs"), time.time()
        task.check(self._store)
        with listening(progress):
            perform(task, self._store, ref)
        return recorded(ref, task, started)

    def _job(self, kind: type[JobT], record: Record) -> JobT:
        self._records[record.name.id] = record
        job = record.as_job(self._store)
        assert isinstance(job, kind)
        return job

    def _source(self, job: SegmentJob) -> SegmentTask:
        task = self._records[job.id].task
        assert task.kind == "segment"
        return task

    def _identify(self, model: str) -> str:
        if not Path(model).is_file():
            raise InvalidModelError(f"{model} is the id of a stored model; add --server, or give the model's file")
        if model not in self._imported:
            with blaming(model):
                task = ImportTask(file=File(path=str(Path(model).absolute()), name=model))
                self._imported[model] = self._perform(task).name.id
        return self._imported[model]
