from typing import Literal

from texseg.pipelines.spec import BaseSpec


class LearnedSpec(BaseSpec):
    """Learn classes from samples or scribbles, with no settings: wide textures, or particles a few pixels across."""

    kind = "taught"
    learns = True
    max_pixels = 100_000_000

    algorithm: Literal["learned"] = "learned"
