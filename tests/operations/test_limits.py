"""What is too slow, too large or too old goes, and the service carries on."""

import shutil

from tests.pictures import GREY, noisy_stripes
from tests.servers import TWO, Server, assert_problem, eventually, start_long_job


def test_a_job_that_runs_too_long_is_stopped_and_what_expires_is_freed():
    with Server(job_seconds=4, keep_seconds=2) as server:
        model = server.job("/models", TWO, images=GREY)["result"]["model_id"]
        image = server.job("/images", image=GREY)["id"]
        slow = [start_long_job(server) for _ in range(2)]
        batch = server.batch([TWO], {"image_ids": image})  # it waits behind those for longer than anything is kept

        assert server.ended(slow[0])["error"]["type"] == "job-timed-out"
        assert server.ended(batch)["counts"]["succeeded"] == 1

        store = server.data_dir / "store/default"
        eventually(lambda: [folder.name for folder in store.glob("*/*")] == [model])
        assert_problem(server.http.get(f"/images/{image}"), 404, "image-not-found")
        assert server.labels({"algorithm": "model", "model": model}, image=GREY).max() == 2


def test_a_job_that_takes_too_much_memory_is_stopped():
    with Server(job_memory_mb=1) as server:
        assert_problem(server.post("/segment", image=noisy_stripes(scale=24)), 422, "out-of-memory", "smaller")


def test_a_full_disk_is_a_clear_error_that_harms_nothing(tmp_path):
    room = 400 * 2**20
    with Server(reserve_mb=(shutil.disk_usage(tmp_path).free - room // 2) // 2**20, data_dir=tmp_path) as server:
        labels = server.job("/segment", TWO, image=GREY)["result"]["links"]["labels"]
        (tmp_path / "filler").write_bytes(bytes(room))

        assert_problem(server.post("/segment", TWO, image=GREY), 507, "disk-full")
        assert server.http.get(labels).status_code == 200
        assert len(list(tmp_path.glob("store/default/jobs/*"))) == 1

        (tmp_path / "filler").unlink()
        assert server.job("/segment", TWO, image=GREY)["status"] == "succeeded"
