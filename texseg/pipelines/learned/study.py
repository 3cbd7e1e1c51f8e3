"""Learn wide textures from marks, and adapt them to the image that is to be labelled."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from texseg import progress
from texseg.arrays import Bytes, Floats
from texseg.pipelines.base import Example
from texseg.pipelines.learned.discriminant import Page, Textures, interior, scores_of
from texseg.pipelines.learned.marks import Accuracies, Marks, marks_of
from texseg.pipelines.learned.naming import pieces, renamed
from texseg.pipelines.learned.regions import SMOOTHNESS, RegionModel, costs_of, finished, pooled, smoothed
from texseg.pipelines.learned.views import views, whole
from texseg.pipelines.learned.words import Vocabulary
from texseg.uniformity import is_uniform

# Evidence is weak at first, and a class that is smoothed away cannot come back.
_FIRST_SMOOTHNESS, _LATER_SMOOTHNESS = 6.0, (10.0, 15.0, 25.0)
_ADAPTED_RIDGE = 0.3
_PRIOR_CELLS = 100
_CLEARANCE = 8  # pixels


class Study:
    """The textures that the marks show. The `image` to be labelled, if given, is the last of the sheets."""

    def __init__(
        self, examples: Sequence[Example], marks: Marks, rng: np.random.Generator, image: Example | None = None
    ) -> None:
        self.marks, self.image, self.classes = marks, image, marks.class_count
        self.sheets = []
        # Marks on the image alone need no altered views: they are seen in the very light in which they will be used.
        # Beside other pictures they do, or theirs would be the only classes that never vary, and lose when in doubt.
        if image is None or len(examples) > 1:
            self.sheets = [views(examples, marks[marks.classes == k], rng) for k in range(self.classes)]
        if image is not None:
            index = next((n for n, example in enumerate(examples) if example.scene is image.scene), len(examples))
            self.sheets.append(whole(image, index))
        self.vocabulary = Vocabulary.learn([sheet.unit for sheet in self.sheets], rng)
        self.pages = []
        for sheet in self.sheets:
            self.pages.append(Page.of(self.vocabulary.describe(sheet.unit)))
            progress.report(len(self.pages) / len(self.sheets))
        self.textures = self._textures([sheet.marks for sheet in self.sheets])

    def model(self) -> RegionModel:
        return RegionModel(self.vocabulary, self.textures.weights())

    def held_out_accuracy(self) -> Accuracies:
        given = np.concatenate([sheet.marks.ravel() for sheet in self.sheets])
        origins = np.hstack([sheet.origins.reshape(3, -1) for sheet in self.sheets])
        cells, held = Marks(origins, given.astype(np.int32) - 1, self.marks.totals), given > 0
        held[given > 0] = cells[given > 0].held_out()
        parts = np.split(held, np.cumsum([sheet.marks.size for sheet in self.sheets])[:-1])
        hidden = [part.reshape(sheet.marks.shape) for part, sheet in zip(parts, self.sheets, strict=True)]
        kept = [sheet.marks * ~out for sheet, out in zip(self.sheets, hidden, strict=True)]
        weights = self._textures(kept).weights()
        costs = [costs_of(scores_of(page.features, weights)) for page in self.pages]
        # Cells that were learnt from would vouch for their neighbours.
        found = [pooled(each * (marks == 0)[..., None]) for each, marks in zip(costs, kept, strict=True)]
        if self.image is not None and kept[-1].any():
            found[-1] = smoothed(costs[-1], kept[-1], SMOOTHNESS)
        return cells[held].accuracies(np.concatenate([each.ravel() for each in found])[held])

    def piece_count(self) -> int:
        """How many separate regions the image falls into."""
        return int(pieces(smoothed(self._first_costs, self.sheets[-1].marks, SMOOTHNESS)).max())

    def label(self) -> tuple[Bytes, Floats]:
        """As `RegionModel.predict`, but learning each class again from the regions that it is found to have."""
        assert self.image is not None
        scene, page, marks = self.image.scene, self.pages[-1], self.sheets[-1].marks
        cells = smoothed(self._first_costs, marks, _FIRST_SMOOTHNESS)
        if not marks.any():
            cells = renamed(scene, page, cells, self.textures)
        for smoothness in _LATER_SMOOTHNESS:
            found = Textures.of([(page, np.where(marks, marks, (cells + 1) * interior(cells, scene)))], self.classes)
            weights = self.textures.towards(found, _PRIOR_CELLS).weights(_ADAPTED_RIDGE)
            costs = costs_of(scores_of(page.features, weights))
            cells = smoothed(costs, marks, smoothness)
        return finished(scene, costs, cells)

    def filled_marks(self) -> Bytes:
        """The image's marks, and its labels wherever they are clear of a border."""
        assert self.image is not None
        labels, given = self.label()[0], marks_of(self.image)
        clear = is_uniform(labels, _CLEARANCE)
        if self.image.scene.valid is not None:
            clear &= self.image.scene.valid
        return np.where(given, given, labels * clear)

    @cached_property
    def _first_costs(self) -> Floats:
        return costs_of(scores_of(self.pages[-1].features, self.textures.weights()))

    def _textures(self, marks: Sequence[Bytes]) -> Textures:
        return Textures.of(list(zip(self.pages, marks, strict=True)), self.classes)
