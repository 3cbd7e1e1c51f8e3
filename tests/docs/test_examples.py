"""Run the `sh` and `python` blocks of each page, in order, in a folder of small images and against a real service.

A block that cannot run here starts with words that `ELSEWHERE` knows, or follows the comment `<!-- not run -->`.
"""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tifffile

from tests.docs.stock import INFO_BAR_ROWS, stock
from tests.pictures import GREY

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"(<!-- not run[^>]*>\s*)?^ *```(sh|python)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
ELSEWHERE = re.compile(
    r"(\w+=\S+ )*(git |cd |uv |uvx |pipx? |docker |npm |npx |\.ci/|pytest|python -m "
    r"|texseg (serve|api|worker)|# texseg/)"
)
PRELUDE = 'set -euo pipefail\ncurl() { command curl --fail-with-body --no-progress-meter "$@"; }\n'


def examples(page):
    """Each block's language and code, less the commands that install, serve or measure."""
    for skipped, language, code in BLOCK.findall(page.read_text()):
        pieces = (
            code.replace("\\\n", "").replace("uv run texseg", "texseg").splitlines() if language == "sh" else [code]
        )
        if not skipped and (kept := [piece for piece in pieces if not ELSEWHERE.match(piece.lstrip())]):
            yield language, "\n".join(kept)


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def check_measurements(folder):
    measured = rows(folder / "results/measurements.csv")
    assert [(row["file"], row["name"]) for row in measured] == [
        (f"sem-0{n}.tif", phase) for n in (1, 2, 3) for phase in ("matrix", "oxide")
    ]
    assert sum(int(row["pixels"]) for row in measured) == 3 * 160 * (128 - INFO_BAR_ROWS)
    for row in measured:
        assert float(row["fraction"]) == pytest.approx(0.5, abs=0.05)
        assert float(row["area_um2"]) == pytest.approx(int(row["pixels"]) * 0.05**2)
    assert (tifffile.imread(folder / "results/sem-01.labels.tiff") == 1).sum() == int(measured[0]["pixels"])


def check_comparison(folder):
    summary = rows(folder / "comparison/summary.csv")
    assert [(row["jobs"], row["failures"]) for row in summary] == [("2", "0")] * 6
    assert float(summary[0]["error_rate_mean"]) < 0.1
    assert "clustering=meanshift" in (folder / "comparison/report.html").read_text()


OUTCOMES = {"measure-micrographs.md": check_measurements, "compare-methods.md": check_comparison}
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))] if any(examples(page))]


@pytest.fixture(scope="module")
def library_id(server):
    samples = [("upright.png", GREY[:, :80]), ("flat.png", GREY[:, 80:])]
    return server.job("/models", {"algorithm": "library"}, samples=samples)["result"]["model_id"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_the_examples_run(page, server, library_id, tmp_path, monkeypatch):
    stock(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("TEXSEG_SERVER", raising=False)
    namespace = {}
    for language, written in examples(page):
        code = re.sub(r"(localhost|127\.0\.0\.1):8000", server.url.removeprefix("http://"), written)
        code = code.replace("MODEL_ID", library_id)
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
        else:
            shell = subprocess.run(["bash", "-c", PRELUDE + code], capture_output=True, text=True, errors="replace")
            assert shell.returncode == 0, f"{code}\n{shell.stdout[-2000:]}\n{shell.stderr[-2000:]}"
    OUTCOMES.get(page.name, lambda _: None)(tmp_path)
