"""The ledger's rules, on a real Redis with no worker."""

import asyncio
import subprocess
import tempfile
from pathlib import Path

import pytest
from redis import Redis

from tests.servers import eventually
from texseg_workers.children import unrecorded
from texseg_workers.ledger.back import BackLedger, Hold
from texseg_workers.ledger.front import FrontLedger, entry, job_entry
from texseg_workers.redis_server import redis_command
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import File, ImportTask


@pytest.fixture
def url():
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        with subprocess.Popen(redis_command(Path(folder), socket)) as redis:
            eventually(socket.exists)
            yield f"unix://{socket}"
            redis.kill()


@pytest.fixture
def front(url):
    """Calls a method of the API's ledger."""
    with asyncio.Runner() as loop:
        ledger = FrontLedger(url, most_queued=100)
        yield lambda method, *arguments: loop.run(getattr(ledger, method)(*arguments))
        loop.run(ledger.redis.aclose())


def add_batch(front, owner, size, *, fit=False):
    batch, refs = Ref.new(owner, "batches"), [Ref.new(owner, "jobs") for _ in range(size)]
    task = ImportTask(file=File(path=f"{batch}/input", name="x"))
    jobs = [
        job_entry(
            ref, task, "background", keep=None, index=f"{batch}/jobs", batch=batch, after=refs[0] if fit and n else None
        )
        for n, ref in enumerate(refs)
    ]
    front("create", [entry(batch, "{}", keep=60, index=f"{owner}/batches"), *jobs])
    return batch, refs


def test_owners_take_turns_and_so_do_an_owners_batches(url, front):
    (_, large), (_, small), (_, others) = add_batch(front, "a", 4), add_batch(front, "a", 1), add_batch(front, "b", 2)
    worker = BackLedger(url, "w")

    order = [worker.claim("background", pid).name for pid in range(7)]

    assert order == [large[0], others[0], small[0], others[1], *large[1:]]
    assert worker.claim("background", 7) is None


def test_a_job_whose_lease_ran_out_is_ended_only_by_its_new_holder(url, front):
    batch, (job,) = add_batch(front, "a", 1)
    slow, other = BackLedger(url, "slow"), BackLedger(url, "other")
    slow.claim("background", 1)
    other.beat(ready=True)
    Redis.from_url(url).zadd("texseg:leases", {str(job): 1})

    other.beat(ready=True)
    assert other.claim("background", 1).name == job

    assert slow.release(Hold(1, job), "succeeded") == "running"
    assert other.release(Hold(1, job), "succeeded") == "succeeded"
    counts = front("get", batch)
    assert (counts.queued, counts.running, counts.succeeded) == (0, 0, 1)


def test_a_lease_that_ran_out_while_redis_was_away_is_kept(url, front):
    batch, (job,) = add_batch(front, "a", 1)
    holder, other, redis = BackLedger(url, "holder"), BackLedger(url, "other"), Redis.from_url(url)
    holder.claim("background", 1)
    redis.zadd("texseg:leases", {str(job): 1})
    redis.set("texseg:last-beat", 1)

    other.beat(ready=True)
    other.beat(ready=True)

    assert front("get", batch).running == 1


def test_a_record_that_is_sent_twice_is_made_once(front):
    job = Ref.new("a", "jobs")
    entries = [job_entry(job, ImportTask(file=File(path=f"{job}/input", name="x")), "waiting", keep=60, index=None)]
    front("create", entries)
    front("cancel", job)

    front("create", entries)

    assert front("get", job).status == "cancelled"


def test_a_claim_whose_reply_was_lost_is_made_again(url, front):
    _, (job,) = add_batch(front, "a", 1)
    worker = BackLedger(url, "w")
    assert [worker.claim("background", 1).name for _ in range(2)] == [job, job]


def test_followers_wait_for_their_fit(url, front):
    _, (fit, follower) = add_batch(front, "a", 2, fit=True)
    worker = BackLedger(url, "w")

    assert (worker.claim("background", 1).name, worker.claim("background", 2)) == (fit, None)
    worker.release(Hold(1, fit), "succeeded")
    assert worker.claim("background", 2).name == follower


def test_removing_a_batch_leaves_only_counters(url, front):
    batch, jobs = add_batch(front, "a", 3, fit=True)
    worker = BackLedger(url, "w")
    worker.claim("background", 1)

    assert set(front("remove", batch)) == {batch, *jobs}

    assert worker.release(Hold(1, jobs[0]), "succeeded") is None
    redis = Redis.from_url(url, decode_responses=True)
    assert set(redis.keys()) == {f"texseg:{name}" for name in ("ticks", "stats", "depth", "backlog")}
    assert (redis.hvals("texseg:depth"), redis.hvals("texseg:backlog")) == (["0"], ["0"])


def test_a_folder_without_a_record_is_found_but_a_model_never_is(url, front, tmp_path):
    store, orphan = Store(tmp_path), Ref.new("a", "images")
    for ref in (add_batch(front, "a", 1)[0], orphan, Ref.new("a", "models")):
        store.write(ref, {"file": b"x"})
    assert list(unrecorded(BackLedger(url, "w"), store)) == [orphan]
