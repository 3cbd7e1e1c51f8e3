"""Fit models, and keep them until they are deleted."""

from fastapi import APIRouter, Response

from texseg.specs import parse_fit_spec
from texseg_service.desk import CallerDesk
from texseg_service.forms import FitForm, Form, ModelFileForm
from texseg_service.intake import Intake
from texseg_service.replies import RETRY_KEY, download, files_of, job_reply, makes_job
from texseg_service.schemas import ModelPage
from texseg_service.waiting import DEFAULT_WAIT
from texseg_workers import models
from texseg_workers.errors import InvalidRequestError
from texseg_workers.jobs import FitJob, StoredModel
from texseg_workers.tasks import FitTask, ImportTask

router = APIRouter(prefix="/models", tags=["models"])


@router.post("", **makes_job(FitJob))
async def fit_model(form: Form[FitForm], desk: CallerDesk) -> Response:
    """Fit a model, so that a class means the same in every image. `result.model_id` names it."""
    if not (form.images or form.image_ids or form.samples):
        raise InvalidRequestError("send `samples`, or `images` with `scribbles`, or `images` alone to cluster")
    spec, uploads = parse_fit_spec(form.spec), [await desk.upload(identifier) for identifier in form.image_ids]

    def build(intake: Intake) -> FitTask:
        if form.extend:
            desk.model_file(form.extend)
        return FitTask(
            spec=spec,
            images=intake.add_all(form.images) + uploads,
            scribbles=intake.add_all(form.scribbles),
            samples=intake.add_all(form.samples),
            mask=intake.add_optional(form.mask),
            extend=form.extend,
        )

    return await job_reply(desk, await desk.submit(build, desk.preference.seconds(DEFAULT_WAIT)))


@router.post("/upload", status_code=201, openapi_extra={"parameters": [RETRY_KEY]})
async def upload_model(form: Form[ModelFileForm], desk: CallerDesk, response: Response) -> StoredModel:
    """Keep a model file, once it has been checked."""
    model = await desk.chore(lambda intake: ImportTask(file=intake.add(form.file)), lambda job: get_model(job.id, desk))
    response.headers["Location"] = f"/models/{model.id}"
    return model


@router.get("")
def list_models(desk: CallerDesk) -> ModelPage:
    """Your models, newest first."""
    return ModelPage(items=models.list_models(desk.store, desk.owner))


@router.get("/{model_id}")
def get_model(model_id: str, desk: CallerDesk) -> StoredModel:
    """A model's spec and classes."""
    return models.describe_model(desk.store, desk.ref("models", model_id))


@router.get("/{model_id}/model.npz", **files_of("application/octet-stream"))
def download_model(model_id: str, desk: CallerDesk) -> Response:
    """The model's file, for the library, the command line or another server."""
    return download(desk.model_file(model_id), "application/octet-stream", f"{model_id}.npz")


@router.delete("/{model_id}", status_code=204)
def delete_model(model_id: str, desk: CallerDesk) -> None:
    """Remove a model."""
    desk.model_file(model_id)
    desk.store.remove(desk.ref("models", model_id))
