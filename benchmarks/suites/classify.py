"""Naming the materials of KTH-TIPS from 40 samples a class, beside local binary patterns with an SVM."""

from collections import defaultdict
from functools import cache

import numpy as np

import texseg
from benchmarks.harness import Row, percent, race, read
from benchmarks.peers import classify as peer

SAMPLES = 40
SPLITS = 3
KNOWN_CLASSES = 7
PEER = "LBP and an SVM"


def run(bench):
    folders = {case.name: sorted(case.glob("*.png")) for case in bench.cases("kth_tips")}
    patterns, wrong = cache(lambda path: peer.describe(read(path))), defaultdict(list)
    for seed in range(SPLITS):
        rng = np.random.default_rng(seed)
        shuffled = {name: list(rng.permutation(paths)) for name, paths in folders.items()}
        train = [path for paths in shuffled.values() for path in paths[:SAMPLES]]
        test = [path for paths in shuffled.values() for path in paths[SAMPLES:]]
        samples = {name: [read(path) for path in paths[:SAMPLES]] for name, paths in shuffled.items()}
        for descriptor in ("covariance", "wavelets"):
            library = texseg.fit({"algorithm": "library", "descriptor": descriptor}, samples=samples)
            wrong[descriptor] += [texseg.classify(read(x), library).ranking[0].name != x.parent.name for x in test]
        machine = peer.fit([patterns(path) for path in train], [path.parent.name for path in train])
        wrong[PEER] += list(machine.predict([patterns(path) for path in test]) != [path.parent.name for path in test])
    for descriptor in ("covariance", "wavelets"):
        data, rival = f"KTH-TIPS, {SPLITS} splits", f"{PEER}: {percent(wrong[PEER])}"
        yield Row(f"classify, {descriptor}: images wrong", data, percent(wrong[descriptor]), rival)

    yield from strangers(folders)

    named = [(f"{path.parent.name}/{path.name}", path) for path in train]
    model = bench.server.job("/models", {"algorithm": "library"}, samples=named)["result"]["model_id"]
    yield race(
        "classify: time over HTTP",
        "KTH-TIPS, 200×200",
        test[:40],
        lambda path: bench.server.job("/classify", form={"model": model}, image=path),
        lambda path: machine.predict([peer.describe(read(path))]),
        PEER,
    )


def strangers(folders):
    """How often `recognised` is true of a material that is in the library, and of one that was left out."""
    for descriptor, count in (("covariance", SAMPLES), ("covariance", 10), ("covariance", 1), ("wavelets", SAMPLES)):
        recognised = {True: [], False: []}
        for seed in range(SPLITS):
            rng = np.random.default_rng(seed)
            shuffled = {name: list(rng.permutation(paths)) for name, paths in folders.items()}
            known = rng.choice(list(folders), KNOWN_CLASSES, replace=False).tolist()
            samples = {name: [read(path) for path in shuffled[name][:count]] for name in known}
            library = texseg.fit({"algorithm": "library", "descriptor": descriptor}, samples=samples)
            for name, paths in shuffled.items():
                recognised[name in known] += [texseg.classify(read(x), library).recognised for x in paths[SAMPLES:]]
        data = f"KTH-TIPS, {KNOWN_CLASSES} classes of {count}, {SPLITS} splits"
        yield Row(f"classify, {descriptor}: known materials recognised", data, percent(recognised[True]))
        yield Row(f"classify, {descriptor}: left-out materials recognised", data, percent(recognised[False]))
