"""`texseg api`: the application on uvicorn."""

import resource
import socket
import time
from contextlib import suppress

import uvicorn

from texseg_service.app import create_app
from texseg_service.desk import Backend
from texseg_service.settings import Settings
from texseg_service.waiting import Waiters
from texseg_workers.ledger.front import FrontLedger
from texseg_workers.tickets import celery_app

_LAST_WAIT_SECONDS = 5
_OPEN_FILES = 65_536


class _Server(uvicorn.Server):
    def __init__(self, backend: Backend) -> None:
        config = uvicorn.Config(
            create_app(backend),
            host=backend.settings.host,
            port=backend.settings.port,
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=65,
            timeout_graceful_shutdown=2 * _LAST_WAIT_SECONDS,
        )
        super().__init__(config)
        self._waiters = backend.waiters

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Callers whose jobs do not end in a moment get a 202, and can collect them after the restart."""
        self._waiters.closing_time = time.monotonic() + _LAST_WAIT_SECONDS
        await super().shutdown(sockets)


def run_api(settings: Settings) -> None:
    _allow_open_files()
    ledger = FrontLedger(settings.redis, settings.max_queued)
    _Server(Backend(settings, ledger, settings.store, Waiters(ledger), celery_app(settings.redis))).run()


def _allow_open_files() -> None:
    """Each large file of a batch holds a descriptor, and the usual limit is 1,024 or less."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
