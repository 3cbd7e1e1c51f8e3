from typing import Literal

from texseg.pipelines.spec import ClusteringSpec


class FuzzySpec(ClusteringSpec):
    """Segment a noisy image by brightness or colour."""

    algorithm: Literal["fuzzy"] = "fuzzy"
