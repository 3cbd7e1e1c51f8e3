"""Store what a real service keeps of one job of each kind, with what it told the caller.

    python -m tests.contract.make_stored_jobs

Every later release must open these jobs, so this never replaces them.
"""

import json
import shutil

from redis import Redis

from tests.contract.make_stored_models import STORED
from tests.pictures import HALVES, ROWS, noisy_stripes
from tests.servers import TWO, Server
from texseg_workers.ledger import PREFIX
from texseg_workers.tasks import BaseTask

_MIDDLE = slice(40, 72), slice(56, 104)


def run_one_of_each(server):
    image, spec = noisy_stripes()[_MIDDLE], TWO | {"pixel_size": {"x": 0.5, "y": 0.25, "unit": "um"}}
    maps = {"truth": HALVES[_MIDDLE], "mask": (ROWS[_MIDDLE] > 42).astype("u1")}
    samples = [("upright.png", image[:, :24]), ("flat.png", image[:, 24:])]
    library = server.job("/models", {"algorithm": "library", "descriptor": "wavelets"}, samples=samples)
    batch = server.batch([TWO], images=[("good.png", image), ("broken.png", b"")])
    server.ended(batch)
    return [
        server.job("/segment", spec, image=image, **maps),
        library,
        server.job("/classify", form={"model": library["result"]["model_id"]}, image=image[:, :24]),
        server.job("/synthesize", {"width": 32, "height": 32}, image=image),
        *server.get(f"{batch}/jobs")["items"],
    ]


def main():
    folder = STORED / f"v{BaseTask.model_fields['format_version'].default}" / "jobs"
    folder.mkdir()
    with Server() as server:
        redis = Redis(unix_socket_path=str(server.data_dir / "redis/socket"), decode_responses=True)
        jobs = [
            {"record": redis.hgetall(f"{PREFIX}default/jobs/{reply['id']}"), "reply": reply}
            for reply in run_one_of_each(server)
        ]
        shutil.copytree(server.data_dir / "store", folder / "store")
    (folder / "jobs.json").write_text(json.dumps(jobs, indent=1) + "\n")


if __name__ == "__main__":
    main()
