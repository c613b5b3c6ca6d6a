"""Jobs whose input is stored already, beside the same jobs embedded. The outputs must agree."""

import time
from collections.abc import Callable
from pathlib import Path

from .. import answers, contenders, data, measure
from ..paths import JOBS, OUTPUT
from .figures import Figure
from .nodes import User, cluster


def wordcount(scale: float, repeat: int) -> list[Figure]:
    text = data.generated("words", data.scaled(data.WORD_BYTES, scale))
    what = f"word count of {text.stat().st_size / 1e6:.0f} MB"
    return [_race(what, "wordcount", text, 3, answers.lines_in_any_order, repeat)]


def sort(scale: float, repeat: int) -> list[Figure]:
    lines = data.generated("lines", data.scaled(10_000_000, scale))
    what = f"sort of {lines.stat().st_size / 1e6:.0f} MB, one copy of its output"
    return [_race(what, "sort", lines, 1, answers.exact_bytes, repeat)]


def tiny(_scale: float, _repeat: int) -> list[Figure]:
    text = data.generated("words", 1000)
    return [_race("word count of 1 KB", "wordcount", text, 3, answers.lines_in_any_order, 20)]


def _race(
    what: str,
    job: str,
    source: Path,
    copies: int,
    answer: Callable[[list[Path]], object],
    runs: int,
) -> Figure:
    """A first, untimed run of each has the job compiled."""
    submit: list[str | Path] = ["submit", JOBS / f"{job}.wasm", "--input", "mr:/input"]
    submit += ["--output", "mr:/output", "--replicas", str(copies)]
    embedded, clustered = [], []
    with cluster() as admin:
        admin.mr("fs", "put", source, "mr:/input")
        for _ in range(1 + runs):
            embedded.append(measure.seconds(contenders.mr(job, "--input", source)))
            expected = answer(measure.output_parts())
            measure.clear_scratch()
            clustered.append(admin.seconds(*submit))
            admin.mr("fs", "get", "mr:/output", f"{OUTPUT.parent}/", "--overwrite")
            if answer(measure.output_parts()) != expected:
                raise measure.RunFailedError(f"{job} gives another result on the cluster")
            measure.clear_scratch()
            _collect_output(admin)
    return Figure(what, min(clustered[1:]), beside={"embedded": min(embedded[1:])})


def _collect_output(admin: User) -> None:
    """Blocks that were still there would spare the next run from writing them."""
    entries = admin.ask("fs", "fsck", "mr:/output", "--blocks", "--quick")["entries"]
    sizes = [block["bytes"] * len(block["nodes"]) for file in entries for block in file["blocks"]]
    rest = _stored_bytes(admin) - sum(sizes)
    admin.mr("fs", "rm", "-r", "mr:/output")
    deadline = time.monotonic() + 120
    while _stored_bytes(admin) > rest:
        if time.monotonic() > deadline:
            raise measure.RunFailedError("the blocks of a removed output are still there")
        time.sleep(0.1)


def _stored_bytes(admin: User) -> int:
    return sum(node["bytes"] for node in admin.ask("cluster", "status")["nodes"])
