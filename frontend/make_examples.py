"""Write the studio's example pictures: `uv run python frontend/make_examples.py`."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter
from skimage import data

FOLDER = Path(__file__).parents[1] / "service/texseg_service/studio/examples"
SHAPE = 640, 720
ROWS, COLUMNS = np.indices(SHAPE)
CENTRES = [(130, 130), (120, 570), (330, 365), (530, 130), (530, 610)]


def mosaic(rng):
    """Five textures of one mean and contrast, so that nothing but texture tells them apart; and their truth."""

    def wobble(sigma):
        return standardised(gaussian_filter(rng.normal(size=SHAPE), sigma))

    def mirrored(photo):
        return np.pad(photo, [(0, side - len(photo)) for side in SHAPE], "reflect")

    weave = np.sin(0.7 * ROWS + 0.5 * wobble(14)) * np.sin(0.7 * COLUMNS + 0.5 * wobble(14)) + 0.2 * wobble(0.7)
    ripples = np.sin(0.42 * (ROWS + COLUMNS) + 2.2 * wobble(22)) + 0.35 * wobble(0.8)
    textures = [mirrored(data.gravel()), ripples, weave, mirrored(data.brick()), mirrored(data.grass())[::-1, ::-1]]
    rows, columns = ROWS + 24 * wobble(55), COLUMNS + 24 * wobble(55)
    truth = np.argmin([np.hypot(rows - y, columns - x) for y, x in CENTRES], axis=0)
    picture = 140 + 38 * np.choose(truth, [standardised(texture) for texture in textures])
    return picture.clip(0, 255).astype(np.uint8), truth.astype(np.uint8) + 1


def standardised(values):
    return (values - values.mean()) / values.std()


if __name__ == "__main__":
    picture, truth = mosaic(np.random.default_rng(0))
    Image.fromarray(truth).save(FOLDER / "mosaic-truth.png", optimize=True)
    Image.fromarray(picture).save(FOLDER / "mosaic.jpg", quality=70, optimize=True)
    Image.fromarray(data.coffee()).save(FOLDER / "coffee.jpg", quality=85, optimize=True)
    Image.fromarray(data.immunohistochemistry()).save(FOLDER / "tissue.jpg", quality=85, optimize=True)
