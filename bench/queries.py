"""The workloads in DuckDB's SQL. Types are declared, which spares it from detecting them."""

from pathlib import Path

from .contenders import sql_string

_TABLE_COLUMNS = "{size: 'BIGINT', name: 'VARCHAR', day: 'VARCHAR', price: 'DOUBLE'}"


def wordcount(text: Path) -> str:
    """Only for text whose words are between single spaces."""
    words = f"SELECT unnest(string_split(line, ' ')) AS word FROM {_tab_separated(text, 'line')}"
    return f"SELECT word, count(*) FROM ({words}) GROUP BY word"


def wordcount_of_any_text(text: Path) -> str:
    """For words between any number of spaces and tabs."""
    lines = _lines_of(text, "\x01", "line", options=", max_line_size = 16_000_000")
    words = f"SELECT unnest(string_split(replace(line, '\t', ' '), ' ')) AS word FROM {lines}"
    return f"SELECT word, count(*) FROM ({words}) WHERE word <> '' GROUP BY word"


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


def pagerank(graph: Path, iterations: int) -> tuple[str, str]:
    """Statements and then a query. Pages are numbered first, so that iterations join integers."""
    lines = _lines_of(graph, "<->", "page", "links")
    start = f"""
        CREATE TABLE pages AS SELECT row_number() OVER ()::INT AS id, page,
            string_split(links, ',') AS links FROM {lines};
        CREATE TABLE edges AS SELECT source, id AS target
            FROM (SELECT id AS source, unnest(links) AS page FROM pages) JOIN pages USING (page);
        SET VARIABLE pages = (SELECT count(*) FROM pages);
        CREATE TABLE ranks AS SELECT id, coalesce(len(links), 0)::INT AS links,
            1 / getvariable('pages') AS rank FROM pages;
    """
    iteration = """
        SET VARIABLE unlinked = (SELECT coalesce(sum(rank), 0) FROM ranks WHERE links = 0);
        CREATE OR REPLACE TABLE ranks AS SELECT id, links,
            (0.15 + 0.85 * getvariable('unlinked')) / getvariable('pages')
                + 0.85 * coalesce(received, 0) AS rank
            FROM ranks LEFT JOIN (
                SELECT target AS id, sum(share) AS received
                FROM edges JOIN (SELECT id AS source, rank / links AS share FROM ranks)
                USING (source) GROUP BY target
            ) USING (id);
    """
    return start + iterations * iteration, "SELECT page, rank FROM ranks JOIN pages USING (id)"


def scan(table: Path) -> str:
    """The generated table, in the format that its name says."""
    path = sql_string(table)
    if ".parquet" in table.suffixes:
        return f"read_parquet({path})"
    if ".jsonl" in table.suffixes:
        return f"read_ndjson({path}, columns = {_TABLE_COLUMNS})"
    if table.name.startswith("wide"):
        return f"read_csv({path})"
    delimiter = "\t" if ".tsv" in table.suffixes else ","
    return (
        f"read_csv({path}, columns = {_TABLE_COLUMNS}, delim = '{delimiter}', "
        "header = true, auto_detect = false)"
    )


def _tab_separated(path: Path, *names: str) -> str:
    return _lines_of(path / "*" if path.is_dir() else path, "\t", *names)


def _lines_of(path: Path, separator: str, *names: str, options: str = "") -> str:
    columns = ", ".join(f"{name}: 'VARCHAR'" for name in names)
    return (
        f"read_csv({sql_string(path)}, columns = {{{columns}}}, delim = '{separator}', "
        f"header = false, quote = '', escape = '', auto_detect = false{options})"
    )
