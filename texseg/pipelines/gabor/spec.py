from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from texseg.errors import LimitError
from texseg.pipelines.spec import ClusteringSpec

_MOST_ESTIMATED = 16
_MOST_RESPONSES = 480_000_000  # pixels times filters, in a bank other than the default, which may be far slower
_MOST_VALUES = 150_000_000  # cells times the features and classes of each: 600 MB


class GaborSpec(ClusteringSpec):
    """Cluster the responses of a Gabor filter bank, with one of six clusterers. The fastest way to find textures."""

    max_pixels = 100_000_000
    prepared_by: ClassVar[set[str]] = {"frequencies", "angles", "bandwidth", "cell", "smoothing"}
    example: ClassVar[dict[str, Any]] = {"classes": 2}

    algorithm: Literal["gabor"] = "gabor"
    clustering: Literal["gmm", "kmeans", "fcm", "meanshift", "fsc", "mec"] = Field(
        "gmm",
        description="Gaussian mixture, k-means, fuzzy c-means, mean-shift, fuzzy subspace or maximum entropy.",
    )
    smoothing: float = Field(
        10, ge=0, le=64, description="Sigma in pixels. More suits coarse textures; less keeps small regions."
    )
    frequencies: list[Annotated[float, Field(ge=0.01, le=0.45)]] = Field(
        [0.06, 0.11, 0.2, 0.36],
        min_length=1,
        max_length=8,
        description="Of the filters, in cycles a pixel: 0.1 answers to a grain 10 pixels across.",
    )
    angles: int = Field(6, ge=2, le=12, description="Directions of the filters at each frequency.")
    bandwidth: float = Field(0.5, ge=0.25, le=1, description="Each filter's range of frequencies: sigma in octaves.")
    cell: Literal[2, 4, 8, 16] = Field(
        8, description="Pixels a side of the squares that are clustered. Keep it below the smoothing."
    )
    covariance: Literal["tied", "full", "diagonal"] = Field(
        "tied", description="For gmm: one shape for all classes, a shape for each, or a spread along each axis."
    )
    fuzziness: float = Field(1.3, ge=1.01, le=4, description="For fcm: the exponent m. High values merge classes.")
    radius: float | None = Field(
        None,
        ge=0.5,
        le=100,
        description="For meanshift: the window, in deviations within a texture; try 5. By default it suits the count.",
    )

    @property
    def most_classes(self) -> int:
        return self.classes if isinstance(self.classes, int) else _MOST_ESTIMATED

    def check_size(self, width: int, height: int, channels: int) -> None:
        super().check_size(width, height, channels)
        pixels, filters = width * height, len(self.frequencies) * self.angles
        changed = self.model_dump(include={"frequencies", "angles", "bandwidth"}, exclude_defaults=True)
        if changed and pixels * filters > _MOST_RESPONSES:
            raise LimitError(
                f"this bank of {filters} filters takes at most {_MOST_RESPONSES // filters:,} pixels; "
                "keep the default bank, give fewer `frequencies` or `angles`, or reduce the image"
            )
        if pixels / self.cell**2 * (filters + 2 * channels + self.most_classes) > _MOST_VALUES:
            raise LimitError(
                f"cells of {self.cell} pixels would take too much memory for {pixels:,} pixels; "
                "give a larger `cell`, or reduce the image"
            )
