"""The workloads in DuckDB's SQL. Types are declared, which spares it from detecting them."""

from pathlib import Path

from .contenders import sql_string

_TABLE_COLUMNS = "{size: 'BIGINT', name: 'VARCHAR', day: 'VARCHAR', price: 'DOUBLE'}"


def wordcount(text: Path) -> str:
    """Only for text whose words are between single spaces."""
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {_tab_separated(text, 'line')}"
    return f"SELECT word, count(*) FROM ({words}) GROUP BY word"


def sort(lines: Path) -> str:
    return f"FROM {_tab_separated(lines, 'line')} ORDER BY line"


def stats(table: Path) -> str:
    return (
        f"SELECT name, count(*), min(price), max(price), avg(price) FROM {scan(table)} GROUP BY 1"
    )


def join(left: Path, right: Path) -> str:
    # DuckDB builds its hash table from the side that comes last.
    sides = sorted([(left, "l"), (right, "r")], key=lambda side: -side[0].stat().st_size)
    tables = (f"{_tab_separated(path, 'key', 'value')} AS {alias}" for path, alias in sides)
    return f"SELECT key, l.value, r.value FROM {' JOIN '.join(tables)} USING (key)"


def scan(table: Path) -> str:
    """The generated table, in the format that its name says."""
    path = sql_string(table)
    if ".parquet" in table.suffixes:
        return f"read_parquet({path})"
    if ".jsonl" in table.suffixes:
        return f"read_ndjson({path}, columns = {_TABLE_COLUMNS})"
    delimiter = "\t" if ".tsv" in table.suffixes else ","
    return (
        f"read_csv({path}, columns = {_TABLE_COLUMNS}, delim = '{delimiter}', "
        "header = true, auto_detect = false)"
    )


def _tab_separated(path: Path, *names: str) -> str:
    columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    return (
        f"read_csv({sql_string(path)}, columns = {{{columns}}}, delim = '\t', "
        "header = false, quote = '', escape = '', auto_detect = false)"
    )
