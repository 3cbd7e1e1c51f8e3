"""Jobs that any release stored still open, whole."""

import json
import shutil

import pytest

from tests.contract.make_stored_models import STORED
from tests.pictures import pixels
from texseg_workers.models import list_models
from texseg_workers.performing import perform
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.store import Store
from texseg_workers.tasks import ExportTask


@pytest.fixture(params=["v1"])
def stored(request, tmp_path):
    """A copy of the store, and each job's record with the reply that its caller got."""
    folder = STORED / request.param / "jobs"
    jobs = json.loads((folder / "jobs.json").read_text())
    store = Store(shutil.copytree(folder / "store", tmp_path / "store"))
    return store, [(Record.model_validate(job["record"]), job["reply"]) for job in jobs]


def assert_holds(now, then):
    """A later release may say more of a job, but no less."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


def test_each_job_reads_as_it_did(stored):
    store, jobs = stored
    assert {reply["kind"] for _, reply in jobs} == {"segment", "fit", "classify", "synthesize"}
    for record, reply in jobs:
        assert_holds(record.as_job(store).model_dump(mode="json"), reply)
    assert [each.name for each in list_models(store, "default")[0].classes] == ["upright", "flat"]


def test_a_stored_result_is_exported_in_every_form_that_it_promised(stored):
    store, ((record, reply), *_) = stored
    for link in reply["result"]["links"].values():
        task = ExportTask(job=record.name.id, source=record.task, name=link.rpartition("/")[2])
        perform(task, store, Ref.new("default", "jobs"))
    labels = pixels((store.folder(record.name) / "labels.png").read_bytes())
    assert [(labels == each["label"]).sum() for each in reply["result"]["classes"]] == [
        each["pixels"] for each in reply["result"]["classes"]
    ]


def test_a_stored_task_can_still_be_run(stored):
    store, jobs = stored
    for record in (record for record, _ in jobs if record.status == "succeeded"):
        (store.folder(record.name) / "result.json").unlink()
        perform(record.task, store, record.name)
        assert record.as_job(store).result
