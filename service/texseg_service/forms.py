"""The multipart requests."""

import json
from typing import Annotated, Any, TypeVar, get_origin

from fastapi import File as Multipart
from fastapi import Request, UploadFile, params
from pydantic import BeforeValidator, Field, WithJsonSchema
from starlette.datastructures import UploadFile as ReceivedFile

from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.learned.spec import LearnedSpec
from texseg.schema import Strict
from texseg.specs import FitSpec, Spec
from texseg.synthesis.spec import SynthesisSpec
from texseg_service.settings import MEBIBYTE
from texseg_workers.errors import InvalidRequestError
from texseg_workers.planning import MAX_JOBS
from texseg_workers.sweeps import MAX_CONFIGURATIONS, Value

T = TypeVar("T")

MAX_FILES = 1000


async def refuse_repeated_parts(request: Request) -> None:
    """FastAPI would keep the last, and drop the others without a word."""
    body = request.scope["route"].body_field
    if body is None or not isinstance(body.field_info, params.Form):
        return
    form: Any = body.field_info.annotation
    fields, parts = form.model_fields, await request.form()
    for name in fields.keys() & parts.keys():
        if len(parts.getlist(name)) > 1 and get_origin(fields[name].annotation) is not list:
            raise InvalidRequestError(f"`{name}` was sent more than once; send one, or use /batches for many images")


def _from_json(part: Any) -> Any:
    """JSON arrives as text or, from a browser's `Blob`, as a file."""
    if isinstance(part, list) and len(part) == 1:  # FastAPI collects every part of a field whose type is a list
        part = part[0]
    if isinstance(part, ReceivedFile):
        part = part.file.read(MEBIBYTE)
    try:
        return json.loads(part) if isinstance(part, str | bytes) else part
    except (ValueError, RecursionError) as error:
        raise ValueError(f"this part must be JSON of at most 1 MiB ({error})") from error


def _listed_ids(parts: list[Any]) -> Any:
    if len(parts) == 1 and str(parts[0]).startswith("["):
        return _from_json(parts)
    return [identifier.strip() for part in parts for identifier in str(part).split(",") if identifier.strip()]


Json = Annotated[
    T, BeforeValidator(_from_json), WithJsonSchema({"type": "string", "contentMediaType": "application/json"})
]
Form = Annotated[T, Multipart()]
Uploads = Annotated[list[UploadFile], Field(max_length=MAX_FILES)]
Ids = Annotated[list[str], BeforeValidator(_listed_ids), Field(max_length=MAX_JOBS)]
TruthIgnore = Annotated[int | None, Field(ge=-(2**31), lt=2**32, description="A value of the truth to leave out.")]


class ImageForm(Strict):
    image: UploadFile


class _OneImage(Strict):
    image: UploadFile | None = Field(None, description="PNG, JPEG, TIFF, WebP, BMP, GIF or Netpbm.")
    image_id: str | None = Field(None, description="In place of `image`: the id that `POST /images` gave.")


class SegmentForm(_OneImage):
    spec: Json[Spec] = Field(default_factory=AutoSpec, examples=['{"algorithm": "gabor", "classes": 5}'])
    truth: UploadFile | None = Field(None, description="A label map to score against; every value is a class.")
    truth_ignore: TruthIgnore = None
    scribbles: UploadFile | None = Field(None, description="A label map of strokes: 0 is unmarked, k is class k.")
    samples: Uploads = Field([], description="One texture each. The file's folder or else its stem names the class.")
    mask: UploadFile | None = Field(None, description="Non-zero where the image is to be analysed.")


class FitForm(Strict):
    spec: Json[FitSpec] = Field(default_factory=LearnedSpec, examples=['{"algorithm": "learned"}'])
    images: Uploads = Field([], description="With `scribbles` in the same order; or alone, to cluster.")
    image_ids: Ids = Field([], description="Uploads, which come after `images`.")
    scribbles: Uploads = []
    samples: Uploads = Field([], description="One texture each. The file's folder or else its stem names the class.")
    mask: UploadFile | None = Field(None, description="Non-zero where each image is to be analysed.")
    extend: str | None = Field(None, description="A library's id: the new model has its samples and these.")


class ModelFileForm(Strict):
    file: UploadFile = Field(description="As downloaded, or as `Model.save` wrote it.")


class ClassifyForm(_OneImage):
    model: str = Field(description="The id of a library.")
    job_id: str | None = Field(None, description="In place of an image: a segmentation whose classes are to be named.")
    page: int | None = Field(None, ge=0, description="The page of a stack, from 0.")


class SynthesizeForm(_OneImage):
    spec: Json[SynthesisSpec] = Field(default_factory=SynthesisSpec, examples=['{"width": 512, "height": 512}'])
    mask: UploadFile | None = Field(None, description="Non-zero on a hole to fill; the result has the image's size.")


class BatchForm(Strict):
    images: Uploads = []
    archive: UploadFile | None = Field(None, description="A zip of images.")
    image_ids: Ids = Field([], description="Uploads: repeated, or as one JSON list.")
    specs: Json[Annotated[list[Spec], Field(min_length=1, max_length=MAX_CONFIGURATIONS)]] = Field(
        [AutoSpec()], examples=['[{"algorithm": "auto"}, {"algorithm": "gabor"}]']
    )
    sweep: Json[dict[str, list[Value]]] = Field(default_factory=dict, examples=['{"compactness": [10, 20]}'])
    truths: Uploads = Field([], description="Paired with the images by stem.")
    truth_archive: UploadFile | None = Field(None, description="A zip of truths.")
    truth_ignore: TruthIgnore = None
    scribbles: Uploads = Field([], description="Paired with the images by stem.")
    samples: Uploads = []
    mask: UploadFile | None = Field(None, description="One mask for all the images.")
    fit: bool = Field(False, description="Fit a model for each spec first, so that a class is the same in every image.")
