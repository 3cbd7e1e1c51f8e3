"""Real texseg processes on loopback, and requests to them. The benchmarks use these too."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil

from tests.pictures import pixels, png

FIRST_START_SECONDS = 600  # it compiles every kernel
TWO = {"algorithm": "gabor", "classes": 2}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while True:
        with suppress(httpx.TransportError):
            if value := condition():
                return value
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.03)


def part(source):
    """A multipart file from a path, bytes, an array, or a (name, one of those) pair."""
    if isinstance(source, tuple):
        return source[0], part(source[1])[1]
    if isinstance(source, Path):
        return source.name, source.read_bytes()
    return "upload.png", source if isinstance(source, bytes) else png(source)


class Command:
    """One `texseg` command in the background. Keyword arguments are settings."""

    def __init__(self, *arguments, log, **settings):
        self.command, self.log = [sys.executable, "-m", "texseg_service", *arguments], log
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("TEXSEG_")}
        self.environment |= {f"TEXSEG_{name.upper()}": str(value) for name, value in settings.items()}

    def start(self):
        with self.log.open("a") as log:
            self.process = psutil.Popen(self.command, env=self.environment, stdout=log, stderr=subprocess.STDOUT)
        return self

    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.process, *self.process.children(recursive=True)]
        return []

    def kill(self):
        """End every process at once, as a crash would."""
        family = self.family()
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        eventually(lambda: not any(map(is_alive, family)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Caller:
    def __init__(self, url, key=None):
        self.url = url
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=620, trust_env=False, verify=False)

    def post(self, route, spec=None, *, form=None, headers=None, **files):
        each = [
            (name, item) for name, value in files.items() for item in (value if isinstance(value, list) else [value])
        ]
        fields = (form or {}) | ({} if spec is None else {"spec": json.dumps(spec)})
        parts = [(name, part(item)) for name, item in each] + [(name, (None, text)) for name, text in fields.items()]
        return self.http.post(route, files=parts, headers={"Prefer": "wait=600"} | (headers or {}))

    def job(self, route, spec=None, **parts):
        reply = self.post(route, spec, **parts)
        assert reply.is_success, reply.text
        return reply.json()

    def labels(self, spec, route="/segment", **parts):
        reply = self.post(route, spec, headers={"Accept": "image/png"}, **parts)
        assert reply.status_code == 200, reply.text
        return pixels(reply.content)

    def submit(self, spec, **parts):
        """A job's path, without waiting for it."""
        reply = self.post("/segment", spec, headers={"Prefer": "respond-async"}, **parts)
        assert reply.is_success, reply.text
        return reply.headers["Location"]

    def batch(self, specs, form=None, **parts):
        """A batch's path."""
        return "/batches/" + self.job("/batches", form={"specs": json.dumps(specs)} | (form or {}), **parts)["id"]

    def get(self, path):
        return self.http.get(path).raise_for_status().json()

    def ended(self, path):
        """A job or a batch, once it has ended."""
        state = self.http.get(path, headers={"Prefer": "wait=180"}).raise_for_status().json()
        assert state["status"] not in ("queued", "running"), state
        return state

    def is_ready(self):
        return self.http.get("/ready").is_success


class Server(Caller, Command):
    """`texseg serve` on a free port, with a data folder of its own."""

    def __init__(self, key=None, **settings):
        self.folder = tempfile.TemporaryDirectory(prefix="texseg-")
        settings = {"port": free_port(), "data_dir": Path(self.folder.name, "data"), "workers": 2} | settings
        self.data_dir = settings["data_dir"]
        Caller.__init__(self, f"http://127.0.0.1:{settings['port']}", key)
        Command.__init__(self, "serve", log=Path(self.folder.name, "log"), **settings)

    def start(self):
        super().start()
        eventually(lambda: self.process.poll() is not None or self.is_ready(), FIRST_START_SECONDS)
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self):
        self.kill()
        self.http.close()
        self.folder.cleanup()

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()


def assert_problem(reply, status, kind=None, *words):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text
    problem = reply.json()
    assert problem["status"] == status
    assert kind in (None, problem["type"]), problem
    assert all(word in problem["detail"] for word in words), problem


def start_long_job(caller):
    """The path of a job that would compute for many seconds, once a worker has it."""
    spec = {"method": "efros_leung", "width": 480, "height": 480}
    noise = np.random.default_rng(0).integers(0, 256, (128, 160), np.uint8)  # in which no search can be cut short
    reply = caller.post("/synthesize", spec, headers={"Prefer": "respond-async"}, image=noise)
    path = reply.raise_for_status().headers["Location"]
    eventually(lambda: caller.get(path)["status"] == "running")
    return path
