"""The commands that work on images: their options and their help. The work is imported when it runs."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from texseg_service.cli.options import (
    Assignments,
    Batching,
    Exports,
    Images,
    Json,
    Marks,
    Method,
    Models,
    Running,
    Truths,
    option,
)

Folder = Annotated[Path, option("Results", "--output", "-o", metavar="FOLDER", help="By default, results.")]


def inspect(
    images: Images,
    *,
    previews: Annotated[
        Path | None, option("Results", metavar="FOLDER", help="Write upright 8-bit copies there, to scribble over.")
    ] = None,
    json: Json = False,
) -> None:
    """Show each image's size, depth and pixel size."""
    from texseg_service.cli import inspecting, session

    with session.opened(Running(json=json)) as run:
        inspecting.inspect(run, images, previews)


def segment(
    images: Images,
    *,
    output: Annotated[
        list[str] | None,
        option(
            "Results",
            "--output",
            "-o",
            metavar="PATH",
            help="A file, whose name says what it holds (labels.png, labels.tiff, overlay.png, …), or a folder. "
            "Repeatable. By default, IMAGE.labels.png here.",
        ),
    ] = None,
    export: Exports = None,
    method: Method,
    model: Models = None,
    marks: Marks,
    truths: Truths,
    running: Running,
) -> None:
    """Segment an image. Several images run as a batch."""
    from texseg_service.cli import segmenting, session

    with session.opened(running) as run:
        order = segmenting.read_order(run, images, method, model, marks, truths, Batching())
        segmenting.segment(run, order, output or [], export or [])


def train(
    images: Annotated[
        list[str] | None, typer.Argument(metavar="IMAGES...", help="To cluster; or those that have scribbles.")
    ] = None,
    *,
    output: Annotated[Path, option("Results", "--output", "-o", metavar="FILE", help="By default, model.npz.")] = Path(
        "model.npz"
    ),
    method: Method,
    extend: Annotated[str | None, option("Method", metavar="MODEL", help="A library to add the samples to.")] = None,
    marks: Marks,
    running: Running,
) -> None:
    """Fit a model to scribbles, samples or images. With --spec library, make a library for classify."""
    from texseg_service.cli import session, training

    with session.opened(running) as run:
        training.train(run, images or [], method, marks, extend, output)


def batch_command(*, comparing: bool) -> Callable[..., None]:
    """`batch` and `compare` take the same options."""

    def command(
        images: Images,
        *,
        output: Folder = Path("results"),
        export: Exports = None,
        method: Method,
        model: Models = None,
        marks: Marks,
        truths: Truths,
        batching: Batching,
        running: Running,
    ) -> None:
        from texseg_service.cli import batches, segmenting, session

        with session.opened(running, batching.workers) as run:
            order = segmenting.read_order(run, images, method, model, marks, truths, batching)
            batches.run_batch(run, order, output, export or [], comparing=comparing)

    command.__name__ = "compare" if comparing else "batch"
    command.__doc__ = (
        "Score and time several specs on the same images. Writes what batch does, summary.csv and report.html."
        if comparing
        else "Segment many images. Writes their label maps, measurements.csv and metrics.csv."
    )
    return command


def classify(
    images: Images,
    *,
    model: Annotated[str, option("Method", "--model", "-m", metavar="MODEL", help="A library: its file, or its id.")],
    regions: Annotated[
        str | None, option("Method", metavar="SPEC", help="Segment with this spec first, and name each class.")
    ] = None,
    page: Annotated[int | None, option("Method", metavar="N", min=0, help="The page of a stack, from 0.")] = None,
    output: Annotated[Path | None, option("Results", "--output", "-o", metavar="FILE", help="Write a CSV.")] = None,
    running: Running,
) -> None:
    """Name the texture of each image, from a library that train has made."""
    from texseg_service.cli import session, textures

    with session.opened(running) as run:
        textures.classify(run, images, model, regions, page, output)


def synthesize(
    sample: Annotated[str, typer.Argument(help="An image of the texture.")],
    *,
    output: Annotated[
        Path | None, option("Results", "--output", "-o", metavar="FILE", help="By default, SAMPLE.texture.png here.")
    ] = None,
    size: Annotated[str | None, option("Method", metavar="WxH", help="Of the result. By default, 512x512.")] = None,
    spec: Annotated[
        str,
        option("Method", "--spec", "-s", metavar="SPEC", help="quilting, efros_leung or gmm, with any settings."),
    ] = "quilting",
    tileable: Annotated[bool, option("Method", "--tileable", help="Make opposite edges continue each other.")] = False,
    mask: Annotated[str | None, option("Method", metavar="FILE", help="Fill the hole where this is non-zero.")] = None,
    assignments: Assignments = None,
    running: Running,
) -> None:
    """Grow a sample of a texture to any size, or fill a hole in it."""
    from texseg_service.cli import session, specs, textures

    with session.opened(running) as run:
        textures.synthesize(run, sample, specs.synthesis_spec(spec, size, tileable, assignments or []), mask, output)
