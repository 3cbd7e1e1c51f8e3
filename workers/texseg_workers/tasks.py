"""What a worker can be asked to do, and what can be refused beforehand from headers alone.

A job's task is stored with it as JSON, so a change here must still read what earlier releases wrote.
"""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from texseg import limits
from texseg.errors import InvalidImageError, InvalidSpecError, LimitError
from texseg.io.header import check_page, read_header
from texseg.pipelines.spec import BaseSpec, check_count_is_known
from texseg.results import Header, PixelSize
from texseg.specs import FitSpec, Spec
from texseg.synthesis.spec import SynthesisSpec
from texseg_workers.errors import blaming
from texseg_workers.store import Store


class File(BaseModel):
    path: str
    """Under the store's root; the local commands give an absolute one."""
    name: str
    """What the user called it. It never becomes a path of ours."""
    pixel_size: PixelSize | None = None
    """In place of the file's own."""

    def locate(self, store: Store) -> Path:
        """Raises FileNotFoundError, so that no message of a reader's shows where the store is."""
        return (store.root / self.path).resolve(strict=True)

    def header(self, store: Store, page: int | None = None) -> Header:
        with blaming(self.name):
            header = read_header(self.locate(store), page)
            check_page(header, page)
            return header

    @property
    def class_name(self) -> str:
        """A sample named `oak.png` or `oak/any.png` shows the class oak."""
        name = PurePosixPath(self.name)
        return name.parent.name or name.stem


class BaseTask(BaseModel):
    format_version: Literal[1] = 1

    def check(self, store: Store) -> None:
        """Refuse what is bound to fail, without decoding any pixels."""

    def files(self) -> Iterator[File]:
        for _, value in self:
            yield from (item for item in (value if isinstance(value, list) else [value]) if isinstance(item, File))


class SegmentTask(BaseTask):
    kind: Literal["segment"] = "segment"
    spec: Spec
    image: File
    truth: File | None = None
    truth_ignore: int | None = None
    scribbles: File | None = None
    samples: list[File] = []
    mask: File | None = None
    configuration: str | None = None
    """In a batch, the name of this job's spec among the others."""
    swept: dict[str, str | int | float | bool | None] = {}
    """The values that a sweep gave to this job's spec."""
    reuse: bool = False
    """Keep what depends only on the image beside it, for the next job."""

    def check(self, store: Store) -> None:
        self.spec.check_guidance(has_scribbles=self.scribbles is not None, has_samples=bool(self.samples))
        check_count_is_known(self.spec, has_truth=self.truth is not None)
        header = self.image.header(store, one_page(self.spec.page))
        self.spec.check_size(header.width, header.height, header.channels)
        for part, file in {"truth": self.truth, "scribbles": self.scribbles, "mask": self.mask}.items():
            check_covers(header, part, file, store)
        _check_training_size([sample.header(store) for sample in self.samples])


class FitTask(BaseTask):
    kind: Literal["fit"] = "fit"
    spec: FitSpec
    images: list[File] = []
    scribbles: list[File] = []
    samples: list[File] = []
    mask: File | None = None
    extend: str | None = None
    """The id of a library to add the samples to."""
    skip_unreadable: bool = False
    """The images only stand for their batch, so the fit can do without one."""

    @property
    def page(self) -> int | None:
        return one_page(getattr(self.spec, "page", None))

    def check(self, store: Store) -> None:
        headers = [image.header(store, self.page) for image in self.images]
        _check_training_size(headers)
        _check_training_size([sample.header(store) for sample in self.samples])
        if not isinstance(self.spec, BaseSpec):
            return
        for image, header in zip(self.images, headers, strict=True):
            with blaming(image.name):
                self.spec.check_size(header.width, header.height, header.channels)
                check_covers(header, "mask", self.mask, store)
        for header, scribbles in zip(headers, self.scribbles, strict=False):
            check_covers(header, "scribbles", scribbles, store)


class ClassifyTask(BaseTask):
    kind: Literal["classify"] = "classify"
    model: str
    image: File
    page: int | None = None
    labels: File | None = None
    """A segmentation of the image, whose classes are to be named."""

    def check(self, store: Store) -> None:
        self.image.header(store, self.page)


class SynthesizeTask(BaseTask):
    kind: Literal["synthesize"] = "synthesize"
    spec: SynthesisSpec
    image: File
    mask: File | None = None

    def check(self, store: Store) -> None:
        header = self.image.header(store, self.spec.page)
        self.spec.check_size(header.width, header.height, header.channels, filling=self.mask is not None)
        check_covers(header, "mask", self.mask, store)


class ExportTask(BaseTask):
    """Write the file `name` into the folder of the finished job `job`."""

    kind: Literal["export"] = "export"
    job: str
    source: SegmentTask
    name: str


class PreviewTask(BaseTask):
    """Write the file `name` beside `image`."""

    kind: Literal["preview"] = "preview"
    image: File
    page: int
    longest_side: int | None
    name: str


class ReportTask(BaseTask):
    """Write `report.html` into this job's folder, from the jobs that `listing` holds, one record a line."""

    kind: Literal["report"] = "report"
    listing: File


class ImportTask(BaseTask):
    """Check an uploaded model file, and keep it."""

    kind: Literal["import"] = "import"
    file: File


Task = Annotated[
    SegmentTask | FitTask | ClassifyTask | SynthesizeTask | ExportTask | PreviewTask | ReportTask | ImportTask,
    Field(discriminator="kind"),
]
TASK: TypeAdapter[Task] = TypeAdapter(Task)


def one_page(page: int | Literal["all"] | None) -> int | None:
    if page == "all":
        raise InvalidSpecError('`page` may be "all" only in a batch; give a number from 0')
    return page


def check_covers(image: Header, part: str, file: File | None, store: Store) -> None:
    """Refuse a label map of another size than its image."""
    if file is None:
        return
    try:
        found = read_header(file.locate(store))
    except InvalidImageError:
        return  # a label map need not be an image file, so the worker's reader has the last word
    if (found.width, found.height) != (image.width, image.height):
        raise InvalidImageError(
            f"the {part} {file.name!r} is {found.width}×{found.height} but the image is "
            f"{image.width}×{image.height}; they must be one size"
        )


def _check_training_size(headers: list[Header]) -> None:
    if (
        sum(header.width * header.height * max(header.channels / 3, 1) for header in headers)
        > limits.MAX_TRAINING_PIXELS
    ):
        raise LimitError(f"a fit takes at most {limits.MAX_TRAINING_PIXELS:,} pixels in all; give fewer images")
