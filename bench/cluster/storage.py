"""Put and get, and the loss of the leader. All that is written is synced, and then compared.

Each run has a new cluster, since content that one holds already is not sent again.
"""

import os
import signal
import statistics
import time
from collections import defaultdict
from pathlib import Path

from .. import data, jvm, measure
from ..contenders import Contender
from ..paths import BARE_STREAM, CLASSES, OUTPUT, ROOT, SCRATCH, SINGLE_PART
from .figures import Figure
from .nodes import cluster, output_of, sampling_memory

STREAM, COPY = "bare QUIC stream", "synced local copy"
ELECTIONS = 7


def large_file(scale: float, repeat: int) -> list[Figure]:
    source = data.generated("lines", data.scaled(20_000_000, scale))
    size, megabytes = source.stat().st_size, list[float]()
    copy = Contender(COPY, ["dd", f"if={source}", "bs=1048576"])
    times = defaultdict[str, list[float]](list)
    for _ in range(repeat):
        times[COPY].append(measure.seconds(copy))
        times[STREAM].append(float(output_of(BARE_STREAM, str(size))))
        for copies in (1, 3):
            put, get = _round_trip(source, copies, megabytes)
            times[f"put {copies}"].append(put)
            times["get"].append(get)
    best = {name: min(runs) for name, runs in times.items()}
    bounds = {name: best[name] for name in (STREAM, COPY)}
    thrice = {f"three times the {name}": 3 * seconds for name, seconds in bounds.items()}
    amount = f"{size / 1e9:.1f} GB"
    return [
        Figure(f"put of {amount}, one copy", best["put 1"], beside=bounds),
        Figure(f"put of {amount}, three copies", best["put 3"], beside=thrice),
        Figure(f"get of {amount}", best["get"], beside=bounds),
        Figure("a daemon's peak memory meanwhile", max(megabytes), "MB"),
    ]


def hdfs(scale: float, repeat: int) -> list[Figure]:
    source = data.generated("lines", data.scaled(20_000_000, scale))
    put, get = map(min, zip(*(_round_trip(source, 3, []) for _ in range(repeat)), strict=True))
    puts, gets = _hdfs(source, data.generated("lines", data.scaled(4_000_000, scale)), repeat)
    amount = f"{source.stat().st_size / 1e9:.1f} GB"
    return [
        Figure(f"put of {amount}, three copies", put, beside=puts),
        Figure(f"get of {amount}", get, beside=gets),
    ]


def small_files(scale: float, repeat: int) -> list[Figure]:
    lines = data.generated("lines", data.scaled(1_000_000, scale))
    folder, megabytes = data.cut_into_files(lines, "-l10"), list[float]()
    runs = [(*_round_trip(folder, 3, megabytes), _copy_seconds(folder)) for _ in range(repeat)]
    put, get, copy = map(min, zip(*runs, strict=True))
    amount = f"{len(list(folder.iterdir())):,} files of 1 KB"
    return [
        Figure(f"put of {amount}, three copies", put, beside={COPY: copy}),
        Figure(f"get of {amount}", get, beside={COPY: copy}),
        Figure("a daemon's peak memory meanwhile", max(megabytes), "MB"),
    ]


def election(_scale: float, _repeat: int) -> list[Figure]:
    """From kill -9 of the leader until a change is acknowledged."""
    times = []
    with cluster() as admin:
        for turn in range(ELECTIONS):
            nodes = admin.ask("cluster", "status")["nodes"]
            os.sync()
            start = time.perf_counter()
            os.kill(next(node["pid"] for node in nodes if node["role"] == "leader"), signal.SIGKILL)
            admin.mr("fs", "mkdir", f"mr:/{turn}")
            times.append(time.perf_counter() - start)
            admin.start_nodes()
    return [
        Figure(f"until a new leader serves, median of {ELECTIONS}", statistics.median(times)),
        Figure(f"until a new leader serves, worst of {ELECTIONS}", max(times)),
    ]


def _round_trip(source: Path, copies: int, megabytes: list[float]) -> tuple[float, float]:
    measure.clear_scratch()
    with cluster() as admin, sampling_memory(admin, megabytes):
        put = admin.seconds("fs", "put", source, "mr:/data", "--replicas", str(copies))
        get = admin.seconds("fs", "get", "mr:/data", SINGLE_PART)
    _check_came_back(source)
    return put, get


def _copy_seconds(folder: Path) -> float:
    os.sync()
    start = time.perf_counter()
    output_of("cp", "-R", folder, OUTPUT)
    os.sync()
    seconds = time.perf_counter() - start
    measure.clear_scratch()
    return seconds


def _hdfs(source: Path, sample: Path, repeat: int) -> tuple[dict[str, float], dict[str, float]]:
    """The best put and the best get, with wire encryption and without."""
    jars = output_of(ROOT / "scripts/jars.sh", "hdfs").strip()
    output_of(ROOT / "scripts/compile-peers.sh", "hdfs", "bench/hdfs")
    puts, gets = {}, {}
    for name, wire in [("HDFS, encrypted", "encrypted"), ("HDFS, not encrypted", "plain")]:
        measure.clear_scratch()
        said = output_of(
            *(*jvm.JAVA, "-Xms2g", "-Xmx2g", *jvm.TUNING, "-cp", f"{CLASSES}:{jars}/*"),
            *("bench.hdfs.HdfsRoundTrip", wire, str(repeat)),
            *(SCRATCH / "hdfs", sample, source, SINGLE_PART),
        )
        puts[name], gets[name] = map(float, said.split())
        _check_came_back(source)
    return puts, gets


def _check_came_back(source: Path) -> None:
    output_of("diff", "-rq", source, SINGLE_PART)
    measure.clear_scratch()
