"""Where the host enters a job: every export runs `main`, as the driver or to find a function.

This is imported as the job is built, and every instance starts from the memory that it leaves.
"""

import io
import random
import sys

from componentize_py_types import Err
from mr_wit.exports.mr import job_v0_1 as exports
from mr_wit.imports.mr.job_v0_1 import context

from . import _errors, _imports, _main, _task

_imports.import_job()
if _main.marked is None:
    raise ImportError("job.py has no function that is marked with @mr.main")
_run_main = _main.marked
_errors.keep_sources()
# The host drops what a replay prints, so that must not wait in a buffer.
sys.stdout = sys.stderr = io.TextIOWrapper(
    io.FileIO(2, "w", closefd=False), "utf-8", "surrogateescape", write_through=True
)


@exports.driver.guest
class Driver(exports.Driver):
    def run(self) -> None:
        _run(None)


@exports.mapper.guest
class Mapper(exports.Mapper):
    def run(self, entry: str) -> None:
        _run(entry)


@exports.reducer.guest
class Reducer(exports.Reducer):
    def run(self, entry: str) -> None:
        _run(entry)


def _run(entry: str | None) -> None:
    _task.wanted = entry
    random.seed(context.seed())
    try:
        _run_main()
    except BaseException as error:
        raise Err(_errors.describe(error)) from None
    if entry is not None:
        raise Err("main declared other steps in a task than in the driver; it must always repeat")
