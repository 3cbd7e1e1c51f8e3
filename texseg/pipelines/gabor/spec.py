from typing import Literal

from texseg.pipelines.spec import ClusteringSpec


class GaborSpec(ClusteringSpec):
    """Cluster the responses of a Gabor filter bank."""

    algorithm: Literal["gabor"] = "gabor"
