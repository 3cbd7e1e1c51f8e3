import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
USE = """
import numpy as np, texseg
from texseg_service.app import create_api
assert "BandsSpec" in create_api().openapi()["components"]["schemas"]
ramp = np.tile(np.arange(18), (16, 1))
print(*texseg.segment(ramp, {"algorithm": "bands", "classes": 3}).labels[0], sep="")
"""


def test_the_documented_algorithm_takes_one_folder_and_an_entry_in_the_list(tmp_path):
    shutil.copytree(ROOT / "texseg", tmp_path / "texseg")
    (tmp_path / "texseg/pipelines/bands").mkdir()
    for code, name in re.findall(
        r"```python\n(# (\S+)\n.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL
    ):
        (tmp_path / name).write_text(code)
    specs, entry = (
        tmp_path / "texseg/specs.py",
        "from texseg.pipelines.bands.spec import BandsSpec\nAlgorithm = BandsSpec |",
    )
    specs.write_text(specs.read_text().replace("\nAlgorithm =", f"\n{entry}"))

    assert subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path, text=True) == "111111222222333333\n"
