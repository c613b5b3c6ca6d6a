"""MapReduce jobs for mr.

A job is a module `job.py` with a function marked `@mr.main`, which declares steps. Each task runs
that function again, up to the call that is given the task's own function. So a mapper can use
whatever `main` computed, and `main` must do the same on every run.
"""

from ._data import Data
from ._fields import Desc, Json
from ._job import Input, Job
from ._main import main
from ._sink import Output
from ._task import Task, add, count, current_task, origin, progress
from ._text import words

__all__ = [
    "Data",
    "Desc",
    "Input",
    "Job",
    "Json",
    "Output",
    "Task",
    "add",
    "count",
    "current_task",
    "main",
    "origin",
    "progress",
    "words",
]
