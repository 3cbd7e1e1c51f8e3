"""Cut-outs from boxes, strokes and clicks, beside OpenCV's GrabCut, which takes most of the time here."""

import cv2
import numpy as np

import texseg
from benchmarks.cutouts import photos
from benchmarks.harness import Row, percent, race
from benchmarks.peers import grabcut

SETS = {"grabcut": "GrabCut-50", "bsds500": "regions of BSDS500", "prague": "regions of Prague"}
CORRECTIONS = 5


def scores(case):
    """The share of the box wrong; and the IoU from strokes, after corrections, and from one click."""
    kept, points = {}, []

    def cut(scribbles=None, **marks):
        def cache(key, compute):
            return kept.get(key) or kept.setdefault(key, compute())

        return texseg.segment(case.image, spec(**marks), scribbles=scribbles, cache=cache).labels == 1

    mask = from_strokes = cut(case.scribbles)
    for _ in range(CORRECTIONS):
        points.append(case.correction(mask))
        mask = cut(case.scribbles, points=points)
    from_click = cut(points=[case.correction(np.zeros_like(mask))])
    return (
        case.box_error(cut(box=case.box)),
        case.box_error(cut(box=case.box, variant="mean_colour")),
        *map(case.iou, (from_strokes, mask, from_click)),
    )


def spec(**fields):
    return {"algorithm": "graphcut", **fields}


def jpeg(image):
    return "photo.jpg", cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()


def accuracy(cases, data):
    box, published, strokes, corrected, click = np.transpose([scores(case) for case in cases])
    peer_box = percent(case.box_error(grabcut.from_box(case.image, case.box)) for case in cases)
    peer_strokes = np.mean([case.iou(grabcut.from_strokes(case.image, case.scribbles)) for case in cases])
    yield Row("From a box, share of it wrong", data, percent(box), f"OpenCV: {peer_box}")
    yield Row("The same by `mean_colour`", data, percent(published))
    yield Row("From sparse strokes, IoU", data, f"{strokes.mean():.3f}", f"OpenCV: {peer_strokes:.3f}")
    yield Row(f"After {CORRECTIONS} corrections, IoU", data, f"{corrected.mean():.3f}")
    yield Row("From one click, IoU", data, f"{click.mean():.3f}")


def speed(server, cases):
    files = [jpeg(case.image) for case in cases]
    uploads = [{"image_id": server.job("/images", image=file)["id"]} for file in files]

    def box(index):
        server.labels(spec(box=cases[index].box), image=files[index])

    def click(index):
        server.labels(spec(points=[{"x": 200, "y": 150}]), form=uploads[index], scribbles=cases[index].scribbles)

    def peer(index):
        grabcut.from_box(cases[index].image, cases[index].box)

    indices = range(len(cases))
    for index in indices:
        click(index)
    yield race("From a box, round trip", SETS["grabcut"], indices, box, peer, "OpenCV")
    yield race("A further click, round trip", SETS["grabcut"], indices, click, peer, "OpenCV")

    large = jpeg(cv2.resize(cases[-1].image, (4000, 3000)))
    yield clicks_on(server, large, "12 megapixels")
    batch = server.batch([{"algorithm": "auto", "seed": seed} for seed in range(50)], images=[large] * 2)
    yield clicks_on(server, large, "12 megapixels, during a batch of such images")
    assert server.get(batch)["counts"]["queued"]
    server.http.delete(batch)


def clicks_on(server, file, data):
    upload = {"image_id": server.job("/images", image=file)["id"]}
    points = [{"x": 2000, "y": 1200 + 100 * k} for k in range(6)]
    first, *further = (
        server.post("/segment", spec(points=points[: k + 1]), form=upload, headers={"Accept": "image/png"})
        .raise_for_status()
        .elapsed.total_seconds()
        for k in range(len(points))
    )
    return Row("The first click; a further one", data, f"{1000 * first:.0f} ms; {1000 * np.median(further):.0f} ms")


def run(bench):
    cases = {name: [case for photo in photos(bench.data, name) for case in photo.cutouts] for name in SETS}
    for name, data in SETS.items():
        yield from accuracy(cases[name], data)
    yield from speed(bench.server, cases["grabcut"][3::8])
