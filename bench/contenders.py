"""The programs that are compared, each as a command that leaves its result in `OUTPUT`.

mr runs with its default settings, which use every core. Peers get as many threads, memory
enough not to spill, and whatever settings make them faster.
"""

import os
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from .paths import JOBS, MR, NATIVE, OUTPUT, SCRATCH, SINGLE_PART, TEST_JOBS

if sys.platform == "linux":
    THREADS = len(os.sched_getaffinity(0))
else:
    THREADS = os.cpu_count() or 1

# Homebrew installs the GNU tools under these names.
SORT = "gsort" if shutil.which("gsort") else "sort"
GREP = "ggrep" if shutil.which("ggrep") else "grep"
TUNED_SORT = [SORT, "-S", "4G", f"--parallel={THREADS}"]


@dataclass(frozen=True)
class Contender:
    name: str
    command: list[str | Path]
    prints_result: bool = True
    prints_seconds: bool = False
    needs_sync: bool = True
    # For one that is too slow to repeat.
    runs_once: bool = False


def mr(job: str, *arguments: str | Path, folder: Path = JOBS) -> Contender:
    return _into_output(_submit(folder, job, *arguments))


def mr_command(module: Path, *arguments: str | Path) -> Contender:
    """A plain WASI command as mapper, combiner and reducer."""
    stages: list[str | Path] = ["--map", module, "--combine", module, "--reduce", module]
    return _into_output([MR, "submit", *stages, *arguments])


def mr_scenario(case: str, *arguments: str | Path) -> Contender:
    """One of the tests' scenarios, for what no example does."""
    return mr("features", "--param", f"case={case}", *arguments, folder=TEST_JOBS)


def mr_to_stdout(job: str, *arguments: str | Path) -> Contender:
    return Contender("mr to stdout, not synced", _submit(JOBS, job, *arguments), needs_sync=False)


def duckdb(
    query: str, written_as: str = "DELIMITER '\t', HEADER false, QUOTE ''", first: str = ""
) -> Contender:
    """Runs the statements in `first`, and then writes the query's result."""
    script = f"""
        SET threads = {THREADS};
        SET preserve_insertion_order = false;
        SET temp_directory = {sql_string(SCRATCH / "duckdb")};
        {first}
        COPY ({query}) TO {sql_string(SINGLE_PART)} ({written_as})
    """
    command: list[str | Path] = [sys.executable, "-m", "bench.duck", script]
    return Contender("DuckDB", command, prints_result=False, prints_seconds=True)


def native(*arguments: str | Path) -> Contender:
    return Contender("native, one thread", [NATIVE, *arguments])


def pipeline(name: str, source: Path, *stages: list[str]) -> Contender:
    script = f"< {shlex.quote(str(source))} " + " | ".join(map(shlex.join, stages))
    return Contender(name, ["bash", "-o", "pipefail", "-c", script])


def if_installed(contender: Contender) -> list[Contender]:
    return [contender] if shutil.which(contender.command[0]) else []


def sql_string(path: Path) -> str:
    return "'" + str(path).replace("'", "''") + "'"


def _into_output(submit: list[str | Path]) -> Contender:
    command = [*submit, "--output", OUTPUT, "--overwrite"]
    return Contender("mr", command, prints_result=False, needs_sync=False)


def _submit(folder: Path, job: str, *arguments: str | Path) -> list[str | Path]:
    return [MR, "submit", folder / f"{job}.wasm", *arguments]
