"""Arrays that depend only on an uploaded image, kept beside it for whichever worker gets the next click.

The cache is disposable: what cannot be read or written is computed.
"""

import json
import os
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from texseg.arrays import Arrays
from texseg_workers.refs import Ref
from texseg_workers.store import Store

_MOST_ENTRIES = 6
_NAMES = "names.json"


class ArrayCache:
    def __init__(self, store: Store, image: Ref, page: int | None) -> None:
        self._store, self._folder, self._page = store, store.folder(image) / "cache", page or 0

    def __call__(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        entry = self._folder / f"{self._page}-{key}"
        with suppress(OSError, ValueError, EOFError):
            return _load(entry)
        arrays = compute()
        if arrays:
            self._keep(entry, arrays)
        return arrays

    def _keep(self, entry: Path, arrays: Arrays) -> None:
        draft = self._folder / f".{secrets.token_hex(8)}"
        try:
            self._folder.mkdir(exist_ok=True)
            by_last_use = sorted(self._folder.iterdir(), key=lambda each: each.stat().st_mtime, reverse=True)
            for stale in by_last_use[_MOST_ENTRIES - 1 :]:
                shutil.rmtree(stale)
            self._store.require_room(sum(array.nbytes for array in arrays.values()))
            draft.mkdir()
            for name, array in arrays.items():
                np.save(draft / f"{name}.npy", array, allow_pickle=False)
            (draft / _NAMES).write_text(json.dumps(list(arrays)))
            shutil.rmtree(entry, ignore_errors=True)
            draft.rename(entry)
        except OSError:
            shutil.rmtree(draft, ignore_errors=True)


def _load(entry: Path) -> Arrays:
    # Copy-on-write maps are writable, so kernels take them without compiling again.
    names = json.loads((entry / _NAMES).read_text())
    arrays = {name: np.asarray(np.load(entry / f"{name}.npy", mmap_mode="c")) for name in names}
    os.utime(entry)
    return arrays
