from typing import Literal

from texseg.pipelines.spec import BaseSpec


class GraphcutSpec(BaseSpec):
    """Cut out an object from a box, clicks or strokes."""

    kind = "object"

    algorithm: Literal["graphcut"] = "graphcut"
