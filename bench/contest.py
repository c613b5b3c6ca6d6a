"""Holds the contest for one workload.

Each contender first has an untimed run, which gives its peak memory, brings the input into the
page cache and lets mr compile the job. They then take turns at the timed runs, so that a noisy
spell hits all alike, and each one's best time counts. The output of every run is checked.
A contender that `runs_once` has only its first timed run.
"""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import measure
from .contenders import Contender
from .paths import DISPUTED, OUTPUT


@dataclass(frozen=True)
class Workload:
    inputs: list[Path]
    # Ratios are against the first.
    contenders: list[Contender]
    answer: Callable[[list[Path]], object]
    # With none, every output must agree with the first.
    expected: object = None
    # Overrides the number of timed runs.
    repeat: int | None = None
    keep_inputs: bool = True


@dataclass
class Score:
    contender: Contender
    times: list[float] = field(default_factory=list)
    peak_bytes: int | None = None


@dataclass(frozen=True)
class Result:
    input_bytes: int
    scores: list[Score]


def hold(workload: Workload, repeat: int) -> Result:
    scores = [Score(contender) for contender in workload.contenders]
    judge = _Judge(workload)
    with _cleaning_up(workload):
        repeated = [score for score in scores if not score.contender.runs_once]
        for score in repeated:
            score.peak_bytes = measure.peak_bytes(score.contender)
            judge.check_output(score.contender)
        for turn in range(workload.repeat or repeat):
            for score in repeated if turn else scores:
                if score.contender.runs_once:
                    seconds, score.peak_bytes = measure.seconds_and_peak_bytes(score.contender)
                else:
                    seconds = measure.seconds(score.contender)
                score.times.append(seconds)
                judge.check_output(score.contender)
        for score in scores:
            times = " ".join(f"{seconds:.3f}" for seconds in score.times)
            print(f"  {score.contender.name}: {times}", file=sys.stderr)
        return Result(sum(path.stat().st_size for path in workload.inputs), scores)


class _Judge:
    def __init__(self, workload: Workload) -> None:
        self.answer = workload.answer
        self.expected = workload.expected
        self.authority = "the reference"

    def check_output(self, contender: Contender) -> None:
        parts = measure.output_parts()
        if not any(part.stat().st_size for part in parts):
            raise measure.RunFailedError(f"{contender.name} wrote nothing")
        answer = self.answer(parts)
        if self.expected is None:
            self.expected, self.authority = answer, contender.name
        elif answer != self.expected:
            shutil.rmtree(DISPUTED, ignore_errors=True)
            OUTPUT.rename(DISPUTED)
            raise measure.RunFailedError(
                f"{contender.name} disagrees with {self.authority}: {answer!s:.200} against "
                f"{self.expected!s:.200}. Its output is kept in {DISPUTED}"
            )


@contextmanager
def _cleaning_up(workload: Workload) -> Iterator[None]:
    try:
        yield
    finally:
        measure.clear_scratch()
        if not workload.keep_inputs:
            for path in workload.inputs:
                path.unlink()
