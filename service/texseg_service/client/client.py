"""A method for each thing that the service does."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self, TypeVar
from urllib.parse import quote

import httpx

from texseg.errors import TexsegError
from texseg.pipelines.stored.spec import ModelSpec
from texseg.results import PixelSize
from texseg.specs import SpecLike, parse_fit_spec, parse_spec
from texseg.synthesis.spec import parse_synthesis_spec
from texseg_service.client.connection import Connection, ServiceError, UnreachableError
from texseg_service.client.parts import (
    Part,
    Samples,
    Source,
    Sources,
    archived,
    fields,
    files,
    listed,
    repeated,
    sample_parts,
)
from texseg_service.schemas import Batch, Image, ModelPage, Problem, SegmentJobPage
from texseg_workers.jobs import (
    LABELS_FILE,
    TEXTURE_FILE,
    BaseJob,
    ClassifyJob,
    Failure,
    FitJob,
    SegmentJob,
    StoredModel,
    SynthesizeJob,
)
from texseg_workers.sweeps import Sweep

if TYPE_CHECKING:
    from texseg.arrays import Array, Labels

JobT = TypeVar("JobT", bound=BaseJob)
Work = TypeVar("Work", bound=BaseJob | Batch)
Progress = Callable[[float], None]
"""Called about once a second with the share that is done."""

_WAIT = {"Prefer": "wait=1"}
_COLLECTIONS = {Image: "images", Batch: "batches", StoredModel: "models"}
_SERVICE_FAULTS = ("internal-error", "worker-crashed", "disk-full")


class Client:
    """A connection to a texseg service. Threads may share one.

    A method that makes a job returns it once it has succeeded, and raises `ServiceError` if it does not.

    Parameters
    ----------
    url : str
    key : str
        By default, the variable ``TEXSEG_API_KEY``.
    patience : float
        For how many seconds to try a request again while the service is busy or restarting.
    transport : httpx.BaseTransport
        For a private certificate authority or a proxy.
    """

    def __init__(
        self,
        url: str = "http://localhost:8000",
        key: str | None = None,
        *,
        patience: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        self._connection = Connection(url, key or os.environ.get("TEXSEG_API_KEY"), patience, transport)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.http.close()

    def segment(
        self,
        image: "Source | Image",
        spec: SpecLike | StoredModel = None,
        *,
        mask: "Source | None" = None,
        scribbles: "Source | None" = None,
        samples: Samples = (),
        truth: "Source | None" = None,
        truth_ignore: int | None = None,
        progress: Progress | None = None,
    ) -> SegmentJob:
        """Segment an image, as `texseg.segment` does. `labels` fetches the map."""
        form = _subject(image) + files(mask=mask, scribbles=scribbles, truth=truth) + sample_parts(samples)
        form += fields(spec=_spec_json(spec), truth_ignore=truth_ignore)
        return self._run(SegmentJob, "/segment", form, progress)

    def fit(
        self,
        spec: SpecLike = "learned",
        *,
        images: Sequence["Source | Image"] = (),
        scribbles: Sources = (),
        samples: Samples = (),
        mask: "Source | None" = None,
        extend: StoredModel | str | None = None,
        progress: Progress | None = None,
    ) -> StoredModel:
        """Fit a model, as `texseg.fit` does. The service keeps it until it is deleted."""
        form = fields(spec=parse_fit_spec(spec).model_dump_json(), extend=extend and _id(extend))
        images = listed(images)
        if any(isinstance(image, Image) for image in images):  # all by id, to keep the order of their scribbles
            form += _ids([each if isinstance(each, Image) else self.upload(each) for each in images])
        else:
            form += repeated("images", [each for each in images if not isinstance(each, Image)])
        form += repeated("scribbles", scribbles) + sample_parts(samples) + files(mask=mask)
        job = self._run(FitJob, "/models", form, progress)
        assert job.result
        return self.model(job.result.model_id)

    def classify(
        self,
        image: "Source | Image | SegmentJob",
        library: StoredModel | str,
        *,
        page: int | None = None,
        progress: Progress | None = None,
    ) -> ClassifyJob:
        """Rank a library's textures for an image, or for each class of a segmentation."""
        subject = fields(job_id=image.id) if isinstance(image, SegmentJob) else _subject(image)
        return self._run(ClassifyJob, "/classify", subject + fields(model=_id(library), page=page), progress)

    def synthesize(
        self,
        image: "Source | Image",
        spec: SpecLike = None,
        *,
        mask: "Source | None" = None,
        progress: Progress | None = None,
    ) -> SynthesizeJob:
        """Grow a sample, or fill the hole that `mask` marks in it. `texture` fetches the pixels."""
        form = _subject(image) + files(mask=mask) + fields(spec=parse_synthesis_spec(spec).model_dump_json())
        return self._run(SynthesizeJob, "/synthesize", form, progress)

    def start_batch(
        self,
        images: Sources = (),
        specs: Sequence[SpecLike | StoredModel] = ("auto",),
        *,
        uploads: Sequence[Image] = (),
        sweep: Sweep | None = None,
        truths: Sources = (),
        truth_ignore: int | None = None,
        scribbles: Sources = (),
        samples: Samples = (),
        mask: "Source | None" = None,
        fit: bool = False,
    ) -> Batch:
        """Queue a job for every image and spec, and return at once. Truths and scribbles are paired by stem."""
        joined = ",".join(map(_spec_json, listed(specs)))
        form = fields(specs=f"[{joined}]", sweep=json.dumps(sweep or {}), truth_ignore=truth_ignore, fit=fit)
        form += _ids(uploads) + repeated("scribbles", scribbles) + sample_parts(samples) + files(mask=mask)
        with archived("archive", images) as archive, archived("truth_archive", truths) as truth_archive:
            return self._connection.read(Batch, "POST", "/batches", files=form + archive + truth_archive)

    def wait(self, work: Work, progress: Progress | None = None) -> Work:
        """A batch or a job once it has ended, whatever the outcome."""
        while work.status in ("queued", "running"):
            work = self._connection.read(type(work), "GET", _path(work), headers=_WAIT)
            if progress:
                progress(_share_done(work))
        return work

    def cancel(self, work: Work) -> Work:
        return self._connection.read(type(work), "POST", f"{_path(work)}/cancel")

    def retry(self, batch: Batch) -> Batch:
        """Queue a batch's failed and cancelled jobs again."""
        return self._connection.read(Batch, "POST", f"{_path(batch)}/retry")

    def batch(self, identifier: str) -> Batch:
        return self._connection.read(Batch, "GET", f"/batches/{quote(identifier, safe='')}")

    def jobs(self, batch: Batch) -> Iterator[SegmentJob]:
        """A batch's jobs, in the order of their images' names."""
        path: str | None = f"{_path(batch)}/jobs?limit=200"
        while path:
            page = self._connection.read(SegmentJobPage, "GET", path)
            yield from page.items
            path = page.next

    def upload(self, image: Source, *, pixel_size: PixelSize | None = None) -> Image:
        """Store an image, to use it many times. `pixel_size` takes the place of the file's own."""
        stored = self._connection.read(Image, "POST", "/images", files=files(image=image))
        if pixel_size is None:
            return stored
        return self._connection.read(Image, "PATCH", _path(stored), json={"pixel_size": pixel_size.model_dump()})

    def upload_model(self, file: str | os.PathLike[str] | bytes) -> StoredModel:
        return self._connection.read(StoredModel, "POST", "/models/upload", files=files(file=file))

    def model(self, identifier: str) -> StoredModel:
        return self._connection.read(StoredModel, "GET", f"/models/{quote(identifier, safe='')}")

    def models(self) -> list[StoredModel]:
        return self._connection.read(ModelPage, "GET", "/models").items

    def delete(self, thing: BaseJob | Batch | Image | StoredModel) -> None:
        self._connection.send("DELETE", _path(thing))

    def fetch(self, thing: BaseJob | Batch | Image | StoredModel, name: str) -> bytes:
        """A file: a job's `overlay.png`, a batch's `metrics.csv`, an image's `preview.png`, a model's `model.npz`."""
        return self._connection.send("GET", f"{_path(thing)}/{name}").content

    def download(
        self,
        thing: BaseJob | Batch | Image | StoredModel,
        name: str,
        to: str | os.PathLike[str] | None = None,
        *,
        include: Sequence[str] = (),
    ) -> Path:
        """Stream what `fetch` gives to a file, or into a folder. `include` chooses the exports in `results.zip`."""
        target, query = Path(to or name), {"include": list(include)} if include else None
        target = target / name if target.is_dir() else target
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name}.part")
        try:
            with (
                draft.open("wb") as file,
                closing(self._connection.send("GET", f"{_path(thing)}/{name}", params=query, stream=True)) as reply,
            ):
                file.writelines(reply.iter_bytes())
            return draft.replace(target)
        except httpx.TransportError as error:
            raise UnreachableError(f"the download of {name} was cut short ({error}); try it again") from error
        finally:
            draft.unlink(missing_ok=True)

    def labels(self, job: SegmentJob) -> "Labels":
        from texseg.io.png import decode_labels

        return decode_labels(self.fetch(job, LABELS_FILE))

    def texture(self, job: SynthesizeJob) -> "Array":
        from texseg.io.decode import read_image

        exact = "texture.tiff" if job.result and "texture_tiff" in job.result.links else TEXTURE_FILE
        pixels = read_image(self.fetch(job, exact)).pixels
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    def _run(self, kind: type[JobT], route: str, form: list[Part], progress: Progress | None) -> JobT:
        job = self._connection.read(kind, "POST", route, files=form, headers=_WAIT)
        try:
            job = self.wait(job, progress)
        except KeyboardInterrupt:  # the caller never saw the job, so nobody else could stop it
            with suppress(TexsegError):
                self.cancel(job)
            raise
        if job.status != "succeeded":
            raise ServiceError(_as_problem(job.error or Failure(type="no-result", detail="the job was cancelled")))
        return job


def _path(thing: BaseJob | Batch | Image | StoredModel) -> str:
    return f"/{_COLLECTIONS.get(type(thing), 'jobs')}/{thing.id}"


def _id(model: StoredModel | str) -> str:
    return model if isinstance(model, str) else model.id


def _ids(uploads: Sequence[Image]) -> list[Part]:
    return fields(image_ids=",".join(upload.id for upload in uploads) or None)


def _subject(image: "Source | Image") -> list[Part]:
    return fields(image_id=image.id) if isinstance(image, Image) else files(image=image)


def _spec_json(spec: SpecLike | StoredModel) -> str:
    return (ModelSpec(model=spec.id) if isinstance(spec, StoredModel) else parse_spec(spec)).model_dump_json()


def _share_done(work: BaseJob | Batch) -> float:
    if isinstance(work, BaseJob):
        return work.progress
    return 1 - (work.counts.queued + work.counts.running) / max(sum(work.counts.model_dump().values()), 1)


def _as_problem(failure: Failure) -> Problem:
    status = 500 if failure.type in _SERVICE_FAULTS else 422
    return Problem(type=failure.type, title="The job failed", status=status, detail=failure.detail)
