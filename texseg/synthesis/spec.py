"""The settings of a synthesis, and the bounds on its work."""

import math
from collections.abc import Iterator
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, Field, TypeAdapter

from texseg import limits
from texseg.errors import InvalidImageError, InvalidSpecError, LimitError
from texseg.pipelines.spec import Seed
from texseg.schema import Strict
from texseg.specs import SpecLike, parse

Method = Literal["quilting", "efros_leung", "gmm"]

MAX_PIXELS = 4096 * 4096
"""In a sample or a result of up to three channels."""
MAX_WORK = 400e9
"""Multiplications in one synthesis: about a minute."""
SEARCHED_BLOCKS = 24_576
"""Quilting compares each block with at most this many of a large sample's, drawn afresh each time."""
MAX_GMM_VALUES = 256
"""Values in the half window that the mixture models."""

_DEFAULT_WINDOWS = {"efros_leung": 11, "gmm": 5}


def _is_odd(window: int) -> int:
    if window % 2 == 0:
        raise ValueError("a window has a centre, so its side is odd")
    return window


class SynthesisSpec(Strict):
    """Grow a sample of a texture to any size, or fill a hole in it."""

    method: Method = Field(
        "quilting",
        description="quilting joins blocks of the sample, and is fast; efros_leung copies a pixel at a time; "
        "gmm draws new values from a model, and suits fine, irregular grain.",
    )
    width: int = Field(512, ge=limits.MIN_SIDE, le=16_384, description="Of the result. Unused when filling a hole.")
    height: int = Field(512, ge=limits.MIN_SIDE, le=16_384, description="Of the result. Unused when filling a hole.")
    tileable: bool = Field(False, description="Make opposite edges continue each other.")
    seed: Seed = 0
    page: Annotated[int, Field(ge=0)] | None = Field(None, description="The page of a stack or animation, from 0.")
    block: Annotated[int, Field(ge=6, le=512)] | None = Field(
        None, description="For quilting: a block's side, which should span the pattern. By default it suits the sample."
    )
    window: Annotated[int, Field(ge=3, le=51), AfterValidator(_is_odd)] | None = Field(
        None, description="The odd side of the neighbourhood that decides a pixel: 11 for efros_leung, 5 for gmm."
    )
    tolerance: float = Field(
        0.1, ge=0, le=10, description="How much worse than the best a match may be. More gives variety, and more flaws."
    )
    components: int = Field(8, ge=1, le=32, description="For gmm: the Gaussians in the mixture.")

    def side(self, width: int, height: int) -> int:
        """The side of the block or window, for a sample of this size."""
        if self.method != "quilting":
            return self.window or _DEFAULT_WINDOWS[self.method]
        shorter = min(width, height)
        return self.block or min(shorter // 2, max(32, shorter // 4), 128)

    def check_size(self, width: int, height: int, channels: int, *, filling: bool = False) -> None:
        """Refuse, from the sample's header alone, what cannot work or would take minutes."""
        self._check_sample(width, height, channels)
        if filling:
            if self.tileable:
                raise InvalidSpecError("filling a hole keeps the image's edges; leave out `tileable` or the mask")
            return
        most = self.most_pixels(width, height, channels)
        if self.width * self.height > most:
            shrink = math.sqrt(most / (self.width * self.height))
            fitting = int(self.width * shrink), int(self.height * shrink)
            other_ways = "" if self.method == "quilting" else "; or use quilting, or a smaller sample or `window`"
            size = "{}×{} would fit".format(*fitting) if min(fitting) >= limits.MIN_SIDE else f"{most} pixels would fit"
            raise LimitError(
                f"{self.method} from a {width}×{height} sample to {self.width}×{self.height} is too much work: "
                f"{size}{other_ways}"
            )

    def most_pixels(self, width: int, height: int, channels: int) -> int:
        """How many pixels may be made from a sample of this size."""
        values = self.side(width, height) ** 2 * channels / 2  # about half of a window or a block is known
        if self.method == "quilting":
            work = min(width * height, SEARCHED_BLOCKS) * channels / 2 + 3e6 / self.side(width, height) ** 2
        elif self.method == "efros_leung":
            work = width * height * (values + 16) * (2 if self.tileable else 1)  # a tile is overlapped and mended
        else:
            work = 2 * self.components * (values + 32) ** 2
        return int(min(MAX_WORK / work, _most_pixels(channels)))

    @classmethod
    def variations(cls) -> Iterator[Self]:
        """A small request for each method."""
        return (cls(method=method, width=48, height=40) for method in get_args(Method))

    def _check_sample(self, width: int, height: int, channels: int) -> None:
        if min(width, height) < limits.MIN_SIDE:
            raise InvalidImageError(
                f"the sample is {width}×{height} pixels; each side must be at least {limits.MIN_SIDE}"
            )
        if width * height > _most_pixels(channels):
            raise LimitError(f"the sample has {width * height:,} pixels; crop it to {_most_pixels(channels):,}")
        side = self.side(width, height)
        if side > min(width, height):
            setting = "block" if self.method == "quilting" else "window"
            raise InvalidSpecError(f"a `{setting}` of {side} does not fit in the {width}×{height} sample; reduce it")
        if self.method == "gmm" and (values := (side**2 + 1) // 2 * channels) > MAX_GMM_VALUES:
            raise LimitError(
                f"a `window` of {side} in {channels} channel(s) gives gmm {values} values to model, "
                f"and the most is {MAX_GMM_VALUES}; reduce it"
            )


def _most_pixels(channels: int) -> int:
    return min(MAX_PIXELS, 3 * MAX_PIXELS // channels)


_SPEC = TypeAdapter(SynthesisSpec)


def parse_synthesis_spec(spec: SpecLike) -> SynthesisSpec:
    """From a spec, its fields, its JSON, or just a method's name."""
    return parse(_SPEC, {"method": spec} if isinstance(spec, str) and spec.isidentifier() else spec)
