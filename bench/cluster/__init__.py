"""The cluster: three daemons on loopback, which share this machine's cores and its one disk."""

from collections.abc import Callable

from . import jobs, sharing, storage
from .figures import Figure, markdown

__all__ = ["MEASURES", "Figure", "markdown"]

# Each takes the scale and the number of runs.
MEASURES: dict[str, Callable[[float, int], list[Figure]]] = {
    "cluster/large-file": storage.large_file,
    "cluster/hdfs": storage.hdfs,
    "cluster/small-files": storage.small_files,
    "cluster/election": storage.election,
    "cluster/wordcount": jobs.wordcount,
    "cluster/sort": jobs.sort,
    "cluster/tiny": jobs.tiny,
    "cluster/crowded": sharing.crowded,
    "cluster/weights": sharing.weights,
}
