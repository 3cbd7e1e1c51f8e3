import subprocess
import sys
from pathlib import Path

from texseg.specs import ALGORITHMS
from texseg_service.app import create_api
from texseg_service.openapi import as_text


def test_the_committed_document_is_current():
    committed = (Path(__file__).parents[2] / "openapi/openapi.json").read_text()
    assert committed == as_text(create_api()), "run: uv run python -m texseg_service.openapi > openapi/openapi.json"


def test_every_algorithm_is_offered_with_help_for_each_field(server):
    offered = server.get("/algorithms")
    assert [each["name"] for each in offered] == list(ALGORITHMS)
    for each in offered:
        fields = each["spec_schema"]["properties"]
        assert [name for name, field in fields.items() if "description" not in field] == ["algorithm"]


def test_the_api_loads_no_algorithm():
    code = "import sys, texseg_service.api_server; print(sorted({'numba', 'scipy', 'cv2'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_generated_requests_get_documented_replies(server, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--checks {checks} --phases examples,fuzzing --max-examples 12 --seed 1 --exclude-method DELETE"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json", *options.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr[-2000:]
    assert "passed" in run.stdout
