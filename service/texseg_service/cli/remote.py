"""Run work on a service."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from texseg.errors import TexsegError
from texseg_service.cli.backend import Order, Progress, with_model_ids
from texseg_service.client import Client
from texseg_service.schemas import Batch
from texseg_workers.errors import blaming
from texseg_workers.jobs import REPORT_FILE, ClassifyJob, SegmentJob, StoredModel, SynthesizeJob
from texseg_workers.models import MODEL_FILE
from texseg_workers.tasks import File, FitTask, SegmentTask, SynthesizeTask

_DOWNLOADING = 0.15
"""The part of a batch's progress bar that is for fetching its results."""


class Remote:
    _batch: Batch

    def __init__(self, url: str) -> None:
        self._client = Client(url)
        self._uploaded: dict[str, StoredModel] = {}

    def segment(self, task: SegmentTask, progress: Progress) -> SegmentJob:
        return self._client.segment(
            task.image.path,
            with_model_ids(task.spec, self._identify),
            mask=_path(task.mask),
            scribbles=_path(task.scribbles),
            samples=_by_class(task.samples),
            truth=_path(task.truth),
            truth_ignore=task.truth_ignore,
            progress=progress,
        )

    def fit(self, task: FitTask, progress: Progress) -> StoredModel:
        return self._client.fit(
            task.spec,
            images=[image.path for image in task.images],
            scribbles=[marks.path for marks in task.scribbles],
            samples=_by_class(task.samples),
            mask=_path(task.mask),
            extend=task.extend and self._identify(task.extend),
            progress=progress,
        )

    def classify(self, subject: File | SegmentJob, library: str, page: int | None) -> ClassifyJob:
        image = subject.path if isinstance(subject, File) else subject
        return self._client.classify(image, self._identify(library), page=page)

    def synthesize(self, task: SynthesizeTask, progress: Progress) -> SynthesizeJob:
        return self._client.synthesize(task.image.path, task.spec, mask=_path(task.mask), progress=progress)

    def batch(self, order: Order, exports: Sequence[str], progress: Progress, *, timed: bool) -> Generator[SegmentJob]:
        request = order.request
        self._batch = self._client.start_batch(
            _by_name(request.images),
            [with_model_ids(spec, self._identify) for spec in order.specs],
            sweep=order.sweep,
            truths=_by_name(request.truths),
            truth_ignore=request.truth_ignore,
            scribbles=_by_name(request.scribbles),
            samples=_by_class(request.samples),
            mask=_path(request.mask),
            fit=request.fit,
        )
        try:
            ended = self._client.wait(self._batch, lambda share: progress(share * (1 - _DOWNLOADING)))
        except KeyboardInterrupt:
            self._client.cancel(self._batch)
            raise
        # The service names a model's configuration by its id, and the user knows it by its file.
        names = dict(zip(self._batch.configurations, (each.name for each in request.configurations), strict=True))
        for done, job in enumerate(self._client.jobs(ended), 1):
            progress(1 - _DOWNLOADING * (1 - done / sum(ended.counts.model_dump().values())))
            yield job.model_copy(update={"configuration": names[job.configuration or ""]})

    def report(self) -> bytes:
        return self._client.fetch(self._batch, REPORT_FILE)

    def file(self, job: SegmentJob | SynthesizeJob, name: str) -> bytes:
        return self._client.fetch(job, name)

    def model_file(self, identifier: str) -> bytes:
        return self._client.fetch(self._client.model(identifier), MODEL_FILE)

    def close(self) -> None:
        """Nothing else would ever delete the models that were uploaded for this command."""
        with self._client, suppress(TexsegError):
            for model in self._uploaded.values():
                self._client.delete(model)

    def _identify(self, model: str) -> str:
        if not Path(model).is_file():
            return model
        if model not in self._uploaded:
            with blaming(model):
                self._uploaded[model] = self._client.upload_model(model)
        return self._uploaded[model].id


def _path(file: File | None) -> str | None:
    return file.path if file else None


def _by_name(files: Iterable[File]) -> dict[str, str]:
    return {file.name: file.path for file in files}


def _by_class(samples: Iterable[File]) -> dict[str, list[str]]:
    by_class: dict[str, list[str]] = {}
    for sample in samples:
        by_class.setdefault(sample.class_name, []).append(sample.path)
    return by_class
