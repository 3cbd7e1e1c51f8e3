"""Run a batch as the workers do, without a service, to have records to report on."""

import time

from tests.pictures import png
from texseg.errors import TexsegError
from texseg.specs import parse_spec
from texseg_workers.errors import failure_of
from texseg_workers.performing import perform
from texseg_workers.planning import BatchRequest, plan_batch
from texseg_workers.records import Record
from texseg_workers.refs import Ref
from texseg_workers.sweeps import configurations
from texseg_workers.tasks import File


def upload(store, name, content):
    ref = Ref.new("tests", "images")
    store.write(ref, {"file": content if isinstance(content, bytes) else png(content)})
    return File(path=f"{ref}/file", name=name)


def run_batch(store, images, specs, *, sweep=None, truth_ignore=None, fit=False, **parts):
    """`images` and each of `parts` (truths, scribbles, samples) map file names to arrays or bytes."""
    files = {
        part: [upload(store, name, content) for name, content in given.items()]
        for part, given in {"images": images, **parts}.items()
    }
    varied = configurations([parse_spec(spec) for spec in specs], sweep or {})
    request = BatchRequest(configurations=varied, truth_ignore=truth_ignore, fit=fit, **files)
    return [_run(job, store) for job in plan_batch(request, store, "tests")]


def _run(job, store):
    started, ending = time.time(), {"status": "succeeded"}
    try:
        perform(job.task, store, job.ref)
    except TexsegError as error:
        ending = {"status": "failed", "error": failure_of(error).model_dump_json()}
    body = job.task.model_dump_json()
    return Record(ref=str(job.ref), body=body, created=started, started=started, ended=time.time(), **ending)
