"""A job as callers see it. Its result is stored as JSON, so a change here must still read earlier ones."""

from datetime import datetime
from importlib.metadata import version
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from texseg.results import Match, ModelClass, Naming, PixelSize, Summary
from texseg.specs import FitSpec, Spec
from texseg.synthesis.spec import SynthesisSpec

VERSION = version("texseg")
RESULT_FILE = "result.json"
LABELS_FILE = "labels.png"
TEXTURE_FILE = "texture.png"
REPORT_FILE = "report.html"

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Failure(BaseModel):
    type: str = Field(description="As in a problem document, such as `invalid-image`.")
    detail: str = Field(description="The cause and the way out.")


class Timings(BaseModel):
    queue: float | None = Field(None, description="From acceptance until a worker took the job.")
    compute: float | None = Field(None, description="From then until its result was stored.")


class BaseResult(BaseModel):
    version: str = Field(VERSION, description="The release of texseg that computed it.")
    links: dict[str, str] = Field({}, description="Where each form of the result can be fetched.")


class SegmentResult(Summary, BaseResult):
    pass


class FitResult(BaseResult):
    model_id: str
    classes: list[ModelClass]
    metrics: dict[str, float]
    warnings: list[str]


class ClassifyResult(BaseResult):
    ranking: list[Match] = Field(description="For the whole image, best first.")
    recognised: bool = Field(description="False when nothing in the library is near.")
    classes: dict[int, Naming] = Field({}, description="For each label of the segmentation, if one was given.")


class SynthesizeResult(BaseResult):
    width: int
    height: int
    metrics: dict[str, float] = Field(description="The quality check: the sample's figures beside the result's.")
    warnings: list[str]


class BaseJob(BaseModel):
    id: str
    status: Status
    progress: float = Field(0, description="From 0 to 1.")
    image_name: str | None = None
    batch_id: str | None = None
    created_at: datetime
    expires_at: datetime | None = Field(
        None, description="It is kept at least until then; in a batch, as the batch is."
    )
    timings_ms: Timings = Timings()
    error: Failure | None = None


class SegmentJob(BaseJob):
    kind: Literal["segment"] = "segment"
    spec: Spec = Field(description="With every default filled in.")
    configuration: str | None = Field(None, description="In a batch, the name of this job's spec among the others.")
    result: SegmentResult | None = None


class FitJob(BaseJob):
    kind: Literal["fit"] = "fit"
    spec: FitSpec
    result: FitResult | None = None


class ClassifyJob(BaseJob):
    kind: Literal["classify"] = "classify"
    model: str
    result: ClassifyResult | None = None


class SynthesizeJob(BaseJob):
    kind: Literal["synthesize"] = "synthesize"
    spec: SynthesisSpec
    result: SynthesizeResult | None = None


Job = Annotated[SegmentJob | FitJob | ClassifyJob | SynthesizeJob, Field(discriminator="kind")]
JOB: TypeAdapter[Job] = TypeAdapter(Job)


class StoredModel(BaseModel):
    """A model, which is kept until it is deleted."""

    id: str
    created_at: datetime
    spec: FitSpec
    classes: list[ModelClass]
    channels: int
    pixel_size: PixelSize | None
    metrics: dict[str, float]
    warnings: list[str]
