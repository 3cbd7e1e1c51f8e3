"""A fitted model, and its file: a NumPy `.npz` of plain arrays and one JSON document, never a pickle."""

import zipfile
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO, Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from texseg import limits
from texseg.arrays import Arrays
from texseg.classification.spec import LibrarySpec
from texseg.errors import InvalidModelError, LimitError
from texseg.levels import Levels
from texseg.pipelines.base import Learner, pipeline_for
from texseg.results import ModelClass, PixelSize
from texseg.schema import explain
from texseg.specs import FitSpec

_DESCRIPTION = "description.json"


class Description(BaseModel):
    """All of a model but its arrays."""

    format_version: Literal[1] = 1
    spec: FitSpec
    classes: list[ModelClass] = Field(min_length=1, max_length=10_000)
    channels: int = Field(ge=1, le=limits.MAX_CHANNELS)
    levels: Levels
    pixel_size: PixelSize | None = None
    image_sizes: list[tuple[int, int]] = Field([], description="Each width and height that it was fitted on.")
    metrics: dict[str, float] = {}
    warnings: list[str] = []


@dataclass(frozen=True)
class Model:
    """Classes that mean the same in every image. `texseg.fit` makes one; pass it to `texseg.segment` as the spec."""

    description: Description
    arrays: Arrays

    @property
    def classes(self) -> list[ModelClass]:
        return self.description.classes

    def save(self, file: str | PathLike[str] | IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_DESCRIPTION, self.description.model_dump_json())
            for name, array in self.arrays.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array, allow_pickle=False)

    @classmethod
    def load(cls, file: str | PathLike[str] | IO[bytes]) -> "Model":
        """Read a model, and check that it is safe to use whoever made it."""
        if isinstance(file, str | PathLike) and not Path(file).is_file():
            raise InvalidModelError(f"there is no model file {str(file)!r}")
        try:
            model = cls._read(file)
        except ValidationError as error:
            raise InvalidModelError(
                f"the model is damaged, or from a later texseg: {explain(error.errors())}"
            ) from error
        except (LimitError, PermissionError):
            raise
        except Exception as error:  # zipfile, its decompressors and NumPy's header parser each have their own
            raise InvalidModelError("this is not a whole texseg model file; save or download it again") from error
        model._check()
        return model

    @classmethod
    def _read(cls, file: str | PathLike[str] | IO[bytes]) -> "Model":
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.MAX_MODEL_BYTES:
                raise LimitError(f"the model unpacks to more than {limits.MAX_MODEL_BYTES // 2**20} MiB")
            arrays = {
                name.removesuffix(".npy"): np.asarray(np.lib.format.read_array(archive.open(name)), order="C")
                for name in archive.namelist()
                if name.endswith(".npy")
            }
            return cls(Description.model_validate_json(archive.read(_DESCRIPTION)), arrays)

    def _check(self) -> None:
        spec, classes = self.description.spec, self.classes
        black, white, full_scale = dict(self.description.levels).values()
        if max(-black, white) > 2e37 or np.float32(white - black) == 0 or full_scale not in (1, 255, 65_535):
            raise InvalidModelError("the model's levels of black and white are damaged; fit it again")
        if len({entry.label for entry in classes}) < len(classes):
            raise InvalidModelError("the model numbers two classes alike; fit it again")
        if isinstance(spec, LibrarySpec):
            from texseg.classification.library import check_library  # which imports this module

            check_library(self)
        elif len(classes) <= limits.MAX_CLASSES and spec.learns and isinstance(learner := pipeline_for(spec), Learner):
            learner.check(self.arrays, len(classes), self.description.channels)
        else:
            raise InvalidModelError(f"{spec.algorithm} has no model of {len(classes)} classes")
