"""Learn from marks in whichever of two ways suits them: as wide regions of texture, or pixel by pixel."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from texseg import progress
from texseg.arrays import Arrays
from texseg.errors import InvalidModelError
from texseg.pipelines.base import Example, Fit, Guidance, Labelling, Learner
from texseg.pipelines.learned.marks import Accuracies, Marks, marks_of
from texseg.pipelines.learned.pixels import PixelModel
from texseg.pipelines.learned.pyramid import MOST_LEVELS
from texseg.pipelines.learned.regions import RegionModel
from texseg.pipelines.learned.spec import LearnedSpec
from texseg.pipelines.learned.study import Study
from texseg.pipelines.learned.training import fit_pixels
from texseg.scene import Scene, make_scene

_PLAIN, _NEARLY_PLAIN = 0.99, 0.9  # plain phases need no smoothing, which would only erase their particles
_CONVINCING = 0.83  # mean held-out accuracy
_NEAR_LEVELS = 2
_TIE = 0.01
_DOUBTFUL = 0.7  # held-out accuracy of one class
_TOO_MANY_PIECES = 3  # for each class, in an image of wide regions
_CLEAR_LEAD = 0.1  # a region around a stroke holds the stroke's held-out marks, whatever the classes' real shapes
_MOST_PIXELS_TO_ADAPT = 2_100_000  # adapting keeps every cell's features in memory
_MOST_MAGNITUDE = 1e7  # of a stored number, so that no sum overflows


class Learned(Learner[LearnedSpec]):
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        adapts = _can_adapt_to(scene)
        image = Example(scene, guidance.scribbles) if adapts else None
        with progress.stage(0, 0.5):
            learnt, accuracy = self._learn(guidance.examples(scene), guidance.classes, image)
        with progress.stage(0.5, 1):
            if isinstance(learnt, PixelModel):
                labels, confidence = learnt.predict(scene)
            elif adapts:
                labels, confidence = learnt.label()
            else:
                labels, confidence = learnt.model().predict(scene, guidance.scribbles)
        if guidance.scribbles is not None:
            np.copyto(labels, guidance.scribbles, where=guidance.scribbles > 0)
        return Labelling(
            labels=labels,
            confidence=confidence,
            classes=guidance.classes,
            held_out_accuracy=accuracy,
            warnings=_warnings(accuracy),
        )

    def fit(self, examples: Sequence[Example], classes: int) -> Fit:
        scribbled = [example for example in examples if not example.is_sample and _can_adapt_to(example.scene)]
        image = max(scribbled, key=lambda example: np.count_nonzero(marks_of(example)), default=None)
        learnt, accuracy = self._learn(examples, classes, image)
        if isinstance(learnt, Study) and image and len(examples) == 1:
            # A few strokes show little of a texture, and the regions that they lead to show all of it.
            filled = [replace(image, marks=learnt.filled_marks())]
            learnt = Study(filled, Marks.of(filled, classes, self.rng), self.rng)
        model = learnt if isinstance(learnt, PixelModel) else learnt.model()
        return Fit(classes=classes, arrays=model.arrays(), held_out_accuracy=accuracy, warnings=_warnings(accuracy))

    def predict(self, scene: Scene, prepared: Arrays, arrays: Arrays) -> Labelling:
        model = _kind(arrays).load(arrays)
        labels, confidence = model.predict(scene)
        return Labelling(labels=labels, confidence=confidence, classes=model.classes)

    def check(self, arrays: Arrays, classes: int, channels: int) -> None:
        kind = _kind(arrays)
        kind.check(arrays, classes, channels)
        if any(np.abs(array).max() > _MOST_MAGNITUDE for array in kind.load(arrays).arrays().values()):
            raise InvalidModelError("the model holds numbers larger than any fit gives; fit it again")

    def _learn(
        self, examples: Sequence[Example], classes: int, image: Example | None = None
    ) -> tuple[Study | PixelModel, Accuracies]:
        """The first model that convinces on held-out marks: plain phases, regions, or pixels in their surroundings."""
        marks, tried = Marks.of(examples, classes, self.rng), list[tuple[Study | PixelModel, Accuracies]]()
        sampled, plainness = all(example.is_sample for example in examples), marks.plainness(examples, self.rng)
        if plainness >= (_PLAIN if sampled else _NEARLY_PLAIN):
            with progress.stage(0, 0.2):
                tried.append(fit_pixels(examples, marks, self.rng, levels=1))
            if min(plainness, _mean(tried[0][1])) >= _PLAIN:
                return tried[0]

        with progress.stage(0.2, 0.5):
            study = Study(examples, marks, self.rng, image)
        accuracy = study.held_out_accuracy()
        wide = plainness < _NEARLY_PLAIN if image is None else study.piece_count() < _TOO_MANY_PIECES * classes
        if sampled or (wide and _mean(accuracy) >= _CONVINCING):
            return study, accuracy

        # A sample shows nothing around its class, so a far view would only learn which picture a mark is from.
        scribbled = ~np.array([example.is_sample for example in examples])[marks.places[0]]
        levels = MOST_LEVELS if len(np.unique(marks.classes[scribbled])) == classes else _NEAR_LEVELS
        with progress.stage(0.5, 1):
            tried.append(fit_pixels(examples, marks, self.rng, levels=levels))
        if wide or _mean(accuracy) > _mean(tried[-1][1]) + _CLEAR_LEAD:
            tried.append((study, accuracy))
        best = max(_mean(accuracy) for _, accuracy in tried)
        return next(outcome for outcome in tried if _mean(outcome[1]) >= best - _TIE)


def warm_up() -> None:
    """Reach both kinds of model, whichever a first request would choose."""
    rng = np.random.default_rng(0)
    scene = make_scene(rng.random((32, 32), np.float32))
    example = Example(scene, np.repeat(np.array([1, 2], np.uint8), 512).reshape(scene.shape))
    marks = Marks.of([example], 2, rng)
    fit_pixels([example], marks, rng, levels=MOST_LEVELS)[0].predict(scene)
    Study([example], marks, rng, example).label()


def _can_adapt_to(scene: Scene) -> bool:
    return scene.shape[0] * scene.shape[1] <= _MOST_PIXELS_TO_ADAPT


def _kind(arrays: Arrays) -> type[PixelModel] | type[RegionModel]:
    return PixelModel if "axes" in arrays else RegionModel


def _mean(accuracies: Accuracies) -> float:
    """A class with too few marks to hold any out counts as missed."""
    return sum(accuracy or 0 for accuracy in accuracies) / len(accuracies)


def _warnings(accuracies: Accuracies) -> list[str]:
    if all(accuracy is not None and accuracy >= _DOUBTFUL for accuracy in accuracies):
        return []
    return ["some classes are not yet learnt well; add marks for those whose `held_out_accuracy` is low or missing"]
