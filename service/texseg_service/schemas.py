"""The API's JSON bodies, other than jobs and specs. The Python client reads replies with these too."""

from datetime import datetime
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from texseg.pipelines.auto.spec import AutoSpec
from texseg.pipelines.spec import Kind
from texseg.results import Header, PixelSize
from texseg.schema import Strict
from texseg.specs import Spec
from texseg_workers.jobs import Job, SegmentJob, Status, StoredModel

Item = TypeVar("Item")


class FieldError(BaseModel):
    detail: str
    pointer: str = Field(description="Such as `#/spec/classes`.")


class Problem(BaseModel):
    """An error, as RFC 9457 has it."""

    type: str = Field(description="What to test for, such as `image-not-found`.")
    title: str
    status: int
    detail: str = Field(description="The cause and the way out.")
    errors: list[FieldError] = Field([], description="The fields at fault, where that is known.")


class Image(Header):
    """An upload, to be segmented any number of times."""

    id: str
    name: str
    created_at: datetime
    expires_at: datetime = Field(description="It is kept at least until then, and while any job has it.")


class ImageChanges(Strict):
    pixel_size: PixelSize = Field(description="In place of the file's own, for jobs from now on.")


class NamedSample(Strict):
    name: str = Field(min_length=1, max_length=200, pattern=r"^[^/]*[^/.][^/]*$", description="The class's name.")
    image_id: str


class JobRequest(Strict):
    """`POST /segment` as JSON, with the id of an upload in place of each file."""

    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"image_id": "0" * 32, "spec": {"algorithm": "graphcut", "points": [{"x": 10, "y": 20}]}}]
        }
    )

    image_id: str
    spec: Spec = AutoSpec()
    truth_id: str | None = None
    truth_ignore: int | None = Field(None, ge=-(2**31), lt=2**32)
    scribbles_id: str | None = None
    mask_id: str | None = None
    samples: list[NamedSample] = Field([], max_length=1000)


class Counts(BaseModel):
    queued: int
    running: int
    succeeded: int
    failed: int
    cancelled: int


class BatchPlan(BaseModel):
    configurations: list[str] = Field(description="The name of each spec, after the sweep.")
    model_ids: list[str] = Field([], description="With `fit`, each configuration's model, once it is fitted.")


class Batch(BatchPlan):
    id: str
    status: Status = Field(description="`succeeded` once every job has ended, whatever each one's outcome.")
    counts: Counts
    created_at: datetime
    expires_at: datetime = Field(description="It is kept at least until then, with its jobs.")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next: str | None = Field(None, description="The path of the next page, if there may be one.")


class JobPage(Page[Job]):
    pass


class SegmentJobPage(Page[SegmentJob]):
    pass


class ImagePage(Page[Image]):
    pass


class BatchPage(Page[Batch]):
    pass


class ModelPage(Page[StoredModel]):
    pass


class AlgorithmInfo(BaseModel):
    name: str
    description: str
    kind: Kind = Field(description="Classes are found, or taught; or the result is one object, or superpixels.")
    learns: bool = Field(description="Whether `POST /models` can fit it.")
    max_pixels: int
    example: dict[str, Any]
    spec_schema: dict[str, Any] = Field(description="The JSON Schema of its spec.")


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str
    needs_key: bool
