"""Hadoop and Spark, which take so long that each gets one run. Their jobs are in `java/`.

Each times itself, once it has started and has been through a sample a fiftieth of the size.
"""

import subprocess
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from . import answers, data
from .contenders import THREADS, Contender, mr
from .contest import Workload
from .measure import RunFailedError
from .paths import CLASSES, OUTPUT, ROOT, SCRATCH

_CLASS_OF = {"Spark SQL": "SparkSql", "Spark RDD": "SparkRdd", "Hadoop": "HadoopJobs"}

JAVA = ["java", f"@{ROOT / 'scripts/jars/java.flags'}"]
TUNING = ["-XX:+UseParallelGC", "-XX:+UseCompactObjectHeaders"]


def _race(job: str, kind: str, count: int, peers: list[str], scale: float) -> Workload:
    source = data.generated(kind, data.scaled(count, scale))
    sample = data.generated(kind, data.scaled(count, scale / 50))
    answer: Callable[[list[Path]], object] = {
        "wordcount": answers.lines_in_any_order,
        "sort": answers.exact_bytes,
    }.get(job, answers.NumbersByKey)
    others = [_peer(name, job, source, sample) for name in peers]
    return Workload([source], [mr(job, "--input", source), *others], answer)


def _tiny(_scale: float) -> Workload:
    """The whole process on both sides."""
    text = data.generated("words", 1000)
    hadoop = _peer("Hadoop", "wordcount", text, options=["-Dsort.mb=1", "-XX:TieredStopAtLevel=1"])
    contenders = [mr("wordcount", "--input", text), replace(hadoop, prints_seconds=False)]
    return Workload([text], contenders, answers.lines_in_any_order, repeat=20)


def _peer(
    name: str, job: str, source: Path, *sample: Path, options: list[str] | None = None
) -> Contender:
    command: list[str | Path] = [
        *JAVA,
        *(options or ["-Dsort.mb=768", "-Xms8g", "-Xmx8g", *TUNING]),
        f"-Djava.io.tmpdir={SCRATCH}",
        *("-cp", _class_path(), f"bench.java.{_CLASS_OF[name]}"),
        *(job, str(THREADS)),
        *(source, OUTPUT),
        *sample,
    ]
    return Contender(name, command, prints_result=False, prints_seconds=True, runs_once=True)


@cache
def _class_path() -> str:
    """Spark's jars include Hadoop's local runner."""
    try:
        jars = subprocess.check_output([ROOT / "scripts/jars.sh", "spark"], text=True).strip()
        subprocess.check_call([ROOT / "scripts/compile-peers.sh", "spark", "bench/java"])
    except subprocess.CalledProcessError as error:
        raise RunFailedError(str(error)) from error
    return f"{CLASSES}:{jars}/*"


_ALL = list(_CLASS_OF)

WORKLOADS: dict[str, Callable[[float], Workload]] = {
    "wordcount": partial(_race, "wordcount", "words", data.WORD_BYTES, _ALL),
    "sort": partial(_race, "sort", "lines", 10_000_000, _ALL),
    "shared-prefixes": partial(_race, "sort", "addresses", 10_000_000, _ALL),
    "pagerank": partial(_race, "pagerank", "graph", 10_000_000, ["Spark RDD"]),
    "tiny": _tiny,
}
