"""The classes that were found, with all else that is needed to find them in another image."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from texseg import limits
from texseg.arrays import Arrays, Bytes, Floats
from texseg.clustering.students import Students
from texseg.errors import InvalidModelError
from texseg.features.cells import smooth
from texseg.features.gabor import Bank, feature_count
from texseg.features.stored_bank import bank_arrays, stored_bank
from texseg.labelling.potts import expand
from texseg.pipelines.auto.field import Field, capped
from texseg.pipelines.auto.grids import Grid
from texseg.pipelines.auto.scale import MOST_ZOOM
from texseg.pipelines.base import expect_shapes

_CLEAR_LEAD = 6.0  # in cost, at which confidence is three quarters


@dataclass(frozen=True)
class Palette:
    textures: Students
    """Over the features of blocks."""
    bank: Bank
    zoom: int
    smoothness: float

    def label(self, blocks: Grid) -> tuple[Bytes, Floats]:
        """Each block's class, from 0, and by how much it leads the others around there, from 0 to 1."""
        shape = blocks.valid.shape
        if len(self.textures.means) == 1:
            return np.zeros(shape, np.uint8), np.ones(shape, np.float32)
        field = Field([Grid(blocks.features, np.ones(shape, np.bool_))], self.smoothness)
        costs = capped(self.textures.costs(blocks.features.reshape(-1, blocks.features.shape[2])))
        nearby = smooth(np.ascontiguousarray(costs).reshape(*shape, -1), 1).reshape(costs.shape)
        labels = expand(field.graph, costs, nearby.argmin(axis=1), cycles=2)
        chosen = np.arange(len(labels)), labels
        own, nearby[chosen] = nearby[chosen], np.inf
        confidence = np.tanh(np.maximum(nearby.min(axis=1) - own, 0) / _CLEAR_LEAD)
        return labels.astype(np.uint8).reshape(shape), confidence.reshape(shape)

    def to_arrays(self) -> Arrays:
        textures = self.textures
        return bank_arrays(self.bank) | {
            "means": textures.means,
            "whiteners": textures.whiteners,
            "settings": np.array([self.zoom, self.smoothness, textures.freedom], np.float32),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        (zoom, smoothness, freedom), bank = arrays["settings"].tolist(), stored_bank(arrays)
        return cls(Students(arrays["means"], arrays["whiteners"], freedom), bank, int(zoom), smoothness)

    @classmethod
    def check(cls, arrays: Arrays, classes: int, channels: int) -> None:
        """Refuse arrays that `from_arrays` and `label` could not use safely, and in the usual time."""
        expect_shapes(
            arrays,
            means=(classes, "features"),
            whiteners=(classes, "features", "features"),
            frequencies=("frequencies",),
            bank=(3,),
            settings=(3,),
        )
        palette = cls.from_arrays(arrays)
        bank, textures = palette.bank, palette.textures
        is_sound = (
            classes <= limits.MAX_CLASSES
            and textures.means.shape[1] == feature_count(bank, channels)
            and max(np.abs(textures.means).max(), np.abs(textures.whiteners).max()) < 1e6
            and np.diagonal(textures.whiteners, axis1=1, axis2=2).min() > 0
            and 1 <= textures.freedom <= 1000
            and palette.zoom.bit_count() == 1
            and 1 <= palette.zoom <= MOST_ZOOM
            and 0 <= palette.smoothness <= 1000
        )
        if not is_sound:
            raise InvalidModelError("the model's textures or settings are damaged; fit it again")
