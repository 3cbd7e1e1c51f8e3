from typing import Literal

from texseg.pipelines.spec import Seed
from texseg.schema import Strict


class LibrarySpec(Strict):
    """A library of named textures, to classify others against."""

    algorithm: Literal["library"] = "library"
    seed: Seed = 0
