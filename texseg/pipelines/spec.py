"""What every algorithm's spec has in common. Specs import pydantic and nothing heavier."""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

from pydantic import AfterValidator, Field, StringConstraints

from texseg import limits
from texseg.errors import InvalidImageError, InvalidMarksError, InvalidSpecError, LimitError
from texseg.results import PixelSize
from texseg.schema import Strict

Kind = Literal["found", "taught", "object", "superpixels"]
"""What the labels mean, which decides what a request needs and how a truth is read."""

Coordinate = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


def has_area(box: tuple[float, ...]) -> tuple[float, ...]:
    if box[0] >= box[2] or box[1] >= box[3]:
        raise ValueError("a box is [x0, y0, x1, y1], with x0 < x1 and y0 < y1")
    return box


Box = Annotated[tuple[Coordinate, Coordinate, Coordinate, Coordinate], AfterValidator(has_area)]
Seed = Annotated[int, Field(ge=0, lt=2**32, description="The same seed gives the same result.")]
ClassName = Annotated[str, StringConstraints(min_length=1, max_length=200)]
ClassNumber = Annotated[str, StringConstraints(pattern=r"^[1-9][0-9]{0,4}$")]


class BaseSpec(Strict):
    """Settings that every algorithm takes."""

    kind: ClassVar[Kind]
    max_pixels: ClassVar[int] = 32_000_000
    learns: ClassVar[bool] = False
    """Whether it can be fitted, and so stored as a model."""
    prepared_by: ClassVar[set[str]] = set()
    """The fields that the pipeline's `prepare` reads, which therefore name its cache."""
    example: ClassVar[dict[str, Any]] = {}
    """Fields for a typical request, valid on any image."""

    algorithm: str
    seed: Seed = 0
    page: Annotated[int, Field(ge=0)] | Literal["all"] | None = Field(
        None, description='The page of a stack or animation, from 0. A batch also takes "all".'
    )
    exclude: list[Box] = Field(
        [], max_length=1000, description="Boxes [x0, y0, x1, y1] whose pixels affect nothing, such as an info bar."
    )
    exclude_bottom: int = Field(0, ge=0, le=1_000_000, description="Rows at the bottom that affect nothing.")
    pixel_size: PixelSize | None = Field(None, description="For areas. By default it is read from the file.")
    class_names: dict[ClassNumber, ClassName] = Field({}, max_length=1000, description='Such as {"1": "oxide"}.')

    def check_size(self, width: int, height: int, channels: int) -> None:
        """Refuse, from its header alone, an image that is too small or would take too long."""
        if min(width, height) < limits.MIN_SIDE:
            raise InvalidImageError(
                f"the image is {width}×{height} pixels; each side must be at least {limits.MIN_SIDE}"
            )
        most = min(self.max_pixels, 3 * self.max_pixels // channels)
        if width * height > most:
            raise LimitError(
                f"the image has {width * height:,} pixels, and {self.algorithm} takes at most {most:,} "
                f"with {channels} channel(s); reduce or split it"
            )

    def check_guidance(self, *, has_scribbles: bool, has_samples: bool) -> None:
        """Refuse marks that would be ignored, and a request without those that it needs."""
        if self.kind == "taught" and self.learns:
            if not (has_scribbles or has_samples):
                raise InvalidMarksError(f"{self.algorithm} needs `samples` or `scribbles` to learn the classes from")
        elif has_samples or (has_scribbles and self.kind != "object"):
            part = "samples" if has_samples else "scribbles"
            raise InvalidMarksError(f"{self.algorithm} does not use `{part}`; leave them out, or choose learned")

    @classmethod
    def variations(cls) -> Iterator[Self]:
        """The example, and then the example with each other choice of each field that lists its choices."""
        yield cls(**cls.example)
        for name, field in cls.model_fields.items():
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            yield from (cls(**cls.example | {name: choice}) for choice in choices if choice != field.default)


class ClusteringSpec(BaseSpec):
    """Settings of an algorithm that finds its classes in the image."""

    kind = "found"
    learns = True

    classes: Annotated[int, Field(ge=1, le=limits.MAX_CLASSES)] | Literal["truth"] | None = Field(
        None, description='How many classes. Left out, it is estimated; "truth" takes as many as the truth has.'
    )

    @property
    def count(self) -> int | None:
        """`classes` as a pipeline sees it: `segment` has replaced "truth" by then."""
        assert self.classes != "truth"
        return self.classes


def check_count_is_known(spec: BaseSpec, *, has_truth: bool) -> None:
    if isinstance(spec, ClusteringSpec) and spec.classes == "truth" and not has_truth:
        raise InvalidSpecError('`classes` is "truth", but no truth was given; send one, or give a number')
