"""Print a Markdown table of accuracy and speed for each suite."""

import argparse
import pkgutil
from contextlib import closing
from dataclasses import astuple
from importlib import import_module
from pathlib import Path

from benchmarks import suites
from benchmarks.harness import Bench


def main():
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets that docs/benchmarks.md describes")
    parser.add_argument("--suites", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    with closing(Bench(arguments.data)) as bench:
        for name in arguments.suites:
            print(f"\n### {name}\n\n| Measure | Data | texseg | Peer | Faster by |\n|---|---|---|---|---|")
            for row in import_module(f"benchmarks.suites.{name}").run(bench):
                print("| " + " | ".join(astuple(row)) + " |", flush=True)


if __name__ == "__main__":
    main()
