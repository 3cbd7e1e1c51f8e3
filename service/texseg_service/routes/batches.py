"""Many images times many specs: submit, follow, cancel and retry."""

import time
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Depends, Response
from fastapi.sse import EventSourceResponse

from texseg_service.desk import CallerDesk, Submission
from texseg_service.forms import BatchForm, Form
from texseg_service.replies import LONG_POLL, RETRY_KEY, Paging, page_of
from texseg_service.routes.segment import require_model
from texseg_service.schemas import Batch, BatchPage, BatchPlan, Counts, SegmentJobPage
from texseg_workers.jobs import Status
from texseg_workers.ledger.front import Entry, entry, job_entry
from texseg_workers.planning import BatchRequest, PlannedJob, plan_batch
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.sweeps import configurations

router = APIRouter(prefix="/batches", tags=["batches"])

_EVENT_SECONDS = 0.25


async def _batch(batch_id: str, desk: CallerDesk) -> Record:
    return await desk.record("batches", batch_id)


ExistingBatch = Annotated[Record, Depends(_batch)]


@router.post("", status_code=202, openapi_extra={"parameters": [RETRY_KEY]})
async def create_batch(form: Form[BatchForm], desk: CallerDesk, response: Response) -> Batch:
    """Queue a job for every image and spec. A file that cannot be read fails alone."""
    intake, uploads = desk.intake("batches"), [await desk.upload(identifier) for identifier in form.image_ids]

    def take_in() -> Submission:
        for spec in form.specs:
            require_model(desk, spec)
        request = BatchRequest(
            configurations=configurations(form.specs, form.sweep),
            images=intake.add_all(form.images) + intake.add_archive(form.archive) + uploads,
            truths=intake.add_all(form.truths) + intake.add_archive(form.truth_archive),
            truth_ignore=form.truth_ignore,
            scribbles=intake.add_all(form.scribbles),
            samples=intake.add_all(form.samples),
            mask=intake.add_optional(form.mask),
            fit=form.fit,
        )
        jobs = plan_batch(request, desk.store, desk.owner)
        plan = BatchPlan(
            configurations=[each.name for each in request.configurations],
            model_ids=[job.ref.id for job in jobs if job.task.kind == "fit"],
        )
        batch = entry(intake.ref, plan.model_dump_json(), keep=desk.settings.keep_seconds, index=desk.index("batches"))
        intake.make_durable()  # first, as a batch that a power cut left without some files could not be retried
        return Submission([batch, *(_member(job, intake.ref) for job in jobs)], repr(request))

    batch = await desk.accept(intake, take_in)
    response.headers["Location"] = f"/batches/{batch.id}"
    return _view(await desk.ledger.get(batch))


@router.get("")
async def list_batches(paging: Paging, desk: CallerDesk) -> BatchPage:
    """Your batches, newest first."""
    return await page_of(BatchPage, desk, desk.index("batches"), paging, _view)


@router.get("/{batch_id}", openapi_extra=LONG_POLL)
async def get_batch(batch_id: str, desk: CallerDesk, response: Response) -> Batch:
    """How many of a batch's jobs are in each state."""
    response.headers.update(desk.preference.headers(accepted=False))
    return _view(await desk.waiters.until_ended(desk.ref("batches", batch_id), desk.preference.seconds(0)))


@router.get("/{batch_id}/events", response_class=EventSourceResponse)
async def follow_batch(batch: ExistingBatch, desk: CallerDesk) -> AsyncIterator[Batch]:
    """Server-sent events: the batch whenever its counts change, until it has ended."""
    yield _view(batch)
    while batch.is_live and time.monotonic() < desk.waiters.closing_time:
        before, batch = batch, await desk.waiters.until_ended(batch.name, _EVENT_SECONDS)
        if batch != before:
            yield _view(batch)


@router.get("/{batch_id}/jobs")
async def list_batch_jobs(batch: ExistingBatch, paging: Paging, desk: CallerDesk) -> SegmentJobPage:
    """A batch's jobs, image by image."""
    return await page_of(
        SegmentJobPage, desk, f"{batch.ref}/jobs", paging, lambda job: job.as_job(desk.store), newest_first=False
    )


@router.post("/{batch_id}/cancel")
async def cancel_batch(batch: ExistingBatch, desk: CallerDesk) -> Batch:
    """Stop the jobs that have not ended. The others keep their results."""
    await desk.ledger.cancel(batch.name)
    return _view(await desk.ledger.get(batch.name))


@router.post("/{batch_id}/retry")
async def retry_batch(batch: ExistingBatch, desk: CallerDesk) -> Batch:
    """Run the failed and cancelled jobs again."""
    await desk.wake("background", (await desk.ledger.retry(batch.name)).tickets)
    return _view(await desk.ledger.get(batch.name))


@router.delete("/{batch_id}", status_code=204)
async def delete_batch(batch_id: str, desk: CallerDesk, afterwards: BackgroundTasks) -> None:
    """Stop a batch, and remove it with its jobs and files. Models that it fitted stay."""
    removed = await desk.ledger.remove(desk.ref("batches", batch_id))
    afterwards.add_task(desk.store.remove, *removed)  # some disks take a minute to free thousands of files


def _member(job: PlannedJob, batch: Ref) -> Entry:
    index = f"{batch}/{'fits' if job.task.kind == 'fit' else 'jobs'}"
    return job_entry(job.ref, job.task, "background", keep=None, index=index, batch=batch, after=job.after)


def _view(batch: Record) -> Batch:
    counts = Counts.model_validate(batch, from_attributes=True)
    status: Status = "succeeded"
    if batch.is_live:
        status = "running" if counts.running + counts.succeeded + counts.failed else "queued"
    return Batch(
        status=status, counts=counts, **dict(BatchPlan.model_validate_json(batch.body)), **batch.public_fields()
    )
