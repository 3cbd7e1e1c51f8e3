import json
import uuid
from contextlib import suppress

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.pictures import GREY, noisy_stripes, png
from tests.servers import TWO, assert_problem, eventually, start_long_job
from texseg_service.waiting import Preference


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("", 60),
        ("wait=0", 0),
        ("respond-async", 0),
        ("respond-async, wait=5", 5),
        ('x, WAIT="7", wait=9', 7),
        ("wait=9999", 600),
    ],
)
def test_prefer_says_how_long_to_wait(header, seconds):
    assert Preference.parse(header).seconds(60) == seconds


def test_a_running_job_reports_progress_and_can_be_cancelled(server):
    path = start_long_job(server)
    assert 0 < eventually(lambda: server.get(path)["progress"]) < 1
    assert_problem(server.http.get(f"{path}/texture.png"), 409, "no-result", "running")

    for _ in range(2):
        assert server.http.post(f"{path}/cancel").json()["status"] == "cancelled"

    job_id = path.rpartition("/")[2]
    eventually(lambda: any(job_id in line and "stopping a job" in line for line in server.log.read_text().splitlines()))


def test_an_asynchronous_job_is_a_202_to_poll(server):
    reply = server.post("/segment", TWO, headers={"Prefer": "respond-async"}, image=noisy_stripes(scale=12))
    assert (reply.status_code, reply.headers["Preference-Applied"]) == (202, "respond-async")
    assert server.ended(reply.headers["Location"])["result"]["width"] == 1920


def test_a_waiting_request_overtakes_background_work(server):
    busy = [start_long_job(server) for _ in range(2)]
    assert server.job("/segment", TWO, image=GREY)["status"] == "succeeded"
    assert [server.get(path)["status"] for path in busy] == ["running"] * 2
    for path in busy:
        server.http.delete(path)


def test_hanging_up_cancels_a_job_that_has_not_started(server):
    slow = {
        "image": png(noisy_stripes()),
        "spec": (None, json.dumps({"method": "efros_leung", "width": 400, "height": 400})),
    }
    busy = [server.http.post("/synthesize", files=slow, headers={"Prefer": "wait=1"}).headers["Location"] for _ in "ab"]
    eventually(lambda: all(server.get(path)["status"] == "running" for path in busy))

    with suppress(httpx.ReadTimeout):
        server.http.post("/segment", files={"image": ("abandoned.png", png(GREY))}, timeout=httpx.Timeout(9, read=1))

    newest = eventually(lambda: (job := server.get("/jobs?limit=1")["items"][0])["status"] == "cancelled" and job)
    assert newest["image_name"] == "abandoned.png"
    for path in busy:
        server.http.delete(path)


def test_deleting_a_job_removes_its_files(server):
    job = server.job("/segment", TWO, image=GREY)
    folder = server.data_dir / "store/default/jobs" / job["id"]
    assert folder.exists()

    assert server.http.delete(f"/jobs/{job['id']}").status_code == 204

    assert not folder.exists()
    assert_problem(server.http.get(f"/jobs/{job['id']}"), 404, "job-not-found")


@pytest.mark.parametrize(
    "path", ["/jobs/" + "0" * 32, "/jobs/x", "/images/%2e%2e", "/models/x", "/batches/x/events", "/x"]
)
def test_what_does_not_exist_is_404(server, path):
    assert_problem(server.http.get(path), 404)


def test_jobs_are_listed_newest_first_in_pages(server):
    made = [server.job("/segment", TWO, image=GREY)["id"] for _ in range(3)]
    first = server.get("/jobs?limit=2")
    assert [job["id"] for job in first["items"] + server.get(first["next"])["items"][:1]] == made[::-1]


@pytest.mark.parametrize(("route", "part"), [("/segment", "image"), ("/images", "image"), ("/batches", "images")])
def test_a_retry_gets_what_the_first_request_made(server, route, part):
    key = str(uuid.uuid4())
    first = server.job(route, headers={"Idempotency-Key": f'"{key}"'}, **{part: GREY})
    assert server.job(route, headers={"Idempotency-Key": key}, **{part: GREY})["id"] == first["id"]
    other = server.post(route, headers={"Idempotency-Key": key}, **{part: 255 - GREY})
    assert_problem(other, 422, "idempotency-key-reused")


def test_metrics_count_each_job(server):
    def read():
        samples = [
            each
            for family in text_string_to_metric_families(server.http.get("/metrics").text)
            for each in family.samples
        ]
        return {(each.name, *sorted(each.labels.values())): each.value for each in samples}

    before = read()
    server.job("/segment", {"algorithm": "slic"}, image=GREY)
    after = read()

    for key in [("texseg_jobs_ended_total", "slic", "succeeded"), ("texseg_job_run_seconds_bucket", "+Inf", "slic")]:
        assert after[key] == before.get(key, 0) + 1
    assert (after["texseg_workers",], after["texseg_queue_depth", "waiting"]) == (1, 0)


def test_the_log_is_json_with_the_jobs_id(server):
    job = server.job("/segment", TWO, image=GREY)
    line = eventually(lambda: next((line for line in server.log.read_text().splitlines() if job["id"] in line), None))
    assert json.loads(line).items() >= {"job": job["id"], "owner": "default", "status": "succeeded"}.items()
