"""The results as Markdown."""

import platform
import subprocess
from collections.abc import Iterator
from importlib.metadata import version

import psutil

from .contenders import GREP, SORT, THREADS
from .contest import Result

HEADER = """\
| Workload | Input | Contender | Best time | Of runs | MB/s | Time / mr's | Peak memory |
|---|--:|---|--:|--:|--:|--:|--:|"""


def markdown(results: dict[str, Result]) -> str:
    rows = (row for name, result in results.items() for row in _rows(name, result))
    return "\n".join([_setting(), "", HEADER, *(f"| {' | '.join(row)} |" for row in rows)])


def _setting() -> str:
    memory = psutil.virtual_memory().total / 2**30
    return (
        f"{platform.system()} on {platform.machine()}, {THREADS} threads, {memory:.0f} GiB. "
        f"DuckDB {version('duckdb')}; {_version(SORT)}; {_version(GREP)}.\n"
        "Outputs are synced and agree. Peak memory is summed over all of a contender's "
        "processes, and left out where the run is too short to sample."
    )


def _version(program: str) -> str:
    return subprocess.check_output([program, "--version"], text=True).splitlines()[0]


def _rows(name: str, result: Result) -> Iterator[list[str]]:
    first = result.scores[0]
    for score in result.scores:
        best = min(score.times)
        yield [
            *([name, _size(result.input_bytes)] if score is first else ["", ""]),
            score.contender.name,
            f"{best:.2f} s" if best >= 1 else f"{best * 1000:.1f} ms",
            str(len(score.times)),
            f"{result.input_bytes / 1e6 / best:.0f}",
            f"{best / min(first.times):.2f}",
            _size(score.peak_bytes) if score.peak_bytes else "",
        ]


def _size(size: int) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.2f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} KB"
