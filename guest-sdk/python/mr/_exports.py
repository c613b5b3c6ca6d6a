"""Where the host enters a job: every export runs `main`, as the driver or to find a function.

This is imported as the job is built, and every instance starts from the memory that it leaves.
"""

import importlib
import io
import random
import sys

from componentize_py_types import Err
from mr_wit import exports
from mr_wit.imports import context

from . import _errors, _main, _task

# A running job cannot import, and the standard library would want these only then.
_CODECS = ("ascii", "cp1252", "latin_1", "unicode_escape", "utf_8_sig", "utf_16", "utf_32")
for _module in ("_strptime", *(f"encodings.{codec}" for codec in _CODECS), "job"):
    importlib.import_module(_module)
if _main.marked is None:
    raise ImportError("job.py has no function that is marked with @mr.main")
_run_main = _main.marked
_errors.keep_sources()
# The host drops what a replay prints, so that must not wait in a buffer.
sys.stdout = sys.stderr = io.TextIOWrapper(
    io.FileIO(2, "w", closefd=False), "utf-8", "surrogateescape", write_through=True
)


class Driver(exports.Driver):
    def run(self) -> None:
        _run(None)


class Mapper(exports.Mapper):
    def run(self, entry: str) -> None:
        _run(entry)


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
