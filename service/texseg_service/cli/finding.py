"""Turn files, folders, zips and globs into named inputs, and pair label maps with their images."""

import glob
import os
import re
import unicodedata
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from texseg.io.formats import FORMATS
from texseg_service.cli.exports import EXACT_TEXTURE_FILE, PREVIEW_FILE
from texseg_service.client.parts import named, visible
from texseg_workers.errors import InvalidRequestError
from texseg_workers.jobs import TEXTURE_FILE
from texseg_workers.planning import paired
from texseg_workers.tasks import File

# HEIC and AVIF are not read, but a folder's photographs should fail aloud, not go missing.
_IMAGE_NAME = re.compile(r"\.(png|jpe?g|jfif|tiff?|btf|webp|bmp|gif|p[bgpn]m|npy|hei[cf]|avif)\Z", re.IGNORECASE)
_RESULT_ENDINGS = tuple(f".{name}" for name in (*FORMATS, TEXTURE_FILE, EXACT_TEXTURE_FILE, PREVIEW_FILE))


class Finder:
    """Remembers every file that it has found, so that none is overwritten."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._found: set[tuple[int, int]] = set()

    def is_input(self, path: Path) -> bool:
        return path.exists() and _identity(path) in self._found

    def file(self, text: str) -> File:
        if not Path(text).is_file():
            raise InvalidRequestError(f"there is no file {text!r}")
        return self._taken([(Path(text).name, Path(text))])[0]

    def optional(self, text: str | None) -> File | None:
        return None if text is None else self.file(text)

    def maps(self, arguments: Iterable[str]) -> list[File]:
        return self._taken(_distinct([each for text in arguments for each in self._expand(text)]))

    def samples(self, arguments: Sequence[str]) -> list[File]:
        """Named so that `File.class_name` is right. Of several folders, each is a class."""
        found = []
        for text in arguments:
            label, _, rest = text.partition("=")
            if not rest or Path(text).exists() or Path(label).name != label:
                label, rest = Path(text).resolve().name if len(arguments) > 1 and Path(text).is_dir() else "", text
            each = [(name, path) for name, path in self._expand(rest) if Path(rest).is_file() or not _is_result(name)]
            found += [(f"{label}/{path.name}" if label else name, path) for name, path in each]
        return self._taken(found)

    def images(self, arguments: Sequence[str]) -> tuple[list[File], int]:
        """The images by name, without files found for another purpose; and how many earlier results were skipped."""
        found = {_identity(path): (name, path) for text in arguments for name, path in self._expand(text)}
        if len(arguments) == 1 and Path(arguments[0]).is_file() and not _is_zip(Path(arguments[0])):
            return self._taken(found.values()), 0
        free = [each for identity, each in found.items() if identity not in self._found]
        if not (images := [(name, path) for name, path in free if not _is_result(name)]):
            raise InvalidRequestError(f"{', '.join(arguments[:3])} holds only results and label maps, and no image")
        return sorted(self._taken(_distinct(images)), key=lambda file: file.name), len(free) - len(images)

    def _taken(self, found: Iterable[tuple[str, Path]]) -> list[File]:
        files = [File(path=self._storable(path), name=visible(_as_unicode(name))) for name, path in found]
        self._found |= {_identity(Path(file.path)) for file in files}
        return files

    def _storable(self, path: Path) -> str:
        """A task is kept as JSON, so a path in an old encoding is reached through a link."""
        if _as_unicode(text := str(path.absolute())) == text:
            return text
        link = Path(mkdtemp(dir=self._scratch), _as_unicode(path.name))
        link.symlink_to(text)
        return str(link)

    def _expand(self, text: str) -> list[tuple[str, Path]]:
        """Each file that an argument stands for, named by its path below the folder that the argument names."""
        path = Path(text).expanduser()
        if path.is_file():
            return self._expand_zip(path) if _is_zip(path) else [(path.name, path)]
        if path.is_dir():
            root, matches = path, [path]
        else:
            root = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))
            matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207  (it may be absolute)
        paths = dict.fromkeys(each for match in matches for each in _images_in(match))
        if not paths:
            raise InvalidRequestError(f"no image is in {text!r}" if matches else f"no file matches {text!r}")
        return [(each.relative_to(root).as_posix(), each) for each in paths]

    def _expand_zip(self, path: Path) -> list[tuple[str, Path]]:
        self._found.add(_identity(path))
        folder = Path(mkdtemp(dir=self._scratch))
        try:
            with _opened_zip(path) as archive:
                for member in archive.infolist():
                    member.filename = member.filename.replace("\\", "/")  # as PowerShell writes them
                    if _IMAGE_NAME.search(member.filename):
                        archive.extract(member, folder)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            raise InvalidRequestError(f"{path} is not a whole, unencrypted zip file ({error})") from error
        if not (found := [(each.relative_to(folder).as_posix(), each) for each in _images_in(folder)]):
            raise InvalidRequestError(f"no image is in {str(path)!r}")
        return found


def companions(images: Sequence[File], maps: Sequence[File], part: str, *, shared: bool = False) -> list[File]:
    """The maps, each renamed as its image, by the first rule that finds an image for all of them.

    The map of `a.tif` is `a.png`; or `a_any.png`; or the one in its folder, if it is the only image there.
    A lone map belongs to a lone image, or to every image if it may be `shared`.
    """
    refusal = None
    for these, those in _pairings(images, maps):
        try:
            matches = paired(these, those, part)
        except InvalidRequestError as error:
            refusal = refusal or error
        else:
            return [_renamed(found, image.name) for image, found in zip(images, matches, strict=True) if found]
    if len(maps) == 1 and (shared or len(images) == 1):
        return [_renamed(maps[0], image.name) for image in images]
    assert refusal
    raise refusal


def _pairings(images: Sequence[File], maps: Sequence[File]) -> Iterator[tuple[Sequence[File], Sequence[File]]]:
    # macOS spells å as two characters, and other systems as one.
    images, maps = (
        [_renamed(each, unicodedata.normalize("NFC", each.name)) for each in files] for files in (images, maps)
    )
    yield images, maps
    yield images, [_renamed(each, re.sub(r"[-_. ][^-_. /]+(\.\w+)$", r"\1", each.name)) for each in maps]
    if len({Path(image.path).parent for image in images}) == len(images) > 1:
        yield [_by_folder(image) for image in images], [_by_folder(each) for each in maps]


def _by_folder(file: File) -> File:
    return _renamed(file, f"{Path(file.path).parent.as_posix()}.folder")


def _renamed(file: File, name: str) -> File:
    return file.model_copy(update={"name": name})


def _distinct(found: list[tuple[str, Path]]) -> list[tuple[str, Path]]:
    if len({name for name, _ in found}) == len(found):
        return found
    paths = [path for _, path in found]
    return [(name, path) for (name, _), path in zip(named(paths), paths, strict=True)]


def _images_in(path: Path) -> Iterator[Path]:
    if path.is_file() and _IMAGE_NAME.search(path.name):
        yield path
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        for name in sorted(names):
            if not name.startswith("."):
                yield from _images_in(Path(folder, name))


def _as_unicode(text: str) -> str:
    return text.encode(errors="replace").decode()


def _is_result(name: str) -> bool:
    file = PurePosixPath(name).name
    return file in FORMATS or file.endswith(_RESULT_ENDINGS)


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def _opened_zip(path: Path) -> zipfile.ZipFile:
    with suppress(UnicodeDecodeError):  # macOS writes UTF-8 names without the flag that says so
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    return zipfile.ZipFile(path)


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of one file: through links, and in another case where case does not count."""
    status = path.stat()
    return status.st_dev, status.st_ino or hash(path.resolve())  # some network drives number no files
