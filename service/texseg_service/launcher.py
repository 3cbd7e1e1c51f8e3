"""`texseg serve`: run Redis, a worker and the API as child processes, restart any that dies, and stop them together."""

import fcntl
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from billiard.util import set_pdeathsig

from texseg.errors import TexsegError
from texseg_service.settings import Settings
from texseg_workers.redis_server import redis_command

log = logging.getLogger(__name__)

_USABLE_SOCKET_PATH = r"[A-Za-z0-9_./-]{1,100}"  # short enough for the kernel, and plain enough for a URL
_RESTART_SECONDS = 1


@dataclass
class _Child:
    name: str
    command: list[str]
    environment: dict[str, str]
    lock: int | None = None
    """Held by this child too, so that the data folder stays locked for as long as it lives."""

    def start(self) -> None:
        self.started = time.monotonic()
        self.process = subprocess.Popen(
            self.command,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            pass_fds=() if self.lock is None else (self.lock,),
            process_group=0,  # Ctrl-C reaches the launcher alone, which stops its children in order
            preexec_fn=(lambda: set_pdeathsig(signal.SIGTERM)) if sys.platform == "linux" else None,
        )

    def keep_alive(self, *, has_served: bool) -> None:
        """A child that fails before the service was ever ready would only fail again."""
        if (code := self.process.poll()) is None:
            return
        if code > 0 and not has_served:
            raise TexsegError(f"{self.name} cannot start; see the lines above, or redis/redis.log in the data folder")
        if time.monotonic() - self.started > _RESTART_SECONDS:
            log.error("%s ended with code %s; starting it again", self.name, code)
            self.start()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()


def serve(settings: Settings) -> None:
    _require_free_port(settings)
    with ExitStack() as stack:
        children: list[_Child] = []
        if settings.redis_url is None:
            redis, redis_url = stack.enter_context(_own_redis(settings.store.root.parent))
            children.append(redis)
        else:
            redis_url = settings.redis
        flags = settings.model_dump(mode="json", include={"host", "port", "data_dir", "workers"})
        given = {f"TEXSEG_{name.upper()}": str(value) for name, value in (flags | {"redis_url": redis_url}).items()}
        for part in ("worker", "api"):
            children.append(_Child(f"the {part}", [sys.executable, "-m", "texseg_service", part], os.environ | given))

        signals: list[int] = []
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # as under nohup
                signal.signal(number, lambda number, _: _on_signal(number, signals, children[-2]))
        for child in children:
            child.start()
            stack.callback(child.stop)
        _watch(children, signals, _address(settings))


def _on_signal(number: int, signals: list[int], worker: _Child) -> None:
    """The first lets running jobs end; a second Ctrl-C tells the worker not to wait for them."""
    signals.append(number)
    if signals.count(signal.SIGINT) > 1:
        worker.process.terminate()


def _watch(children: list[_Child], signals: list[int], address: str) -> None:
    print("texseg is starting. The first start compiles its algorithms, which can take a minute.", file=sys.stderr)
    announced = False
    with httpx.Client(trust_env=False, verify=False, timeout=1) as http:  # no TLS here, so skip loading certificates
        while not signals:
            for child in children:
                child.keep_alive(has_served=announced)
            with suppress(httpx.TransportError):
                if not announced and (announced := http.get(f"{address}/ready").is_success):
                    print(f"texseg is ready at {address} (API reference: {address}/docs)", file=sys.stderr)
            time.sleep(0.2)


@contextmanager
def _own_redis(data_dir: Path) -> Iterator[tuple[_Child, str]]:
    folder = data_dir / "redis"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock, ExitStack() as stack:
        _acquire(lock.fileno(), data_dir)
        path = folder / "socket"
        if not re.fullmatch(_USABLE_SOCKET_PATH, str(path)):
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="texseg-")), "socket")
        yield _Child("Redis", redis_command(folder, path), dict(os.environ), lock.fileno()), f"unix://{path}"


def _acquire(lock: int, data_dir: Path) -> None:
    for _ in range(20):  # a server that was just killed may still be letting go
        with suppress(BlockingIOError):
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.1)
    raise TexsegError(f"another texseg is using {data_dir}; stop it, or give this one another --data-dir")


def _require_free_port(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise TexsegError(f"cannot listen on {_address(settings)} ({error.strerror}); choose another --port") from error


def _address(settings: Settings) -> str:
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    return f"http://{f'[{host}]' if ':' in host else host}:{settings.port}"
