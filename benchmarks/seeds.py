"""What does exploration with other seeds add to the emulators' baselines? python benchmarks/seeds.py [TARGET...]

The sweep is the same for every seed, so it is left out. A run must reach a verdict, and the bundled server must pass
the case of whatever it adds.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from os import cpu_count
from pathlib import Path

ROOT = Path(__file__).parent.parent
DYNACHECK = str(Path(sys.executable).parent / "dynacheck")
SEEDS = range(1, 11)


def dynacheck(*arguments):
    return subprocess.run([DYNACHECK, *map(str, arguments)], cwd=ROOT, capture_output=True).returncode


def added(target, seed):
    with tempfile.TemporaryDirectory() as out:
        options = ["--config", "tests/interop/dynacheck.toml", "--phase", "explore", "--seed", seed, "--out", out]
        code, report = dynacheck("run", target, *options), json.loads((Path(out) / "report.json").read_text())
        new = [finding for finding in report["findings"] if not finding["known"]]
        assert code in (0, 1), report["problems"]
        assert not new or dynacheck("replay", "reference", *(Path(out) / one["case"] for one in new)) == 0
    print(f"{target}, seed {seed}:", *(finding["id"] for finding in new), sep="\n  ", flush=True)
    return [finding["id"] for finding in new]


if __name__ == "__main__":
    for target in sys.argv[1:] or ["dynalite", "ministack", "moto"]:
        with ThreadPoolExecutor(cpu_count()) as pool:
            found = list(pool.map(partial(added, target), SEEDS))
        ids = Counter(id for own in found for id in own)
        print(
            f"{target}: {found.count([])} of {len(found)} seeds add nothing; {len(ids)} ids, added {ids.total()} times"
        )
