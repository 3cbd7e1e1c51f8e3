"""The two jobs that are not segmentation: name a texture, and grow one."""

from fastapi import APIRouter, Response

from texseg_service.desk import CallerDesk, Desk, one_of, require_success
from texseg_service.forms import ClassifyForm, Form, SynthesizeForm
from texseg_service.intake import Intake
from texseg_service.replies import job_reply, makes_job
from texseg_service.waiting import DEFAULT_WAIT
from texseg_workers.errors import InvalidRequestError
from texseg_workers.jobs import LABELS_FILE, TEXTURE_FILE, ClassifyJob, SynthesizeJob
from texseg_workers.tasks import ClassifyTask, File, SynthesizeTask, one_page

router = APIRouter(tags=["textures"])


@router.post("/classify", **makes_job(ClassifyJob))
async def classify(form: Form[ClassifyForm], desk: CallerDesk) -> Response:
    """Rank a library's textures for an image, or for each class of a finished segmentation."""
    one_of(image=form.image, image_id=form.image_id, job_id=form.job_id)
    if form.job_id is None:
        upload, page, labels = await desk.optional_upload(form.image_id), form.page, None
    else:
        upload, page, labels = await _segmented(desk, form.job_id)

    def build(intake: Intake) -> ClassifyTask:
        desk.model_file(form.model)
        return ClassifyTask(model=form.model, image=upload or intake.add_optional(form.image), page=page, labels=labels)

    return await job_reply(desk, await desk.submit(build, desk.preference.seconds(DEFAULT_WAIT)))


@router.post("/synthesize", **makes_job(SynthesizeJob, png=True))
async def synthesize(form: Form[SynthesizeForm], desk: CallerDesk) -> Response:
    """Grow a sample to any size, or fill a hole in it."""
    one_of(image=form.image, image_id=form.image_id)
    upload = await desk.optional_upload(form.image_id)

    def build(intake: Intake) -> SynthesizeTask:
        image = upload or intake.add_optional(form.image)
        return SynthesizeTask(spec=form.spec, image=image, mask=intake.add_optional(form.mask))

    return await job_reply(desk, await desk.submit(build, desk.preference.seconds(DEFAULT_WAIT)), TEXTURE_FILE)


async def _segmented(desk: Desk, job_id: str) -> tuple[File, int | None, File]:
    """A segmentation's image, page and labels."""
    job = await desk.record("jobs", job_id)
    if job.task.kind != "segment":
        raise InvalidRequestError("`job_id` must name a segmentation")
    require_success(job)
    return job.task.image, one_page(job.task.spec.page), File(path=f"{job.ref}/{LABELS_FILE}", name=LABELS_FILE)
