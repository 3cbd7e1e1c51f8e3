"""Follow, stop and remove jobs, and fetch their results."""

import asyncio
from pathlib import Path, PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Response
from fastapi import Path as InPath

from texseg.io.formats import FORMATS, MEDIA_TYPES
from texseg_service.desk import CallerDesk, Desk
from texseg_service.problems import Refusal
from texseg_service.replies import LONG_POLL, Paging, download, files_of, page_of
from texseg_service.schemas import JobPage
from texseg_workers.jobs import TEXTURE_FILE, Job
from texseg_workers.records import Record
from texseg_workers.tasks import ExportTask

router = APIRouter(prefix="/jobs", tags=["jobs"])

_MEDIA_TYPES = MEDIA_TYPES | {TEXTURE_FILE: "image/png", "texture.tiff": "image/tiff"}
_PUBLIC_KINDS = ("segment", "fit", "classify", "synthesize")


@router.get("")
async def list_jobs(paging: Paging, desk: CallerDesk) -> JobPage:
    """Your jobs, newest first. Those of a batch are listed with the batch."""
    return await page_of(JobPage, desk, desk.index("jobs"), paging, lambda record: record.as_job(desk.store))


@router.get("/{job_id}", openapi_extra=LONG_POLL)
async def get_job(job_id: str, desk: CallerDesk, response: Response) -> Job:
    """A job's state and progress, and its result once it has one."""
    record = await desk.waiters.until_ended(desk.ref("jobs", job_id), desk.preference.seconds(0))
    if record.task.kind not in _PUBLIC_KINDS:
        raise record.name.not_found()
    response.headers.update(desk.preference.headers(accepted=False))
    return await asyncio.to_thread(record.as_job, desk.store)


@router.post("/{job_id}/cancel")
async def cancel_job(job_id: str, desk: CallerDesk, response: Response) -> Job:
    """Stop a job. Cancelling one that has ended changes nothing."""
    await desk.ledger.cancel(desk.ref("jobs", job_id))
    return await get_job(job_id, desk, response)


@router.delete("/{job_id}", status_code=204)
async def delete_job(job_id: str, desk: CallerDesk) -> None:
    """Stop a job, and remove it with its files. A model that it fitted stays."""
    await desk.remove(desk.ref("jobs", job_id))


@router.get("/{job_id}/{file}", **files_of(*_MEDIA_TYPES.values()))
async def get_job_file(
    job_id: str, file: Annotated[str, InPath(json_schema_extra={"enum": list(_MEDIA_TYPES)})], desk: CallerDesk
) -> Response:
    """A result in one of its forms. The job's `result.links` lists those that it has."""
    record = await desk.record("jobs", job_id)
    path = await exported(desk, record, file)
    stem = PurePosixPath(next(record.task.files()).name).stem
    return download(path, _MEDIA_TYPES[file], f"{stem}.{file}")


async def exported(desk: Desk, job: Record, name: str) -> Path:
    """A finished job's file, which a worker makes when it is first asked for."""
    if name not in _MEDIA_TYPES:
        raise Refusal("file-not-found", f"a job has no file {name!r}; it may have {', '.join(_MEDIA_TYPES)}")
    if job.status != "succeeded":
        raise Refusal("no-result", f"the job's status is {job.status}, so it has no result to fetch")
    path, task = desk.store.folder(job.name) / name, job.task
    if await asyncio.to_thread(path.exists):
        return path
    if task.kind != "segment" or name not in FORMATS:
        raise Refusal("file-not-found", f"this job has no {name}; see its `result.links`")
    return await desk.chore(lambda _: ExportTask(job=job.name.id, source=task, name=name), lambda _: path)
