"""Runs a contender once, for its time or for its memory.

Time is the wall clock from starting the command until its output is on disk: mr syncs its own,
and a peer's is synced for it inside the timed part. Before each run the previous output is
deleted and dirty pages are flushed, so no run pays for another's writes.

Memory is the highest sum of resident sizes over the command and all its descendants, sampled
every few milliseconds. Shared pages and mapped files count once for each process that has them.
Sampling takes processor time, which is why it gets a run of its own. Only a run that is too slow
to repeat gives both, from ten samples a second.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from .contenders import Contender
from .paths import MR_HOME, OUTPUT, ROOT, SCRATCH, SINGLE_PART

SAMPLE_SECONDS = 0.005
TIMED_SAMPLE_SECONDS = 0.1
# A run that ends within fewer samples may well have peaked between two of them.
FEWEST_SAMPLES = 10

_STDOUT = SCRATCH / "stdout"
_STDERR = SCRATCH / "stderr"
_ENVIRONMENT = {
    "LC_ALL": "C",
    "SPARK_LOCAL_IP": "127.0.0.1",
    "MR_HOME": str(MR_HOME),
    "TMPDIR": str(SCRATCH),
}


class RunFailedError(Exception):
    pass


def seconds(contender: Contender) -> float:
    return _measured(contender, None)[0]


def peak_bytes(contender: Contender) -> int | None:
    return _measured(contender, SAMPLE_SECONDS)[1]


def seconds_and_peak_bytes(contender: Contender) -> tuple[float, int | None]:
    return _measured(contender, TIMED_SAMPLE_SECONDS)


def run(contender: Contender) -> None:
    """Runs it only for its output."""
    clear_scratch()
    with _running(contender):
        pass


def output_parts() -> list[Path]:
    return sorted(OUTPUT.glob("part-*"))


def clear_scratch() -> None:
    shutil.rmtree(SCRATCH, ignore_errors=True)
    OUTPUT.mkdir(parents=True)


def _measured(contender: Contender, sample_seconds: float | None) -> tuple[float, int | None]:
    samples: list[int] = []
    ended = threading.Event()

    def sample(root: psutil.Process) -> None:
        while not ended.wait(sample_seconds):
            samples.append(_resident_bytes(root))

    clear_scratch()
    os.sync()
    start = time.perf_counter()
    try:
        with _running(contender) as process:
            if sample_seconds:
                threading.Thread(target=sample, args=[psutil.Process(process.pid)]).start()
        elapsed = time.perf_counter() - start
    finally:
        ended.set()
    if contender.prints_seconds:
        elapsed = float(_STDOUT.read_text())
    if contender.needs_sync:
        elapsed += _seconds_to_sync_output()
    return elapsed, max(samples) if len(samples) >= FEWEST_SAMPLES else None


@contextmanager
def _running(contender: Contender) -> Iterator[subprocess.Popen[bytes]]:
    """Starts the command, and waits for it to succeed when the block ends."""
    with (
        (SINGLE_PART if contender.prints_result else _STDOUT).open("wb") as stdout,
        _STDERR.open("wb") as stderr,
        subprocess.Popen(
            contender.command,
            stdin=subprocess.DEVNULL,
            stdout=stdout,
            stderr=stderr,
            cwd=ROOT,
            env=os.environ | _ENVIRONMENT,
        ) as process,
    ):
        yield process
    if process.returncode != 0:
        said = _STDERR.read_text(errors="replace").strip()
        raise RunFailedError(f"{contender.name} ended with status {process.returncode}: {said}")


def _resident_bytes(root: psutil.Process) -> int:
    total = 0
    with suppress(psutil.NoSuchProcess):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += process.memory_info().rss
    return total


def _seconds_to_sync_output() -> float:
    start = time.perf_counter()
    for path in [*output_parts(), OUTPUT]:
        descriptor = os.open(path, os.O_RDONLY)
        if sys.platform == "darwin":
            # What Rust's `sync_all` does there; plain fsync stops at the drive's cache.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        else:
            os.fsync(descriptor)
        os.close(descriptor)
    return time.perf_counter() - start
