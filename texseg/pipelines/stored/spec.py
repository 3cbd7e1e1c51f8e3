from typing import Any, ClassVar, Literal

from pydantic import Field

from texseg import limits
from texseg.pipelines.spec import BaseSpec


class ModelSpec(BaseSpec):
    """Label with the classes of a stored model."""

    kind = "taught"
    max_pixels = limits.MAX_PIXELS  # the algorithm that was fitted has its own limit
    example: ClassVar[dict[str, Any]] = {"model": "0" * 32}

    algorithm: Literal["model"] = "model"
    model: str = Field(min_length=1, max_length=4096, description="A stored model's id; in the library, its file.")
    exclude_as_fitted: bool = Field(
        True, description="Also exclude what the model's spec did, in images of a size that it was fitted on."
    )
