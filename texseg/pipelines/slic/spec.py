from typing import Literal

from pydantic import Field

from texseg.pipelines.spec import BaseSpec


class SlicSpec(BaseSpec):
    """Divide the image into superpixels: small connected regions that follow its edges."""

    kind = "superpixels"

    algorithm: Literal["slic"] = "slic"
    superpixels: int = Field(500, ge=1, le=50_000, description="About how many to make.")
    compactness: float = Field(10, ge=0.1, le=1000, description="Higher gives squarer shapes; lower follows edges.")
    variant: Literal["slic", "slico"] = Field(
        "slic", description="slico adapts the compactness to each superpixel, so that they stay regular in texture."
    )
