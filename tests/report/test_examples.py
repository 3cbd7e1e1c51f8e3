"""Each example runs as its README says, on as few images as it takes."""

import csv
import subprocess
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[2] / "examples"


def run(script, folder):
    command = [sys.executable, EXAMPLES / script, folder, "--images", "1"]
    finished = subprocess.run(command, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def mean_errors(results, swept):
    assert f"Error (%) against {swept}" in (results / "report.html").read_text(encoding="utf-8")
    with (results / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["configuration"]: float(row["error_rate_mean"]) for row in csv.DictReader(file)}


def test_the_six_clusterers(tmp_path):
    run("clusterers.py", tmp_path)

    errors = mean_errors(tmp_path / "results", "clustering")
    assert len(errors) == 6
    assert errors["gabor clustering=gmm"] < 0.1


def test_the_fuzzy_variants_against_noise(tmp_path):
    printed = run("fuzzy_noise.py", tmp_path)

    errors = mean_errors(tmp_path / "results", "variant")
    assert errors["fuzzy variant=robust"] < errors["fuzzy variant=fcm"] / 4
    assert "gaussian-0.1 gaussian-0.2 impulses-0.1" in printed


def test_the_sweeps_of_the_graph_cut(tmp_path):
    run("graphcut_sweeps.py", tmp_path)

    for field in ("superpixels", "compactness", "boundary_weight"):
        assert min(mean_errors(tmp_path / "results" / field, field).values()) < 0.1
