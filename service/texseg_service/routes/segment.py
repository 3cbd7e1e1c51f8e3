"""Segment one image."""

from fastapi import APIRouter, Response

from texseg.specs import Spec
from texseg_service.desk import CallerDesk, Desk, one_of
from texseg_service.forms import Form, SegmentForm
from texseg_service.intake import Intake
from texseg_service.replies import job_reply, makes_job
from texseg_service.schemas import JobRequest
from texseg_service.waiting import DEFAULT_WAIT
from texseg_workers.jobs import LABELS_FILE, SegmentJob
from texseg_workers.tasks import SegmentTask

router = APIRouter(tags=["segment"])


@router.post("/segment", **makes_job(SegmentJob, png=True))
async def segment(form: Form[SegmentForm], desk: CallerDesk) -> Response:
    """Segment an image by texture. With nothing but an image, its regions are found."""
    one_of(image=form.image, image_id=form.image_id)
    upload = await desk.optional_upload(form.image_id)

    def build(intake: Intake) -> SegmentTask:
        require_model(desk, form.spec)
        return SegmentTask(
            spec=form.spec,
            image=upload or intake.add_optional(form.image),
            truth=intake.add_optional(form.truth),
            truth_ignore=form.truth_ignore,
            scribbles=intake.add_optional(form.scribbles),
            samples=intake.add_all(form.samples),
            mask=intake.add_optional(form.mask),
            reuse=upload is not None,
        )

    return await job_reply(desk, await desk.submit(build, desk.preference.seconds(DEFAULT_WAIT)), LABELS_FILE)


@router.post("/jobs", **makes_job(SegmentJob, png=True))
async def create_job(request: JobRequest, desk: CallerDesk) -> Response:
    """Segment an uploaded image. This is `POST /segment` as typed JSON."""
    task = SegmentTask(
        spec=request.spec,
        image=await desk.upload(request.image_id),
        truth=await desk.optional_upload(request.truth_id),
        truth_ignore=request.truth_ignore,
        scribbles=await desk.optional_upload(request.scribbles_id),
        samples=[
            (await desk.upload(sample.image_id)).model_copy(update={"name": f"{sample.name}/sample"})
            for sample in request.samples
        ],
        mask=await desk.optional_upload(request.mask_id),
        reuse=True,
    )

    def build(_: Intake) -> SegmentTask:
        require_model(desk, task.spec)
        return task

    return await job_reply(desk, await desk.submit(build, desk.preference.seconds(DEFAULT_WAIT)), LABELS_FILE)


def require_model(desk: Desk, spec: Spec) -> None:
    if spec.algorithm == "model":
        desk.model_file(spec.model)
