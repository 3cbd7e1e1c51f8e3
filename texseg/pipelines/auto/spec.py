from typing import Literal

from pydantic import Field

from texseg import limits
from texseg.pipelines.spec import ClusteringSpec


class AutoSpec(ClusteringSpec):
    """Find the texture regions, with no settings. Classes are numbered from dark to light."""

    max_pixels = limits.MAX_PIXELS

    algorithm: Literal["auto"] = "auto"
    detail: float = Field(
        0,
        ge=-3,
        le=3,
        description="Above 0, subtler differences and smaller regions count; below 0, the result is coarser.",
    )
