import json
import re

import pytest
from pydantic import ValidationError

from tests.pictures import GREY
from tests.servers import TWO, Caller, Server, assert_problem
from texseg_service.app import create_api
from texseg_service.guard import PUBLIC_PATHS
from texseg_service.settings import Settings

KEY, SPARE_KEY, OTHERS_KEY, FRONT_END = "a" * 32, "b" * 32, "c" * 32, "https://app.example"
OPERATIONS = [
    (method, path)
    for path, methods in create_api().openapi()["paths"].items()
    for method in methods
    if path not in PUBLIC_PATHS
]


@pytest.fixture(scope="module")
def owner():
    keys = f"first:{KEY}, first:{SPARE_KEY}, second:{OTHERS_KEY}"
    with Server(KEY, api_keys=keys, cors_origins=FRONT_END, max_queued=3) as server:
        yield server


@pytest.fixture(scope="module")
def other(owner):
    return Caller(owner.url, OTHERS_KEY)


@pytest.fixture(scope="module")
def belongings(owner):
    return {
        "job_id": owner.job("/segment", TWO, image=GREY)["id"],
        "image_id": owner.job("/images", image=GREY)["id"],
        "model_id": owner.job("/models", TWO, images=GREY)["result"]["model_id"],
        "batch_id": owner.ended(owner.batch([TWO], images=GREY))["id"],
        "file": "labels.png",
    }


@pytest.mark.parametrize(("method", "path"), OPERATIONS)
def test_every_route_needs_a_key_and_hides_what_is_anothers(owner, other, belongings, method, path):
    url, body = path.format(**belongings), {"pixel_size": {"x": 1, "y": 1}} if method == "patch" else None
    for key in (None, "d" * 32):
        assert_problem(Caller(owner.url, key).http.request(method, url), 401, "unauthorized")

    reply = other.http.request(method, url, json=body)

    if "{" in path:
        assert_problem(reply, 404)
        assert Caller(owner.url, SPARE_KEY).http.get(re.match(r"/\w+/\w+", url)[0]).status_code == 200
    else:
        assert not any(identifier in reply.text for name, identifier in belongings.items() if name.endswith("_id"))


def test_anothers_ids_are_no_use_in_a_request(other, belongings):
    image, model = belongings["image_id"], belongings["model_id"]
    replies = [
        other.post("/segment", TWO, form={"image_id": image}),
        other.post("/segment", {"algorithm": "model", "model": model}, image=GREY),
        other.http.post("/jobs", json={"image_id": image}),
        other.post("/models", TWO, form={"image_ids": image}),
        other.post("/models", {"algorithm": "library"}, form={"extend": model}, samples=GREY),
        other.post("/batches", form={"image_ids": image}),
        other.post("/batches", form={"specs": json.dumps([{"algorithm": "model", "model": model}])}, images=GREY),
        other.post("/classify", form={"model": model}, image=GREY),
        other.post("/classify", form={"model": model, "job_id": belongings["job_id"]}),
        other.post("/synthesize", form={"image_id": image}),
    ]
    for reply in replies:
        assert_problem(reply, 404)


def test_an_idempotency_key_is_its_owners_own(owner, other):
    first, second = (caller.job("/images", headers={"Idempotency-Key": "k"}, image=GREY) for caller in (owner, other))
    assert first["id"] != second["id"]


@pytest.mark.parametrize("path", PUBLIC_PATHS)
def test_public_pages_need_no_key(owner, path):
    assert Caller(owner.url).http.get(path).status_code == 200


def test_a_full_queue_is_429(owner):
    reply = owner.post("/batches", images=[GREY] * 4)
    assert_problem(reply, 429, "queue-full")
    assert "Retry-After" in reply.headers


def test_a_front_end_may_send_and_read_what_it_needs(owner):
    origin, stranger = {"Origin": FRONT_END}, Caller(owner.url)
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": "authorization,prefer,idempotency-key",
    }
    assert stranger.http.options("/segment", headers=origin | asking).status_code == 200
    foreign = stranger.http.options("/segment", headers={"Origin": "https://other.example"} | asking)
    assert_problem(foreign, 403, "foreign-origin", "TEXSEG_CORS_ORIGINS")

    damaged = owner.job("/segment", TWO, image=GREY)["id"]
    (owner.data_dir / "store/first/jobs" / damaged / "result.json").write_text("{")
    replies = {401: stranger.http.get("/jobs", headers=origin), 500: owner.http.get(f"/jobs/{damaged}", headers=origin)}
    for status, reply in replies.items():
        assert_problem(reply, status)
        assert reply.headers["Access-Control-Allow-Origin"] == FRONT_END
        assert "Retry-After" in reply.headers["Access-Control-Expose-Headers"]
    assert KEY not in owner.log.read_text()


def test_other_sites_cannot_reach_a_server_without_keys(server):
    assert_problem(
        server.post("/segment", headers={"Origin": "https://other.example"}, image=GREY), 403, "foreign-origin"
    )
    assert_problem(server.http.get("/jobs", headers={"Host": "other.example"}), 403, "foreign-host")
    assert server.http.get("/jobs", headers={"Origin": server.url}).status_code == 200


@pytest.mark.parametrize(
    "settings",
    [
        {"host": "0.0.0.0"},
        {"api_keys": "me:short"},
        {"api_keys": f"../me:{KEY}"},
        {"api_keys": f"a:{KEY},b:{KEY}"},
        {"cors_origins": "*"},
    ],
)
def test_unsafe_settings_are_refused_without_showing_a_key(settings):
    with pytest.raises(ValidationError) as refusal:
        Settings(**settings)
    assert KEY not in str(refusal.value)
