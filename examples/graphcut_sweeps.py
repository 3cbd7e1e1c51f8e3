"""Sweep the superpixel count, the compactness and K of both variants of `graphcut`, after Xiao et al. (2019)."""

import numpy as np
from common import arguments, compare, save
from scipy import ndimage
from skimage import data

SIDE = 256
PHOTOGRAPHS = [data.chelsea(), data.coffee(), data.immunohistochemistry(), data.astronaut(), data.rocket()]
MARKS = "box=[24,24,232,232]"
SWEEPS = {
    "superpixels": "64,128,256,512,2000",
    "compactness": "2,5,10,20,40,80",
    "boundary_weight": "5,50,500,5000,40500",
}


def collage(rng):
    """A lobed piece of one photograph, pasted on another, and a stroke across it."""
    rows, columns = np.indices((SIDE, SIDE)) - SIDE // 2
    angle, distance = np.arctan2(rows, columns), np.hypot(rows, columns)
    truth = distance < 72 + sum(rng.uniform(3, 10) * np.sin(lobes * angle + rng.uniform(0, 7)) for lobes in (2, 3, 5))
    front, back = (crop(rng, PHOTOGRAPHS[index]) for index in rng.permutation(len(PHOTOGRAPHS))[:2])
    opacity = ndimage.gaussian_filter(truth.astype(float), 0.7)[..., None]
    return opacity * front + (1 - opacity) * back, truth, (abs(rows - columns) < 3) & (distance < 40)


def crop(rng, photograph):
    top, left = rng.integers(0, np.subtract(photograph.shape[:2], SIDE))
    return photograph[top : top + SIDE, left : left + SIDE]


if __name__ == "__main__":
    args, rng = arguments(__doc__, images=4), np.random.default_rng(0)
    for number in range(args.images):
        image, truth, stroke = collage(rng)
        save(args.folder, f"collage-{number}", images=image, truths=255 * truth, scribbles=stroke)
    both = f"--spec graphcut --spec 'graphcut variant=mean_colour' --set '{MARKS}' --scribbles scribbles"
    for field, values in SWEEPS.items():
        compare(args.folder, f"{both} --sweep {field}={values}", output=f"results/{field}")
