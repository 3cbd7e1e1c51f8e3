"""Put a request's files into the folder of the job, image or batch that it makes."""

import hashlib
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from fastapi import UploadFile

from texseg.errors import LimitError
from texseg_service.problems import Refusal
from texseg_service.settings import MEBIBYTE, Settings
from texseg_workers.errors import InvalidRequestError
from texseg_workers.refs import Ref
from texseg_workers.store import Store, sync
from texseg_workers.tasks import File

MAX_ZIP_MEMBERS = 20_000
_JUNK = ("__macosx", "thumbs.db", "desktop.ini")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


class Intake:
    """Its methods block, so they run in a thread."""

    def __init__(self, ref: Ref, store: Store, settings: Settings) -> None:
        self.ref, self._store, self._settings = ref, store, settings
        self._written: list[Path] = []
        self._durable = 0

    def add(self, upload: UploadFile) -> File:
        return self.add_stream(upload.filename or "upload", upload.file)

    def add_optional(self, upload: UploadFile | None) -> File | None:
        return None if upload is None else self.add(upload)

    def add_all(self, uploads: list[UploadFile]) -> list[File]:
        return [self.add(upload) for upload in uploads]

    def add_stream(self, name: str, stream: IO[bytes]) -> File:
        path = (
            self._written[0].parent if self._written else self._store.create(self.ref)
        ) / f"input-{len(self._written)}"
        self._written.append(path)
        with path.open("wb") as file:
            while chunk := stream.read(MEBIBYTE):
                self._store.require_room(len(chunk))
                file.write(chunk)
                if file.tell() > self._settings.max_file_mb * MEBIBYTE:
                    raise Refusal(
                        "too-large", f"{name} is over {self._settings.max_file_mb} MiB, the most for one file"
                    )
        return File(path=f"{self.ref}/{path.name}", name=_printable(name))

    def add_archive(self, upload: UploadFile | None) -> list[File]:
        """A zip's files, by name, without the junk that archivers add."""
        if upload is None:
            return []
        with _opened(upload) as archive:
            members = sorted(filter(_is_content, archive.infolist()), key=lambda member: member.filename)
            if len(members) > MAX_ZIP_MEMBERS:
                raise LimitError(f"the zip has {len(members):,} files, and the most is {MAX_ZIP_MEMBERS:,}; split it")
            if sum(member.file_size for member in members) > self._settings.max_batch_mb * MEBIBYTE:
                raise Refusal("too-large", f"the zip unpacks to over {self._settings.max_batch_mb} MiB; split it")
            return [self._add_member(archive, member) for member in members]

    def _add_member(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> File:
        """A member that is damaged is kept as an empty file, so that it fails alone."""
        name = _member_name(member)
        try:
            return self.add_stream(name, archive.open(member))
        except _DAMAGE:
            return self.add_stream(name, io.BytesIO())

    def fingerprint(self, fields: str) -> str:
        """What a retry has in common with this request: its files' bytes and its fields."""
        digest = hashlib.sha256(fields.replace(self.ref.id, "").encode())
        for path in self._written:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    def make_durable(self) -> None:
        if fresh := self._written[self._durable :]:
            sync([*fresh, *fresh[0].parents[:2]])
        self._durable = len(self._written)

    def discard(self) -> None:
        self._store.remove(self.ref)
        self._written.clear()


@contextmanager
def _opened(upload: UploadFile) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(upload.file) as archive:
            yield archive
    except (*_DAMAGE, RuntimeError, ValueError) as error:
        raise InvalidRequestError(f"{upload.filename} is not a whole, unencrypted zip file ({error})") from error


def _is_content(member: zipfile.ZipInfo) -> bool:
    parts = PurePosixPath(_printable(member.filename)).parts
    hidden = any(part.lower() in _JUNK or (part.startswith(".") and part != "..") for part in parts)
    return bool(parts) and not hidden and not member.filename.endswith(("/", "\\"))


def _member_name(member: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 names without the flag that says so, and they are then read as code page 437."""
    try:
        return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _printable(name: str) -> str:
    return name.replace("\\", "/").encode(errors="replace").decode()[-400:]
