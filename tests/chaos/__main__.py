"""Runs seeds side by side. The folder of one that fails is kept, with every log."""

import argparse
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from .paths import ROOT, TRIALS

SECONDS_FOR_A_SEED = 300
ISOLATED = [
    *("unshare", "--map-root-user", "--net", "--mount", "--pid"),
    *("--fork", "--kill-child", "--mount-proc"),
]


def main():
    parser = argparse.ArgumentParser(prog="chaos")
    parser.add_argument("seeds", type=seeds, help="such as 7, or 1-50, or 3,10-12")
    parser.add_argument("--at-once", type=int, default=4)
    arguments = parser.parse_args()
    if not all(map(shutil.which, ["unshare", "ip", "tc", "nft"])):
        parser.error("this needs Linux, with the packages util-linux, iproute2 and nftables")

    with ThreadPoolExecutor(arguments.at_once) as pool:
        passed = list(pool.map(passes, arguments.seeds))
    print(f"{sum(passed)} of {len(passed)} seeds passed")
    return 0 if all(passed) else 1


def seeds(text):
    ranges = [[int(end) for end in part.split("-", 1)] for part in text.split(",")]
    if any(ends[0] > ends[-1] for ends in ranges):
        raise ValueError(text)
    return sorted({seed for ends in ranges for seed in range(ends[0], ends[-1] + 1)})


def passes(seed):
    folder = TRIALS / str(seed)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        trial = subprocess.run(
            [*ISOLATED, sys.executable, "-m", "tests.chaos.trial", str(seed), folder],
            cwd=ROOT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=SECONDS_FOR_A_SEED,
        )
        has_passed, said = trial.returncode == 0, trial.stdout.strip()
    except subprocess.TimeoutExpired:
        has_passed, said = False, f"it took more than {SECONDS_FOR_A_SEED} s"
    if has_passed:
        shutil.rmtree(folder)
    verdict = said if has_passed else f"FAILED, see {folder}\n{said}"
    print(f"seed {seed}: {verdict}", flush=True)
    return has_passed


if __name__ == "__main__":
    sys.exit(main())
