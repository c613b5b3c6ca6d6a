"""The command line: progress goes to stderr, the table to stdout."""

import argparse
import sys

from . import cluster, contest, report
from .measure import RunFailedError
from .workloads import WORKLOADS

NAMES = [*WORKLOADS, *cluster.MEASURES]


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench")
    parser.add_argument(
        "--only", type=_selection, action="extend", help="workloads or groups, between commas"
    )
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the input sizes")
    parser.add_argument("--repeat", type=int, default=3, help="timed runs of each contender")
    arguments = parser.parse_args()
    if arguments.scale <= 0 or arguments.repeat <= 0:
        parser.error("the scale and the number of runs must be above 0")

    results, figures, failed = {}, [], []
    for name in arguments.only or NAMES:
        print(name, file=sys.stderr)
        try:
            if name in cluster.MEASURES:
                measured = cluster.MEASURES[name](arguments.scale, arguments.repeat)
                print(*(f"  {figure}" for figure in measured), sep="\n", file=sys.stderr)
                figures += measured
            else:
                results[name] = contest.hold(WORKLOADS[name](arguments.scale), arguments.repeat)
        except RunFailedError as error:
            print(f"  FAILED: {error}", file=sys.stderr)
            failed.append(name)

    if results:
        print(f"\n{report.markdown(results)}")
    if figures:
        print(f"\n{cluster.markdown(figures)}")
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    return 1 if failed else 0


def _selection(names: str) -> list[str]:
    selected = []
    for wanted in names.split(","):
        matches = [name for name in NAMES if wanted in (name, name.partition("/")[0])]
        if not matches:
            raise argparse.ArgumentTypeError(f"no {wanted!r} among {', '.join(NAMES)}")
        selected += matches
    return selected


if __name__ == "__main__":
    sys.exit(main())
