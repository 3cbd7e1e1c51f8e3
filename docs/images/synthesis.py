"""Draw synthesis.jpg, beside this file, from the textures that ship with scikit-image."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from texseg import synthesize

SIDE, GAP, HEADING = 192, 6, 18
TEXTURES = [
    data.brick()[::2, ::2],
    data.grass()[::2, ::2],
    data.gravel()[::2, ::2],
    data.immunohistochemistry()[::2, ::2],
]


def panels(texture):
    def grown(method, sample_side, side=SIDE, **settings):
        spec = {"method": method, "width": side, "height": side} | settings
        return synthesize(texture[:sample_side, :sample_side], spec).pixels

    scene = texture[:SIDE, :SIDE]
    hole = np.hypot(*np.indices((SIDE, SIDE)) - SIDE / 2) < 30
    holed = scene.copy()
    holed[hole] = 255
    tile = grown("quilting", 96, SIDE // 2, tileable=True)
    return {
        "sample": texture[:96, :96],
        "quilting": grown("quilting", 96),
        "efros_leung": grown("efros_leung", 96, window=15),
        "gmm": grown("gmm", 96),
        "four tileable quilts": np.vstack([np.hstack([tile, tile])] * 2),
        "a hole": holed,
        "filled by quilting": synthesize(holed, mask=hole).pixels,
    }


def main():
    rows = [panels(texture) for texture in TEXTURES]
    step = SIDE + GAP
    sheet = Image.new("RGB", (len(rows[0]) * step - GAP, HEADING + len(rows) * step - GAP), "white")
    for column, title in enumerate(rows[0]):
        ImageDraw.Draw(sheet).text((column * step, 0), title, "black", font_size=14)
        for row, pictures in enumerate(rows):
            sheet.paste(Image.fromarray(pictures[title]), (column * step, HEADING + row * step))
    sheet.save(Path(__file__).with_suffix(".jpg"), quality=60, optimize=True)


if __name__ == "__main__":
    main()
