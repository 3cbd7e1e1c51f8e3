"""Upload an image once, to segment it many times."""

import asyncio
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from texseg.io.header import check_page, read_header
from texseg.results import Header
from texseg_service.desk import CallerDesk, Submission
from texseg_service.forms import Form, ImageForm
from texseg_service.replies import RETRY_KEY, Paging, download, files_of, page_of
from texseg_service.schemas import Image, ImageChanges, ImagePage
from texseg_workers.errors import blaming
from texseg_workers.ledger.front import entry
from texseg_workers.records import Record
from texseg_workers.tasks import File, PreviewTask

router = APIRouter(prefix="/images", tags=["images"])


class _Upload(BaseModel):
    """The body of an image's record."""

    file: File
    header: Header


@router.post("", status_code=201, openapi_extra={"parameters": [RETRY_KEY]})
async def upload_image(form: Form[ImageForm], desk: CallerDesk, response: Response) -> Image:
    """Store an image or a label map. What depends only on it is then computed once, for all its jobs."""
    intake = desk.intake("images")

    def take_in() -> Submission:
        file = intake.add(form.image)
        with blaming(file.name):
            body = _Upload(file=file, header=read_header(file.locate(desk.store))).model_dump_json()
        return Submission([entry(intake.ref, body, keep=desk.settings.keep_seconds, index=desk.index("images"))], body)

    image = await desk.accept(intake, take_in)
    response.headers["Location"] = f"/images/{image.id}"
    return _view(await desk.ledger.get(image))


@router.get("")
async def list_images(paging: Paging, desk: CallerDesk) -> ImagePage:
    """Your uploads, newest first."""
    return await page_of(ImagePage, desk, desk.index("images"), paging, _view)


@router.get("/{image_id}")
async def get_image(image_id: str, desk: CallerDesk) -> Image:
    """An upload's size, depth and pixel size."""
    return _view(await desk.record("images", image_id))


@router.patch("/{image_id}")
async def calibrate_image(image_id: str, changes: ImageChanges, desk: CallerDesk) -> Image:
    """Set one upload's pixel size. A spec's `pixel_size` sets it for all."""
    record = await desk.record("images", image_id)
    upload = _Upload.model_validate_json(record.body)
    upload.file.pixel_size = upload.header.pixel_size = changes.pixel_size
    upload.header.pixel_size_source = "set by the caller"
    await desk.ledger.amend(record.name, upload.model_dump_json())
    return await get_image(image_id, desk)


@router.delete("/{image_id}", status_code=204)
async def delete_image(image_id: str, desk: CallerDesk) -> None:
    """Remove an upload. Its finished jobs keep their labels, but can no longer draw on it."""
    await desk.remove(desk.ref("images", image_id))


@router.get("/{image_id}/preview.png", **files_of("image/png"))
async def get_image_preview(
    image_id: str,
    desk: CallerDesk,
    page: Annotated[int, Query(ge=0, description="The page of a stack, from 0.")] = 0,
    size: Annotated[int, Query(ge=0, le=65_535, description="The most for the longer side; 0 for full size.")] = 0,
) -> Response:
    """The image as any browser can show it: 8-bit and upright."""
    record = await desk.record("images", image_id)
    upload = _Upload.model_validate_json(record.body)
    check_page(upload.header, page)
    path = desk.store.folder(record.name) / f"preview-{page}-{size}.png"
    if not await asyncio.to_thread(path.exists):
        task = PreviewTask(image=upload.file, page=page, longest_side=size or None, name=path.name)
        await desk.chore(lambda _: task, lambda _: None)
    return download(path, "image/png", f"{PurePosixPath(upload.file.name).stem}.preview.png")


def _view(record: Record) -> Image:
    upload = _Upload.model_validate_json(record.body)
    return Image(name=upload.file.name, **dict(upload.header), **record.public_fields())
