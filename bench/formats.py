"""The read rate of each input format: one table, stored in each, read by a job that does little.

The table has 10 M rows and 20,000 keys. Whatever the format, `stats` must give what DuckDB gives
for the plain CSV. Formats without columns go through other jobs, each described below.
Rates are of the bytes as stored, so compare formats by their times.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from . import answers, data, queries
from .contenders import GREP, Contender, duckdb, mr, mr_scenario
from .contest import Workload
from .paths import OUTPUT

_BZIP2 = "import bz2, sys; sys.stdout.buffer.write(bz2.compress(open(sys.argv[1], 'rb').read()))"


def csv(scale: float) -> Workload:
    table = _table(scale)
    return _stats(table, [table], _mr_stats(table), duckdb(queries.stats(table)))


def _wide_csv(scale: float) -> Workload:
    """Another table, with a tenth of the rows and 50 columns."""
    table = data.generated("wide-table", data.scaled(1_000_000, scale), ".csv")
    return _stats(table, [table], _mr_stats(table), duckdb(queries.stats(table)))


def _written_by_duckdb(suffix: str, options: str, scale: float) -> Workload:
    table = _table(scale)
    copy = data.made_by(duckdb(f"FROM {queries.scan(table)}", options), table.stem + suffix)
    return _stats(table, [copy], _mr_stats(copy), duckdb(queries.stats(copy)))


def _bzip2(scale: float) -> Workload:
    """A tenth of the rows, as it is so slow. DuckDB does not read it."""
    table = _table(scale / 10)
    compressor = Contender("bzip2", [sys.executable, "-c", _BZIP2, table])
    copy = data.made_by(compressor, f"{table.name}.bz2")
    return _stats(table, [copy], _mr_stats(copy))


def _pairs(scale: float) -> Workload:
    """All columns but `day`, as another job left them."""
    table = _table(scale)
    writer = mr_scenario("table", "--input", table, "--output-format", "pairs")
    folder = data.made_by(writer, f"{table.stem}-pairs", made=OUTPUT)
    reader = _mr_stats(folder, "--format", "pairs")
    return _stats(table, list(folder.iterdir()), reader)


def _lines(scale: float) -> Workload:
    """A search that few lines match."""
    table = _table(scale)
    pattern = "key1234"
    contenders = [
        mr("grep", "--input", table, "--param", f"pattern={pattern}"),
        Contender("grep", [GREP, pattern, table]),
    ]
    return Workload([table], contenders, answers.exact_bytes)


def _key_values(scale: float) -> Workload:
    """The join's 8 M lines, looked up among so few keys that little is written."""
    lines = data.generated("right", data.scaled(8_000_000, scale))
    few = data.generated("left", 1000)
    contenders = [
        mr("mapjoin", "--input", lines, "--side", f"right={few}"),
        duckdb(queries.join(lines, few)),
    ]
    return Workload([lines], contenders, answers.lines_in_any_order)


def _files(scale: float) -> Workload:
    """The table cut into files of 100 KB, each read whole for its size."""
    folder = data.cut_into_files(_table(scale), "-b100000")
    files = sorted(folder.iterdir())
    return Workload(
        files,
        [mr_scenario("files", "--input", folder)],
        answers.numbers_by_file_name,
        expected=[(file.name, file.stat().st_size) for file in files],
    )


def _ranges(scale: float) -> Workload:
    """Lines found by the job's own parser, and all written out again."""
    table = _table(scale)
    contenders = [mr_scenario("ranges", "--input", table), Contender("cat", ["cat", table])]
    return Workload([table], contenders, answers.lines_in_any_order)


def _table(scale: float) -> Path:
    return data.generated("table", data.scaled(10_000_000, scale), ".csv")


def _mr_stats(stored: Path, *arguments: str) -> Contender:
    return mr("stats", "--input", stored, "--param", "by=name", "--param", "of=price", *arguments)


def _stats(table: Path, inputs: list[Path], *contenders: Contender) -> Workload:
    reference = data.made_by(duckdb(queries.stats(table)), f"{table.stem}-stats.txt")
    expected = answers.NumbersByKey([reference])
    return Workload(inputs, list(contenders), answers.NumbersByKey, expected)


WORKLOADS: dict[str, Callable[[float], Workload]] = {
    "csv": csv,
    "quoted-csv": partial(_written_by_duckdb, "-quoted.csv", "FORMAT csv, FORCE_QUOTE *"),
    "wide-csv": _wide_csv,
    "tsv": partial(_written_by_duckdb, ".tsv", "FORMAT csv, DELIMITER '\t'"),
    "jsonl": partial(_written_by_duckdb, ".jsonl", "FORMAT json"),
    "parquet": partial(_written_by_duckdb, ".parquet", "FORMAT parquet"),
    "gzip": partial(_written_by_duckdb, ".csv.gz", "FORMAT csv, COMPRESSION gzip"),
    "zstd": partial(_written_by_duckdb, ".csv.zst", "FORMAT csv, COMPRESSION zstd"),
    "bzip2": _bzip2,
    "pairs": _pairs,
    "lines": _lines,
    "key-values": _key_values,
    "files": _files,
    "ranges": _ranges,
}
