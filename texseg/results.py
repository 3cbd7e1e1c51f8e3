"""What is known of an image and said of a result, as JSON-ready models that need no NumPy."""

from typing import Literal

from pydantic import BaseModel, Field

from texseg.schema import Strict

Unit = Literal["nm", "um", "mm", "m"]
METRES: dict[Unit, float] = {"nm": 1e-9, "um": 1e-6, "mm": 1e-3, "m": 1.0}


class PixelSize(Strict):
    """The physical size of one pixel."""

    x: float = Field(ge=1e-12, le=1e12, description="Width of a pixel.")
    y: float = Field(ge=1e-12, le=1e12, description="Height of a pixel.")
    unit: Unit = "um"

    def to(self, unit: Unit) -> "PixelSize":
        factor = METRES[self.unit] / METRES[unit]
        return self.model_copy(update={"x": self.x * factor, "y": self.y * factor, "unit": unit})


class Header(BaseModel):
    """What an image file says of itself."""

    width: int = Field(description="As displayed, after any EXIF rotation.")
    height: int
    channels: int = Field(description="Not counting transparency.")
    depth: int = Field(description="Bits in one channel of one pixel.")
    pages: int = Field(description="Slices of a stack, or frames of an animation.")
    pixel_size: PixelSize | None = None
    pixel_size_source: str | None = Field(None, description="The tag that the pixel size was read from.")


class ClassSummary(BaseModel):
    """One class of a label map, measured."""

    label: int
    name: str
    colour: str = Field(description="As `#rrggbb`, in `labels.png` and the overlay.")
    pixels: int
    fraction: float = Field(description="Share of the analysed pixels.")
    area: float | None = Field(None, description="In the square of the pixel size's unit; null without a pixel size.")
    centroid: tuple[float, float] | None = Field(None, description="x and y in pixels, from the top left corner.")
    box: tuple[int, int, int, int] | None = Field(None, description="x0, y0, x1, y1; x1 and y1 exclusive.")
    perimeter: float = Field(0, description="In pixels.")
    held_out_accuracy: float | None = Field(None, description="Share right of this class's marks, when held out.")


class Summary(BaseModel):
    """All of a segmentation but its maps."""

    width: int
    height: int
    classes: list[ClassSummary]
    metrics: dict[str, float] = Field(description="Scores against the truth if there was one, and label-free scores.")
    warnings: list[str]
    pixel_size: PixelSize | None = None
    truth_reading: str | None = Field(None, description="How the truth's values were paired with the classes.")


class ModelClass(BaseModel):
    label: int = Field(ge=1, le=65_535)
    name: str
    held_out_accuracy: float | None = Field(None, description="Share right of this class's marks, when held out.")


class Match(BaseModel):
    """A library's texture, and how well it fits."""

    name: str
    score: float = Field(description="From 0 to 1; higher is nearer.")


class Naming(BaseModel):
    """What a texture is, by a library."""

    ranking: list[Match] = Field(description="Best first.")
    recognised: bool = Field(description="False when nothing in the library is near.")
