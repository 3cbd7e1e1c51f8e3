"""The one way that a loop is compiled: serial, without the GIL, and cached on disk."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])


@cache
def code_version() -> str:
    """A hash of the library's source, which names whatever is cached from it."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


# Numba's own check misses a change in a callee's file, so each version of the source has its own folder.
numba.config.CACHE_DIR = numba.config.CACHE_DIR or str(user_cache_path("texseg") / "numba" / code_version())

# Sums may be reordered, so that they vectorise; infinities and NaN keep their meaning.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "arcp"}}


def kernel(function: Function) -> Function:
    """Compile `function`. Indices are not checked: the caller must keep them in range."""
    return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile a small helper into the kernels that call it, so that arrays pass to it at no cost."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))
