"""Paths, bytes and arrays as the parts of a form."""

import io
import os
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from texseg.errors import InvalidImageError

if TYPE_CHECKING:
    from texseg.arrays import Array

Source: TypeAlias = "str | os.PathLike[str] | bytes | Array"
"""A file's path, a file's contents, or pixels."""
Sources: TypeAlias = "Sequence[Source] | Mapping[str, Source]"
"""Several, or several by name."""
Samples: TypeAlias = "Sequence[Source] | Mapping[str, Source | Sequence[Source]]"
"""Files whose stems name their classes; or one or more for each class's name."""

Part = tuple[str, tuple[str | None, IO[bytes] | bytes | str]]


def fields(**values: object) -> list[Part]:
    return [(field, (None, str(value))) for field, value in values.items() if value is not None]


def files(**sources: "Source | None") -> list[Part]:
    return [_part(field, _name(source, field), source) for field, source in sources.items() if source is not None]


def repeated(field: str, sources: Sources) -> list[Part]:
    return [_part(field, name, source) for name, source in named(sources)]


def sample_parts(samples: Samples) -> list[Part]:
    if not isinstance(samples, Mapping):
        return [_part("samples", _name(source, str(n)), source) for n, source in enumerate(listed(samples), 1)]
    if unfit := [name for name in samples if not name.strip(".") or {"/", "\\"} & set(name)]:
        raise InvalidImageError(f"{unfit[0]!r} cannot name a sample's class; leave out slashes, or use `class_names`")
    return [
        _part("samples", f"{name}/{_name(source, 'sample')}", source)
        for name, each in samples.items()
        for source in listed(each)
    ]


@contextmanager
def archived(field: str, sources: Sources) -> Iterator[list[Part]]:
    """One zip on disk, as a form takes only so many files, and a process can hold only so many open."""
    with TemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, source in (members := named(sources)):
                with _opened(source) as content, archive.open(visible(name), "w", force_zip64=True) as member:
                    shutil.copyfileobj(content, member)
        yield [(field, (f"{field}.zip", file))] if members else []


def named(sources: Sources) -> list[tuple[str, Source]]:
    """A file goes by its name, or by its path if another has that name. Bytes and arrays go by their place."""
    if isinstance(sources, Mapping):
        return list(sources.items())
    sources = listed(sources)
    paths = [Path(os.path.normpath(Path(each).absolute())) for each in sources if isinstance(each, str | os.PathLike)]
    if len(paths) == len(sources) and len({path.name for path in paths}) < len(set(paths)):
        shared = sum(all(path.is_relative_to(folder) for path in paths) for folder in paths[0].parents)
        return [("/".join(path.parts[max(shared, 1) :]), path) for path in paths]
    return [(_name(source, f"{n:05}"), source) for n, source in enumerate(sources)]


def visible(name: str) -> str:
    """Without leading dots, as the service skips a zip's hidden files."""
    return "/".join(filter(None, (part.lstrip(".") for part in PurePosixPath(name).parts)))


def listed(given: Any) -> list[Any]:
    """Several, such as those of `Path.glob`; or one alone, which must not be taken apart into letters or rows."""
    return list(given) if isinstance(given, Sequence | Iterator) and not isinstance(given, str | bytes) else [given]


def _name(source: Source, otherwise: str) -> str:
    return Path(source).name.encode(errors="replace").decode() if isinstance(source, str | os.PathLike) else otherwise


def _part(field: str, name: str, source: Source) -> Part:
    with _opened(source) as content:
        return field, (name, content.read())


def _opened(source: Source) -> IO[bytes]:
    if isinstance(source, str | os.PathLike):
        return Path(source).open("rb")
    return io.BytesIO(source if isinstance(source, bytes) else _encoded(source))


def _encoded(pixels: "Array") -> bytes:
    """As `.npy`, which holds every type and number of channels exactly. Only a TIFF can also say what is alpha."""
    import numpy as np
    import tifffile

    from texseg.picture import as_picture

    if (array := np.asarray(pixels)).dtype.kind not in "buif":
        raise InvalidImageError(f"an image is a path, a file's bytes or an array of numbers, not {type(pixels)}")
    file = io.BytesIO()
    if array.shape[2:] == (4,) and as_picture(array).pixels.shape[2] == 3:
        tifffile.imwrite(file, array, photometric="rgb", extrasamples=["unassalpha"])
    else:
        np.save(file, array)
    return file.getvalue()
