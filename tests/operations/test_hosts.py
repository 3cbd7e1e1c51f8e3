"""The parts run alone, with the commands of `docker-compose.yml`, sharing only Redis and a folder."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.pictures import GREY, noisy_stripes
from tests.servers import FIRST_START_SECONDS, TWO, Caller, Command, eventually, free_port
from texseg_workers.redis_server import redis_program

COMPOSE = Path(__file__).parents[2] / "docker-compose.yml"
SERVICES = yaml.safe_load(COMPOSE.read_text())["services"]
KEY, PASSWORD = "k" * 32, "a-password-for-redis"


def test_two_apis_and_workers_that_come_and_go(tmp_path):
    port, log = free_port(), tmp_path / "log"
    shared = {"redis_url": f"redis://:{PASSWORD}@127.0.0.1:{port}", "data_dir": tmp_path, "log": log, "workers": 1}
    with ExitStack() as stack:

        def run(service, *flags, **settings):
            command = Command(*SERVICES[service]["command"][1:], *flags, **shared, **settings).start()
            stack.callback(command.kill)
            return command

        def api():
            own = free_port()
            run("api", "--host", "127.0.0.1", port=own, api_keys=f"lab:{KEY}")
            return Caller(f"http://127.0.0.1:{own}", KEY)

        options = [
            *SERVICES["redis"]["command"][1:],
            "--bind",
            "127.0.0.1",
            "--port",
            str(port),
            "--requirepass",
            PASSWORD,
        ]
        redis = stack.enter_context(
            subprocess.Popen([redis_program(), *options], cwd=tmp_path, stdout=subprocess.DEVNULL)
        )
        stack.callback(redis.kill)
        first, second, doomed, _ = api(), api(), run("worker"), run("worker")
        eventually(
            lambda: first.is_ready() and "texseg_workers 2" in second.http.get("/metrics").text, FIRST_START_SECONDS
        )

        assert second.ended(first.submit(TWO, image=GREY))["status"] == "succeeded"
        batch = first.batch([TWO | {"seed": seed} for seed in range(150)], images=noisy_stripes(scale=3))
        eventually(lambda: second.get(batch)["counts"]["running"] == 2)
        doomed.kill()
        run("worker")

        assert second.ended(batch)["counts"]["succeeded"] == 150
        eventually(lambda: "texseg_workers 2" in second.http.get("/metrics").text)
    assert PASSWORD not in log.read_text()


@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose, which conda-forge has")
def test_compose_requires_a_key_and_publishes_only_the_api_on_loopback():
    def config(keys):
        command = ["docker-compose", "-f", COMPOSE, "config", "--format", "json"]
        return subprocess.run(command, env=os.environ | {"TEXSEG_API_KEYS": keys}, capture_output=True, text=True)

    assert "TEXSEG_API_KEYS" in config("").stderr
    services = json.loads(config(f"lab:{KEY}").stdout)["services"]
    published = {name: [port["host_ip"] for port in service.get("ports", [])] for name, service in services.items()}
    assert published == {"api": ["127.0.0.1"], "worker": [], "redis": []}
