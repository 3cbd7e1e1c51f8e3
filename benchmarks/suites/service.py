"""The service under load: latency, throughput, a large batch and memory."""

import io
import time
import zipfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.harness import Row, seconds
from tests.pictures import noisy_stripes, png
from tests.servers import Caller, Server

CALLERS, LOAD_SECONDS, BATCHES, BATCH_IMAGES = 64, 60, 4, 10_000
CHEAP = {"algorithm": "fuzzy", "variant": "fcm", "classes": 2}


def run(bench):
    image, server = png(noisy_stripes()[32:96, 48:112]), bench.server
    later = Server()
    yield Row("Start to ready, once compiled", "", f"{seconds(later.start):.1f} s")
    later.stop()
    alone = [seconds(server.labels, CHEAP, image=image) for _ in range(300)]
    yield Row("Round trip of a trivial job: median, p99", "64×64", _median_and_p99(alone))
    yield from _under_load(server, image)
    yield from _large_batches(server, image)


def _under_load(server, image):
    deadline = time.monotonic() + LOAD_SECONDS

    def call(_):
        caller, replies = Caller(server.url), []
        while time.monotonic() < deadline:
            reply = caller.post("/segment", CHEAP, headers={"Accept": "image/png"}, image=image)
            replies.append((reply.status_code, reply.elapsed.total_seconds()))
        return replies

    with ThreadPoolExecutor(CALLERS) as pool:
        statuses, times = zip(*(reply for replies in pool.map(call, range(CALLERS)) for reply in replies), strict=True)
    load = f"{CALLERS} callers for {LOAD_SECONDS} s"
    yield Row("Requests a second", load, f"{len(times) / LOAD_SECONDS:.0f}")
    yield Row("Latency: median, p99", load, _median_and_p99(times))
    yield Row("Replies by status", load, ", ".join(f"{n:,} × {status}" for status, n in Counter(statuses).items()))


def _large_batches(server, image):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(BATCH_IMAGES):
            archive.writestr(f"{number}.png", image)
    memory, start = [_megabytes(server)], time.perf_counter()
    for _ in range(BATCHES):
        assert server.ended(server.batch([CHEAP], archive=file.getvalue()))["counts"]["succeeded"] == BATCH_IMAGES
        memory.append(_megabytes(server))
    jobs = f"{BATCHES} batches of {BATCH_IMAGES:,}"
    yield Row("Batch jobs a second", jobs, f"{BATCHES * BATCH_IMAGES / (time.perf_counter() - start):.0f}")
    for part in memory[0]:
        yield Row(
            f"Memory of {part}: before, after each", jobs, ", ".join(f"{each[part]:.0f}" for each in memory) + " MiB"
        )


def _megabytes(server):
    """Each process's own memory, without what it shares with its parent."""
    totals = Counter()
    for process in server.family()[1:]:
        part = {"api": "the API", "worker": "the workers"}.get(process.cmdline()[-1], "Redis")
        totals[part] += process.memory_full_info().uss / 2**20
    return totals


def _median_and_p99(times):
    return "{:.1f} ms, {:.1f} ms".format(*1000 * np.percentile(times, [50, 99]))
