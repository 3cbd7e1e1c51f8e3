from typing import Literal

from texseg.pipelines.spec import BaseSpec


class LearnedSpec(BaseSpec):
    """Learn classes from samples or scribbles, with no settings: wide textures, or particles a few pixels across."""

    kind = "taught"
    learns = True

    algorithm: Literal["learned"] = "learned"
