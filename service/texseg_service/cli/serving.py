"""The commands that run the service. A flag overrides its `TEXSEG_*` variable."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from texseg.errors import TexsegError

if TYPE_CHECKING:
    from texseg_workers.settings import WorkerSettings

SettingsT = TypeVar("SettingsT", bound="WorkerSettings")

Host = Annotated[str | None, typer.Option(help="Any but loopback needs TEXSEG_API_KEYS.", show_default="127.0.0.1")]
Port = Annotated[int | None, typer.Option(help="The port to listen on.", show_default="8000")]
DataDir = Annotated[Path | None, typer.Option(help="For jobs and models.", show_default="your user data folder")]
Workers = Annotated[int | None, typer.Option(help="Jobs at once in each lane.", show_default="the cores, up to 8")]


def serve(host: Host = None, port: Port = None, data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run the whole service: Redis, the workers and the API."""
    from texseg_service.settings import Settings

    with _configured(Settings, host=host, port=port, data_dir=data_dir, workers=workers) as settings:
        from texseg_service import launcher

        launcher.serve(settings)


def api(host: Host = None, port: Port = None, data_dir: DataDir = None) -> None:
    """Run the API alone, against the Redis in TEXSEG_REDIS_URL."""
    from texseg_service.settings import Settings

    with _configured(Settings, host=host, port=port, data_dir=data_dir) as settings:
        from texseg_service.api_server import run_api

        run_api(settings)


def worker(data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run workers alone, against the Redis in TEXSEG_REDIS_URL."""
    from texseg_workers.settings import WorkerSettings

    with _configured(WorkerSettings, data_dir=data_dir, workers=workers) as settings:
        from texseg_workers.supervisor import Supervisor

        Supervisor(settings).run()


@contextmanager
def _configured(kind: type[SettingsT], **flags: Any) -> Iterator[SettingsT]:
    from pydantic import ValidationError

    from texseg.schema import explain
    from texseg_workers.logs import configure_logs

    # Set before NumPy loads: thread pools do not survive a fork, and the processes fill the cores.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"))
    try:
        if os.name != "posix":
            raise TexsegError("the service runs on Linux and macOS; on Windows, use WSL or Docker Compose")
        settings = kind(**{name: value for name, value in flags.items() if value is not None})
        configure_logs(settings.log_level)
        yield settings
    except (TexsegError, ValidationError, PermissionError) as error:
        print(f"texseg: {explain(error.errors()) if isinstance(error, ValidationError) else error}", file=sys.stderr)
        raise typer.Exit(2) from error
