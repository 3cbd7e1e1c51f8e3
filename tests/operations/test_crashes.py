"""No accepted job is lost and none ends twice, whichever process dies."""

import io
import signal
import zipfile
from contextlib import suppress

import numpy as np
import psutil
import pytest

import texseg
from tests.pictures import GREY, noisy_stripes, pixels
from tests.servers import TWO, Server, assert_problem, eventually, is_alive, start_long_job

IMAGES = [(f"{n}.png", noisy_stripes(n, scale=2)) for n in range(4)]
SEEDS = 40


@pytest.fixture(scope="module")
def server():
    with Server(drain_seconds=3) as own:
        yield own


def child(server, word):
    """One of the launcher's three children."""
    return next(
        each for each in server.process.children() if any(word in part for part in (each.name(), each.cmdline()[-1]))
    )


def pools(server):
    return [each for each in child(server, "worker").children() if each.children()]


def pool_processes(server):
    return [each for pool in pools(server) for each in pool.children()]


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def kill_everything(server):
    server.kill()
    server.start()


BLOWS = {
    "pool processes": lambda server: kill(pool_processes(server)),
    "pools": lambda server: kill(pools(server)),
    "supervisor": lambda server: kill([child(server, "worker")]),
    "api": lambda server: kill([child(server, "api")]),
    "redis": lambda server: kill([child(server, "-server")]),
    "everything": kill_everything,
}


@pytest.mark.parametrize("blow", BLOWS)
def test_a_batch_survives_the_death_of(server, blow):
    batch = server.batch([TWO | {"seed": seed} for seed in range(SEEDS)], images=IMAGES)
    eventually(lambda: server.get(batch)["counts"]["succeeded"] > 3)
    assert server.get(batch)["counts"]["queued"] > 0

    BLOWS[blow](server)

    state = eventually(lambda: (reply := server.http.get(batch).json())["status"] == "succeeded" and reply, 180)
    assert state["counts"] == {"queued": 0, "running": 0, "succeeded": SEEDS * len(IMAGES), "failed": 0, "cancelled": 0}
    files = zipfile.ZipFile(io.BytesIO(server.http.get(f"{batch}/results.zip").content))
    assert len(files.namelist()) == SEEDS * len(IMAGES)
    for seed in range(SEEDS):
        expected = texseg.segment(IMAGES[0][1], TWO | {"seed": seed}).labels
        np.testing.assert_array_equal(pixels(files.read(f"gabor seed={seed}/0.labels.png")), expected)
    assert server.job("/segment", TWO, image=GREY)["status"] == "succeeded"


def test_while_redis_is_away_the_api_says_so(server):
    server.process.suspend()  # so that it does not start another Redis yet
    try:
        kill([child(server, "-server")])
        for reply in (server.http.get("/ready"), server.post("/segment", TWO, image=GREY)):
            assert_problem(reply, 503, "unavailable")
            assert "Retry-After" in reply.headers
        assert server.http.get("/health").status_code == 200
    finally:
        server.process.resume()
    eventually(server.is_ready)
    assert server.job("/segment", TWO, image=GREY)["status"] == "succeeded"


def test_a_job_that_kills_its_worker_three_times_fails(server):
    path, waits = start_long_job(server), set()
    for _ in range(3):
        # Each attempt has waited longer than the last.
        waits.add(eventually(lambda: (wait := server.get(path)["timings_ms"]["queue"]) not in waits and wait))
        kill(pool_processes(server))
    assert server.ended(path)["error"]["type"] == "worker-crashed"
    assert server.job("/segment", TWO, image=GREY)["status"] == "succeeded"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_signal_to_the_launcher_stops_everything_and_loses_nothing(server, number):
    path, family = start_long_job(server), server.family()

    server.process.send_signal(number)

    assert server.process.wait(30) == (-number if number == signal.SIGKILL else 0)
    eventually(lambda: not any(map(is_alive, family)))
    server.start()
    assert server.get(path)["status"] in ("queued", "running")
    server.http.delete(path)


def test_two_servers_never_share_a_data_folder(server):
    with pytest.raises(AssertionError, match="another texseg is using"):
        Server(data_dir=server.data_dir).start()
