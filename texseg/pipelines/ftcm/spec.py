from typing import Literal

from texseg.pipelines.spec import BaseSpec


class FtcmSpec(BaseSpec):
    """Label by how well each class's dictionary rebuilds a pixel's neighbourhood."""

    kind = "taught"
    learns = True

    algorithm: Literal["ftcm"] = "ftcm"
