"""The word count that `mr new` writes in each language, built as an author would build it."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

from . import answers, data
from .contenders import THREADS, Contender, mr, mr_command
from .contest import Workload
from .measure import RunFailedError
from .paths import MR, OUTPUT, ROOT, SCRATCH, TARGET, TEST_JOBS

_PROJECTS = TARGET / "bench" / "languages"
_PYSPARK = TARGET / "venv" / "pyspark"
_NAMES = {"c": "C", "go": "Go", "python": "Python", "javascript": "JavaScript"}


def wordcount(scale: float) -> Workload:
    text = data.generated("words", data.scaled(200_000_000, scale))
    sample = data.generated("words", data.scaled(200_000_000, scale / 50))
    return Workload([text], [*_in_each(text), _pyspark(text, sample)], answers.lines_in_any_order)


def commands(scale: float) -> Workload:
    """The tests' plain WASI commands, which read and write lines, beside a job with an SDK."""
    text = data.generated("words", data.scaled(200_000_000, scale))
    _run("make", "-C", ROOT, "commands")
    others = [_command(language, text) for language in ("c", "go")]
    rust = replace(mr("wordcount", "--input", text), name="mr, Rust")
    return Workload([text], [rust, *others], answers.lines_in_any_order)


def start(_scale: float) -> Workload:
    """What a module's first run pays for compiling, and what later runs pay for starting."""
    text = data.generated("words", 1000)
    later = _in_each(text)
    forgetting: list[str | Path] = ["env", f"MR_HOME={SCRATCH / 'home'}"]
    first = [
        replace(
            each, name=f"{each.name}, first run", command=forgetting + each.command, runs_once=True
        )
        for each in later
    ]
    return Workload([text], later + first, answers.lines_in_any_order, repeat=10)


def _in_each(text: Path) -> list[Contender]:
    """Rust's project is the example itself."""
    others = [
        replace(mr(language, "--input", text, folder=_built(language)), name=f"mr, {name}")
        for language, name in _NAMES.items()
    ]
    return [replace(mr("wordcount", "--input", text), name="mr, Rust"), *others]


def _command(language: str, text: Path) -> Contender:
    module = TEST_JOBS / f"commands/words-{language}.wasm"
    return replace(mr_command(module, "--input", text), name=f"mr, {_NAMES[language]} command")


@cache
def _built(language: str) -> Path:
    project = _PROJECTS / language
    shutil.rmtree(project, ignore_errors=True)
    _run(ROOT / "scripts/toolchains.sh")
    _run(MR, "new", project, "--lang", language)
    _run(MR, "build", project)
    return project


def _pyspark(text: Path, sample: Path) -> Contender:
    _run(ROOT / "scripts/python-tools.sh", _PYSPARK, ROOT / "bench/pyspark-requirements.txt")
    script = ROOT / "bench/pyspark_wordcount.py"
    command: list[str | Path] = [
        _PYSPARK / "bin/python",
        script,
        str(THREADS),
        text,
        OUTPUT,
        sample,
    ]
    return Contender(
        "PySpark RDD", command, prints_result=False, prints_seconds=True, runs_once=True
    )


def _run(*command: str | Path) -> None:
    path = f"{TARGET / 'toolchains/bin'}:{os.environ['PATH']}"
    try:
        subprocess.check_call(command, env=os.environ | {"PATH": path})
    except subprocess.CalledProcessError as error:
        raise RunFailedError(str(error)) from error


WORKLOADS: dict[str, Callable[[float], Workload]] = {
    "wordcount": wordcount,
    "commands": commands,
    "start": start,
}
