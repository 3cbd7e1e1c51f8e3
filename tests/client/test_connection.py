"""Retries and errors, against a scripted service."""

import pickle
import subprocess
import sys

import httpx
import pytest

from texseg.errors import InvalidSpecError
from texseg_service.client import Client, ServiceError, UnreachableError, connection

JOB = {"id": "a" * 32, "created_at": "2026-01-01T00:00:00Z", "spec": {}}


def job(status, **more):
    return httpx.Response(202 if status in ("queued", "running") else 200, json=JOB | {"status": status} | more)


def problem(status, code, **headers):
    return httpx.Response(
        status, json={"type": code, "title": code, "status": status, "detail": "why"}, headers=headers
    )


class Script:
    """Gives each of its replies in turn, and the last for ever. It is also the clock."""

    def __init__(self, *replies):
        self.replies, self.requests, self.now = list(replies), [], 1.0

    def __call__(self, request):
        self.requests.append(request)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        if isinstance(reply, BaseException):
            raise reply
        return reply

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def scripted(monkeypatch):
    def connect(*replies, **options):
        script = Script(*replies)
        monkeypatch.setattr(connection, "time", script)
        return Client("service.test", transport=httpx.MockTransport(script), **options), script

    return connect


def test_every_attempt_has_one_key_and_the_whole_body(scripted):
    busy = problem(429, "queue-full", **{"Retry-After": "5"})
    client, script = scripted(httpx.ReadError("lost"), busy, problem(503, "unavailable"), job("succeeded"))
    client.segment(b"pixels")
    client.segment(b"pixels")
    *attempts, next_job = (request.headers["idempotency-key"] for request in script.requests)
    assert attempts == [attempts[0]] * 4
    assert next_job != attempts[0]
    assert all(b"pixels" in request.content for request in script.requests)
    assert script.now > 1 + 5


def test_a_batchs_zip_is_sent_whole_again(scripted):
    client, script = scripted(problem(503, "unavailable"), problem(422, "invalid-request"))
    with pytest.raises(ServiceError):
        client.start_batch([b"pixels"])
    assert [request.content.count(b"pixels") for request in script.requests] == [1, 1]


def test_it_waits_past_a_202_and_a_restart(scripted):
    client, _ = scripted(job("queued"), job("running", progress=0.5), httpx.ConnectError("down"), job("succeeded"))
    shares = []
    assert client.segment(b"", progress=shares.append).status == "succeeded"
    assert shares[0] == 0.5


@pytest.mark.parametrize(
    ("ending", "code", "status"),
    [
        (job("failed", error={"type": "invalid-image", "detail": "why"}), "invalid-image", 422),
        (job("failed", error={"type": "worker-crashed", "detail": "why"}), "worker-crashed", 500),
        (job("cancelled"), "no-result", 422),
    ],
)
def test_a_job_that_does_not_succeed_raises(scripted, ending, code, status):
    client, _ = scripted(job("queued"), ending)
    with pytest.raises(ServiceError) as raised:
        client.segment(b"")
    assert (raised.value.code, raised.value.problem.status) == (code, status)


def test_a_refusal_is_final_and_carries_its_problem(scripted):
    client, script = scripted(problem(422, "invalid-image"))
    with pytest.raises(ServiceError, match=r"^why$") as raised:
        client.segment(b"")
    assert len(script.requests) == 1
    assert pickle.loads(pickle.dumps(raised.value)).problem == raised.value.problem


def test_patience_ends_and_sooner_for_an_address_that_never_answered(scripted):
    client, script = scripted(problem(503, "unavailable"), patience=30)
    with pytest.raises(ServiceError):
        client.models()
    assert 25 < script.now <= 31
    client, script = scripted(httpx.ConnectError("refused"), patience=30)
    with pytest.raises(UnreachableError, match=r"service\.test"):
        client.models()
    assert script.now <= 3


@pytest.mark.parametrize(("status", "error"), [(200, UnreachableError), (404, ServiceError)])
def test_another_programs_page_is_told_apart(scripted, status, error):
    client, _ = scripted(httpx.Response(status, html="<h1>Hello</h1>"))
    with pytest.raises(error, match="texseg does"):
        client.models()


def test_an_interruption_cancels_the_job(scripted):
    client, script = scripted(job("queued"), KeyboardInterrupt(), job("cancelled"))
    with pytest.raises(KeyboardInterrupt):
        client.segment(b"")
    assert script.requests[-1].url.path == f"/jobs/{JOB['id']}/cancel"


def test_a_delete_whose_reply_was_lost_has_still_worked(scripted):
    client, _ = scripted(job("succeeded"), httpx.ReadError("lost"), problem(404, "job-not-found"))
    done = client.segment(b"")
    client.delete(done)
    with pytest.raises(ServiceError):
        client.delete(done)


def test_a_download_that_is_cut_short_leaves_the_old_file(scripted, tmp_path):
    def chunks():
        yield b"half"
        raise httpx.ReadError("lost")

    client, _ = scripted(job("succeeded"), httpx.Response(200, content=chunks()))
    (tmp_path / "labels.png").write_bytes(b"old")
    with pytest.raises(UnreachableError):
        client.download(client.segment(b""), "labels.png", tmp_path / "labels.png")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(("key", "sent"), [(None, "Bearer from-environment"), ("given", "Bearer given")])
def test_the_key(scripted, monkeypatch, key, sent):
    monkeypatch.setenv("TEXSEG_API_KEY", "from-environment")
    client, script = scripted(job("succeeded"), key=key)
    client.segment(b"")
    assert script.requests[0].headers["authorization"] == sent


def test_a_wrong_spec_is_not_sent(scripted):
    client, script = scripted(job("succeeded"))
    with pytest.raises(InvalidSpecError, match="classes"):
        client.segment(b"", {"algorithm": "gabor", "clases": 2})
    assert not script.requests


def test_importing_it_loads_nothing_heavy():
    code = "import sys, texseg_service.client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "httpx" in loaded
    assert not {"numba", "scipy", "cv2", "fastapi", "redis", "celery"} & set(loaded)
