from typing import Literal

from texseg.pipelines.spec import ClusteringSpec


class AutoSpec(ClusteringSpec):
    """Find the texture regions, with no settings."""

    algorithm: Literal["auto"] = "auto"
