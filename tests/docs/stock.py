"""The files that the docs' examples name."""

import numpy as np
import tifffile
from PIL import Image

from tests.pictures import DISC, HALVES, noisy_stripes

INFO_BAR_ROWS = 16


def strokes():
    marks = np.zeros_like(HALVES)
    marks[20:90, 30:36], marks[20:90, 120:126] = 1, 2
    return marks


def stock(folder):
    mosaic = noisy_stripes()
    upright, flat = mosaic[:, :80], mosaic[:, 80:]
    noise = np.random.default_rng(0).integers(0, 40, (*DISC.shape, 3))
    photo = (np.where(DISC[..., None], (200, 60, 40), (40, 120, 70)) + noise).astype(np.uint8)
    scratch = np.zeros_like(HALVES)
    scratch[60:64, 20:60] = 255
    images = {
        **dict.fromkeys(["mosaic.png", "scan.png", "alloy.png"], mosaic),
        **dict.fromkeys(["sample.png", "unknown.png", "a.png", "wool.png", "textures/wool/1.png"], upright),
        **dict.fromkeys(["b.png", "straw.png", "textures/straw/1.png"], flat),
        **dict.fromkeys(["scribbles.png", "strokes.png", "scribbles/sem-01.png", "scribbles/sem-02.png"], strokes()),
        **dict.fromkeys(["truth.png", "truths/1.png", "truths/2.png"], HALVES),
        **{f"mosaics/{n}.png": noisy_stripes(n) for n in (1, 2)},
        "photo.jpg": photo,
        "scratches.png": scratch,
    }
    for name, pixels in images.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(folder / name)

    tifffile.imwrite(folder / "stack.tif", np.stack([mosaic] * 5), photometric="minisblack")
    (folder / "micrographs").mkdir()
    for n in (1, 2, 3):
        micrograph = 1000 + 12 * noisy_stripes(n).astype(np.uint16)
        micrograph[-INFO_BAR_ROWS:] = 65_535
        calibration = {"imagej": True, "resolution": (20, 20), "metadata": {"unit": "um"}}
        tifffile.imwrite(folder / f"micrographs/sem-0{n}.tif", micrograph, **calibration)
