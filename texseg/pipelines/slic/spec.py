from typing import Literal

from texseg.pipelines.spec import BaseSpec


class SlicSpec(BaseSpec):
    """Divide the image into superpixels."""

    kind = "superpixels"

    algorithm: Literal["slic"] = "slic"
