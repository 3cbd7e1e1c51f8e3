"""A batch's results as tables, a zip and a report. They are streamed, so memory does not grow with the batch."""

import io
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse, StreamingResponse

from texseg.errors import TexsegError
from texseg.io.formats import FORMATS
from texseg_service.desk import CallerDesk, Desk
from texseg_service.intake import Intake
from texseg_service.replies import files_of
from texseg_service.routes.batches import ExistingBatch
from texseg_service.routes.jobs import exported
from texseg_service.schemas import BatchPlan
from texseg_workers import tables
from texseg_workers.errors import InvalidRequestError, failure_of
from texseg_workers.jobs import LABELS_FILE, REPORT_FILE, SegmentJob
from texseg_workers.naming import ResultNames
from texseg_workers.records import Record
from texseg_workers.tasks import ReportTask

router = APIRouter(prefix="/batches/{batch_id}", tags=["batches"])

_PAGE = 200
_REPORT_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@router.get("/metrics.csv", **files_of("text/csv"))
async def get_batch_metrics(batch: ExistingBatch, desk: CallerDesk) -> Response:
    """A row for each job: its scores, its time, and its whole spec."""
    return _table(desk, batch, "metrics.csv")


@router.get("/measurements.csv", **files_of("text/csv"))
async def get_batch_measurements(batch: ExistingBatch, desk: CallerDesk) -> Response:
    """A row for each job and class: pixels, fraction and area."""
    return _table(desk, batch, "measurements.csv")


@router.get("/summary.csv", **files_of("text/csv"))
async def get_batch_summary(batch: ExistingBatch, desk: CallerDesk) -> Response:
    """A row for each spec: the mean and spread of its scores and time, and its failures."""
    return _table(desk, batch, "summary.csv")


@router.get("/results.zip", **files_of("application/zip"))
async def get_batch_zip(
    batch: ExistingBatch,
    desk: CallerDesk,
    include: Annotated[
        list[str],
        Query(description="The files of each job.", json_schema_extra={"items": {"enum": list(FORMATS)}}),
    ] = [LABELS_FILE],  # noqa: B006  (FastAPI copies it)
) -> Response:
    """The files of every job that has succeeded, named after its image."""
    if unknown := set(include) - set(FORMATS):
        raise InvalidRequestError(f"`include` has {min(unknown)!r}; it takes {', '.join(FORMATS)}")
    return _attachment(_zip(desk, batch, list(dict.fromkeys(include))), "application/zip", "results.zip")


@router.get("/report.html", **files_of("text/html"))
async def get_batch_report(batch: ExistingBatch, desk: CallerDesk) -> Response:
    """One self-contained page that compares the specs."""

    def build(intake: Intake) -> ReportTask:
        with TemporaryFile() as listing:
            listing.writelines(f"{record.model_dump_json()}\n".encode() for record in _records(desk, batch))
            listing.seek(0)
            return ReportTask(listing=intake.add_stream("the batch's jobs", listing))

    page = await desk.chore(build, lambda job: (desk.store.folder(job) / REPORT_FILE).read_bytes())
    return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})


def _records(desk: Desk, batch: Record) -> Iterator[Record]:
    after = None
    while page := desk.from_thread(desk.ledger.page(f"{batch.ref}/jobs", _PAGE, after)):
        yield from page
        after = page[-1].order


def _job(desk: Desk, record: Record) -> SegmentJob:
    job = record.as_job(desk.store)
    assert isinstance(job, SegmentJob)
    return job


def _table(desk: Desk, batch: Record, name: str) -> Response:
    def chunks() -> Iterator[str]:
        lines = tables.TABLES[name](lambda: map(partial(_job, desk), _records(desk, batch)))
        while chunk := "".join(islice(lines, _PAGE)):
            yield chunk

    return _attachment(chunks(), "text/csv", name)


def _zip(desk: Desk, batch: Record, files: list[str]) -> Iterator[bytes]:
    names = ResultNames(by_configuration=len(BatchPlan.model_validate_json(batch.body).configurations) > 1)
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", compresslevel=1) as archive:
        for record in _records(desk, batch):
            stem = names.stem(_job(desk, record))
            for file in files if record.status == "succeeded" else ():
                try:
                    path = desk.from_thread(exported(desk, record, file))
                    packing = zipfile.ZIP_STORED if path.suffix in (".png", ".tiff") else zipfile.ZIP_DEFLATED
                    archive.write(path, f"{stem}.{file}", packing)
                except (TexsegError, FileNotFoundError) as error:  # the status line has gone, so the zip must say it
                    archive.writestr(f"{stem}.{file}.missing.txt", failure_of(error).detail)
                yield pipe.drain()
    yield pipe.drain()


class _Pipe(io.RawIOBase):
    """A file that cannot seek, so that `zipfile` writes straight through it."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(bytes(data))
        return len(self._chunks[-1])

    def drain(self) -> bytes:
        chunks, self._chunks = self._chunks, []
        return b"".join(chunks)


def _attachment(chunks: Iterable[str | bytes], media_type: str, name: str) -> Response:
    return StreamingResponse(
        chunks, media_type=media_type, headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )
