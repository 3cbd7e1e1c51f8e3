"""A private Redis for `texseg serve`: the one on `PATH`, or else conda-forge's, installed once."""

import asyncio
import shutil
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from texseg.errors import TexsegError

_MAJOR_VERSION = 8


def redis_command(folder: Path, socket: Path) -> list[str]:
    """It listens on `socket` alone, and syncs each write to `folder` before it replies."""
    options = {
        "port": 0,
        "unixsocket": socket,
        "unixsocketperm": 600,
        "dir": folder,
        "save": "",
        "appendonly": "yes",
        "appendfsync": "always",
        "maxmemory-policy": "noeviction",
        "logfile": folder / "redis.log",
        "loglevel": "warning",
    }
    return [redis_program(), *(word for name, value in options.items() for word in (f"--{name}", str(value)))]


def redis_program() -> str:
    return shutil.which("redis-server") or shutil.which("valkey-server") or str(_installed_redis())


def _installed_redis() -> Path:
    prefix = user_cache_path("texseg", ensure_exists=True) / f"redis-{_MAJOR_VERSION}"
    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / "complete").exists():
            print(f"Installing Redis {_MAJOR_VERSION} from conda-forge into {prefix} (once)…", file=sys.stderr)
            try:
                asyncio.run(_install(prefix))
            except Exception as error:  # rattler's errors have no common class
                raise TexsegError(
                    f"Redis could not be installed ({error}); put redis-server on PATH, or set TEXSEG_REDIS_URL"
                ) from error
            (prefix / "complete").touch()
    return prefix / "bin" / "redis-server"


async def _install(prefix: Path) -> None:
    import rattler  # needed once in a machine's life

    wanted = [f"redis-server {_MAJOR_VERSION}.*"]
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, show_progress=False)
