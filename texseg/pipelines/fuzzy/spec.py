from typing import Literal

from pydantic import Field

from texseg.errors import LimitError
from texseg.pipelines.spec import ClusteringSpec

Variant = Literal[
    "robust",
    "fcm",
    "fcm_s",
    "fcm_s1",
    "fcm_s2",
    "enfcm",
    "fgfcm",
    "fgfcm_s1",
    "fgfcm_s2",
    "flicm",
    "kwflicm",
    "wipfcm",
    "pflscm",
]

MOST_ESTIMATED_CLASSES = 12
_MAX_MEMBERSHIPS = 512_000_000  # pixels times classes: under a minute


class FuzzySpec(ClusteringSpec):
    """Segment a noisy image by brightness or colour. Classes are numbered from dark to light."""

    max_pixels = 100_000_000
    example = {"classes": 2}

    algorithm: Literal["fuzzy"] = "fuzzy"
    variant: Variant = Field(
        "robust",
        description="robust learns the noise and suits most images; fcm is plain fuzzy c-means; "
        "the others are published ways to let a pixel's neighbours count.",
    )
    smoothing: float = Field(
        1, ge=0, le=2, description="For robust: below 1 keeps finer detail, and above 1 removes more specks."
    )
    fuzziness: float = Field(
        2, ge=1.05, le=5, description="For all but robust: the exponent m. Nearer to 1, memberships are crisper."
    )
    alpha: float = Field(
        4.2, ge=0, le=100, description="For fcm_s, fcm_s1, fcm_s2 and enfcm: the neighbours' weight; the pixel's is 1."
    )

    def check_size(self, width: int, height: int, channels: int) -> None:
        super().check_size(width, height, channels)
        if isinstance(self.classes, int) and self.classes * width * height > _MAX_MEMBERSHIPS:
            raise LimitError(
                f"{self.classes} classes in {width * height:,} pixels is too much work; ask for at most "
                f"{_MAX_MEMBERSHIPS // (width * height)} `classes`, or reduce the image"
            )
