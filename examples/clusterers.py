"""Compare the six clusterers of `gabor` on noisy mosaics of two to five textures."""

import numpy as np
from common import arguments, as_bytes, compare, save
from skimage import data

SIDE = 256
NOISE = 0.04  # the standard deviation, where white is 1
BRICK, GRASS, GRAVEL = data.brick(), data.grass(), data.gravel()
TEXTURES = [BRICK[::2, ::2], BRICK[::2, ::2].T, GRASS[:SIDE, :SIDE], GRAVEL[:SIDE, :SIDE], GRAVEL[::2, ::2]]


def mosaic(rng, classes):
    """Wedges around a point near the middle. The textures have one mean and contrast, so brightness is no help."""
    rows, columns = np.indices((SIDE, SIDE))
    y, x = SIDE * rng.uniform(0.4, 0.6, 2)
    truth = ((np.arctan2(rows - y, columns - x) / (2 * np.pi) + rng.random()) % 1 * classes).astype(int)
    chosen = np.array([(texture - texture.mean()) / texture.std() for texture in rng.permutation(TEXTURES)[:classes]])
    return as_bytes(rng.normal(0.5 + 0.15 * chosen[truth, rows, columns], NOISE)), truth


if __name__ == "__main__":
    args, rng = arguments(__doc__, images=12), np.random.default_rng(0)
    for number in range(args.images):
        image, truth = mosaic(rng, classes=2 + number % 4)
        save(args.folder, f"mosaic-{number:02}", images=image, truths=truth)
    compare(args.folder, "--spec gabor --classes truth --sweep clustering=kmeans,fcm,gmm,meanshift,fsc,mec")
