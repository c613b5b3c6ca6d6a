"""Runs the SQL given as its argument in DuckDB, and prints how many seconds that took.

The clock starts once Python and DuckDB are up. The peak memory does include Python.
"""

import sys
import time

import duckdb

if __name__ == "__main__":
    connection = duckdb.connect()
    connection.execute("SET enable_progress_bar = false")
    start = time.perf_counter()
    connection.execute(sys.argv[1])
    print(time.perf_counter() - start)
