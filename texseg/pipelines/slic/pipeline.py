import numpy as np

from texseg.arrays import Arrays
from texseg.pipelines.base import Guidance, Labelling, Pipeline
from texseg.pipelines.slic.spec import SlicSpec
from texseg.scene import Scene
from texseg.superpixels.colours import colours
from texseg.superpixels.slic import MIN_AREA, slic


class Slic(Pipeline[SlicSpec]):
    def label(self, scene: Scene, prepared: Arrays, guidance: Guidance) -> Labelling:
        spec = self.spec
        regions = slic(colours(scene), spec.superpixels, spec.compactness, adaptive=spec.variant == "slico")
        present = np.ones(regions.max() + 1, np.bool_) if scene.valid is None else np.bincount(regions[scene.valid]) > 0
        numbers = np.cumsum(present).clip(min=1)
        count, warnings = int(numbers[-1]), []
        if spec.superpixels * MIN_AREA > regions.size:
            warnings.append(f"the image is too small for {spec.superpixels} superpixels, so it has {count}")
        labels = numbers.astype(np.min_scalar_type(count)).take(regions, mode="clip")
        return Labelling(labels=labels, classes=count, warnings=warnings)
