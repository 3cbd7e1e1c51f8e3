"""The files of images, jobs, batches and models: a folder each, under one root that all hosts share."""

import errno
import os
import secrets
import shutil
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from texseg_workers.refs import Kind, Ref

_SYNCS_AT_ONCE = 16


class Store:
    def __init__(self, root: Path, reserve_bytes: int = 0) -> None:
        self.root, self._reserve_bytes = root, reserve_bytes

    def require_room(self, size: int) -> None:
        """Stop short of a full disk, on which Redis could not even record a deletion."""
        if shutil.disk_usage(self.root).free - size < self._reserve_bytes:
            raise OSError(errno.ENOSPC, "the store's reserve is reached")

    def folder(self, ref: Ref) -> Path:
        return self.root / str(ref)

    def create(self, ref: Ref) -> Path:
        folder = self.folder(ref)
        if not folder.parent.is_dir():
            self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.parent.mkdir(parents=True, exist_ok=True)
            sync([folder.parent.parent, self.root])
        folder.mkdir(exist_ok=True)
        return folder

    def write(self, ref: Ref, files: Mapping[str, bytes]) -> None:
        """Add files durably, in order. A reader sees each one whole or not at all."""
        folder = self.create(ref)
        self.require_room(sum(map(len, files.values())))
        drafts = {name: folder / f".{secrets.token_hex(8)}" for name in files}
        try:
            for name, draft in drafts.items():
                draft.write_bytes(files[name])
            sync(drafts.values())
            for name, draft in drafts.items():
                draft.replace(folder / name)
        except OSError:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
            raise
        sync([folder, folder.parent])

    def remove(self, *refs: Ref) -> None:
        for ref in refs:
            shutil.rmtree(self.folder(ref), ignore_errors=True)

    def refs(self, kind: Kind, owner: str = "*") -> Iterator[Ref]:
        for folder in self.root.glob(f"{owner}/{kind}/{'[0-9a-f]' * 32}"):
            yield Ref(folder.parent.parent.name, kind, folder.name)


def sync(paths: Collection[Path]) -> None:
    """Make files, and the entries of folders, survive a loss of power."""
    if os.name != "posix":  # only the local commands run elsewhere, and their store is temporary
        return
    if len(paths) <= _SYNCS_AT_ONCE:
        for path in paths:
            _sync(path)
    else:
        with ThreadPoolExecutor(_SYNCS_AT_ONCE) as threads:  # so that they share the journal's commits
            list(threads.map(_sync, paths))


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
