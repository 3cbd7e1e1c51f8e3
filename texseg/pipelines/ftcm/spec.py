from typing import Literal, Self

from pydantic import Field, model_validator

from texseg.errors import LimitError
from texseg.pipelines.spec import BaseSpec

_MOST_WORK = 200_000_000  # vectors coded with up to 3 of 200 atoms: a few minutes on one core
_RLS_WORK = 4  # what refitting after every block adds, with 200 atoms


class FtcmSpec(BaseSpec):
    """Label by how well each class's dictionary rebuilds a pixel's neighbourhood (after Skretting, 2013)."""

    kind = "taught"
    learns = True

    algorithm: Literal["ftcm"] = "ftcm"
    smoothing: Literal["erode", "expand", "swap", "gaussian"] = Field(
        "erode",
        description="erode removes only small segments; expand and swap are graph cuts, which may remove a whole "
        "region; gaussian is the quickest, and rounds corners.",
    )
    smoothness: float = Field(
        1.0, ge=0, le=20, description="What a border costs, except with gaussian. Lower it to keep smaller regions."
    )
    sigma: float = Field(10, ge=0.5, le=32, description="The width of the gaussian smoothing, in pixels.")
    scaling: Literal["log", "range"] = Field(
        "log",
        description="How a pixel's residuals become costs: the log of their ratio to the least, or from 0 to 1 over "
        "their range, as published (then double `smoothness`).",
    )
    training: Literal["mod", "rls"] = Field(
        "mod", description="How dictionaries are learnt: the method of optimal directions, or the slower RLS-DLA."
    )
    window: Literal["star", "diamond", "square"] = Field(
        "star", description="The pixels of the 5×5 block that make a vector: 17 in a star, 13 in a diamond, or all 25."
    )
    atoms: int = Field(200, ge=1, le=512, description="The size of each dictionary. Time grows in proportion.")
    sparsity: int = Field(2, ge=1, le=8, description="The atoms that add up to one vector.")
    vectors: int = Field(12_000, ge=100, le=100_000, description="The most training vectors for each class.")
    rounds: int = Field(6, ge=1, le=100, description="Passes over the training vectors.")

    @model_validator(mode="after")
    def _has_enough_atoms(self) -> Self:
        if self.sparsity > self.atoms:
            raise ValueError(f"`sparsity` is {self.sparsity}, but there are only {self.atoms} `atoms` to choose from")
        return self

    def check_size(self, width: int, height: int, channels: int) -> None:
        super().check_size(width, height, channels)
        self.check_work(width * height, classes=2)

    def check_work(self, pixels: int, classes: int) -> None:
        """Refuse what would take more than a few minutes."""
        size = max(self.atoms / 200, 0.5)
        training = self.vectors * self.rounds * (1 + _RLS_WORK * size * (self.training == "rls"))
        if classes * (pixels + training) * size * max(self.sparsity / 3, 1) > _MOST_WORK:
            raise LimitError(
                f"ftcm would take too long for {classes} classes on {pixels:,} pixels; "
                "reduce the image, `atoms`, `sparsity`, `vectors` or `rounds`, or choose learned"
            )
