"""Synthesis: how well the grain is kept, and speed."""

import numpy as np

import texseg
from benchmarks.harness import Row, percent, race, read, seconds
from benchmarks.peers.efros_leung import efros_leung

SIDES = {"quilting": (128, 512), "efros_leung": (50, 128), "gmm": (50, 128)}


def grain(image):
    """The deviation of the image, and of its differences over 1, 2 and 4 pixels each way."""
    image = image.astype(float)
    steps = [np.std(view[gap:] - view[:-gap]) for view in (image, image.T) for gap in (1, 2, 4)]
    return np.array([image.std(), *steps])


def run(bench):
    plates = [read(path) for path in sorted((bench.data / "albums/brodatz").glob("*.png"))]
    for method, (sample_side, side) in SIDES.items():
        samples = [plate[:sample_side, :sample_side] for plate in plates]
        spec = {"method": method, "width": side, "height": side}
        data = f"Brodatz, {sample_side}×{sample_side} to {side}×{side}"
        drifts = [np.abs(np.log(grain(texseg.synthesize(each, spec).pixels) / grain(each))) for each in samples]
        yield Row(f"`{method}`, drift of the grain", data, percent(drifts))
        times = [seconds(bench.server.labels, spec, "/synthesize", image=each) for each in samples[:5]]
        yield Row(f"`{method}`, round trip", data, f"{1000 * np.median(times):.0f} ms")
    yield race(
        "`efros_leung`, library call",
        "Brodatz, 50×50 to 128×128",
        [plate[:50, :50] for plate in plates[:3]],
        lambda sample: texseg.synthesize(sample, {"method": "efros_leung", "width": 128, "height": 128}),
        lambda sample: efros_leung(sample, (128, 128)),
        "NumPy",
    )
