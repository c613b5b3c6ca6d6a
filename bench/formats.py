"""The read rate of each input format: one table, stored in each, read by a job that does little.

The table has 10 M rows and 20,000 keys. Whatever the format, `stats` must give what DuckDB gives
for the plain CSV. Rates are of the bytes as stored, so compare formats by their times.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import answers, data, queries
from .contenders import GREP, Contender, duckdb, mr
from .contest import Workload

_BZIP2 = "import bz2, sys; sys.stdout.buffer.write(bz2.compress(open(sys.argv[1], 'rb').read()))"


def csv(scale: float) -> Workload:
    table = _table(scale)
    return _stats(table, table, duckdb(queries.stats(table)))


def _written_by_duckdb(suffix: str, options: str, scale: float) -> Workload:
    table = _table(scale)
    copy = data.made_by(duckdb(f"FROM {queries.scan(table)}", options), table.stem + suffix)
    return _stats(table, copy, duckdb(queries.stats(copy)))


def _bzip2(scale: float) -> Workload:
    """A tenth of the rows, as it is so slow. DuckDB does not read it."""
    table = _table(scale / 10)
    compressor = Contender("bzip2", [sys.executable, "-c", _BZIP2, table])
    return _stats(table, data.made_by(compressor, f"{table.name}.bz2"))


def _lines(scale: float) -> Workload:
    table = _table(scale)
    pattern = "key1234"
    contenders = [
        mr("grep", "--input", table, "--param", f"pattern={pattern}"),
        Contender("grep", [GREP, pattern, table]),
    ]
    return Workload([table], contenders, answers.exact_bytes)


def _table(scale: float) -> Path:
    return data.generated("table", data.scaled(10_000_000, scale), ".csv")


def _stats(table: Path, stored: Path, *peers: Contender) -> Workload:
    reference = data.made_by(duckdb(queries.stats(table)), f"{table.stem}-stats.txt")
    contenders = [
        mr("stats", "--input", stored, "--param", "by=key", "--param", "of=value"),
        *peers,
    ]
    return Workload(
        [stored], contenders, answers.NumbersByKey, expected=answers.NumbersByKey([reference])
    )


WORKLOADS: dict[str, Callable[[float], Workload]] = {
    "csv": csv,
    "quoted-csv": partial(_written_by_duckdb, "-quoted.csv", "FORMAT csv, FORCE_QUOTE *"),
    "tsv": partial(_written_by_duckdb, ".tsv", "FORMAT csv, DELIMITER '\t'"),
    "jsonl": partial(_written_by_duckdb, ".jsonl", "FORMAT json"),
    "parquet": partial(_written_by_duckdb, ".parquet", "FORMAT parquet"),
    "gzip": partial(_written_by_duckdb, ".csv.gz", "FORMAT csv, COMPRESSION gzip"),
    "zstd": partial(_written_by_duckdb, ".csv.zst", "FORMAT csv, COMPRESSION zstd"),
    "bzip2": _bzip2,
    "lines": _lines,
}
