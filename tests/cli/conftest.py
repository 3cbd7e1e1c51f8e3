import shlex

import pytest
from typer.testing import CliRunner

from tests.docs.stock import stock
from texseg_service.cli import app


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with the docs' images in it."""
    stock(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TEXSEG_SERVER", raising=False)
    return tmp_path


@pytest.fixture
def texseg(folder):
    """Runs a command line in this process, and checks its exit code."""

    def run(line, code=0):
        words = shlex.split(line)
        in_process = ["--workers", "1"] if words[0] in ("batch", "compare") and "--workers" not in words else []
        result = CliRunner().invoke(app, words + in_process, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run
