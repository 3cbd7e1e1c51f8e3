"""Which form of a result a name asks for."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from texseg.io.formats import FORMATS
from texseg_workers.errors import InvalidRequestError
from texseg_workers.jobs import LABELS_FILE, SegmentJob, SynthesizeJob

PREVIEW_FILE = "preview.png"
EXACT_TEXTURE_FILE = "texture.tiff"

_BY_SUFFIX = {PurePosixPath(name).suffix: name for name in reversed(FORMATS)}


def chosen(names: Iterable[str]) -> list[str]:
    """The label map, and each export named, with its suffix or without."""
    exports = [LABELS_FILE]
    for name in (word.strip() for text in names for word in text.split(",")):
        export = next((export for export in FORMATS if f"{export}.".startswith(f"{_long_suffix(name)}.")), None)
        if export is None:
            raise InvalidRequestError(f"there is no export {name!r}; choose from {', '.join(FORMATS)}")
        exports.append(export)
    return list(dict.fromkeys(exports))


def held_by(path: Path) -> str:
    """`a-overlay.png` is an overlay. A name that does not say is the first export with its suffix."""
    name = _long_suffix(path.name.lower())
    export = next((export for export in FORMATS if name.endswith(export)), _BY_SUFFIX.get(Path(name).suffix))
    if export is None:
        raise InvalidRequestError(
            f"{path} is not a kind of file that texseg writes; end it in {', '.join(sorted(_BY_SUFFIX))}, "
            "or in a slash for a folder"
        )
    return export


def offers(job: SegmentJob | SynthesizeJob, name: str) -> bool:
    return job.result is not None and any(link.endswith(f"/{name}") for link in job.result.links.values())


def _long_suffix(name: str) -> str:
    return re.sub(r"\.tif$", ".tiff", name)
