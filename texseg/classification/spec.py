from typing import Literal

from pydantic import Field

from texseg.schema import Strict


class LibrarySpec(Strict):
    """A library of named textures, to classify others against."""

    algorithm: Literal["library"] = "library"
    descriptor: Literal["covariance", "wavelets"] = Field(
        "covariance",
        description="covariance: how Gabor energies vary together, and colour; the more accurate. "
        "wavelets: grey statistics and Haar bands, matched to the nearest sample.",
    )
