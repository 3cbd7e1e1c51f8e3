"""`texseg inspect`."""

from collections import Counter
from pathlib import Path, PurePosixPath
from typing import Any

from texseg.errors import TexsegError
from texseg.io.header import read_header
from texseg.results import Header
from texseg_service.cli.exports import PREVIEW_FILE
from texseg_service.cli.session import Session
from texseg_workers.errors import failure_of


def inspect(run: Session, arguments: list[str], previews: Path | None) -> None:
    rows: list[tuple[object, ...]] = []
    documents: list[dict[str, Any]] = []
    images = run.images(arguments)
    stems = Counter(_stem(image.name).casefold() for image in images)
    with run.display.working("Reading") as progress:
        for done, image in enumerate(images, 1):
            try:
                header = read_header(image.path)
                if previews:
                    stem = _stem(image.name) if stems[_stem(image.name).casefold()] == 1 else image.name
                    run.write(previews / f"{stem}.{PREVIEW_FILE}", [_preview(image.path)])
            except TexsegError as error:
                run.fail(f"{image.name}: {error}")
                documents.append({"file": image.name, "error": failure_of(error).model_dump()})
            else:
                rows.append((image.name, *_cells(header)))
                documents.append({"file": image.name} | header.model_dump())
            progress(done / len(images))
    run.display.table(("file", "size", "channels", "bits", "pages", "pixel size", "from"), rows, whole=True)
    run.display.json({"images": documents})


def _stem(name: str) -> str:
    return str(PurePosixPath(name).with_suffix(""))


def _preview(path: str) -> bytes:
    from texseg.io.decode import read_image
    from texseg.io.preview import preview_png

    return preview_png(read_image(path, page=0), None)


def _cells(header: Header) -> tuple[object, ...]:
    size = header.pixel_size
    return (
        f"{header.width}×{header.height}",
        header.channels,
        header.depth,
        header.pages if header.pages > 1 else None,
        f"{size.x:.4g}×{size.y:.4g} {size.unit}" if size else "unknown",
        header.pixel_size_source,
    )
