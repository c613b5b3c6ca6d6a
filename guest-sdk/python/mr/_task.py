"""The loops around a job's mappers and reducers, and what those may ask for."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from itertools import count as count_up
from typing import Any

from mr_wit.imports.mr.job_v0_1 import records, task

from ._errors import describe
from ._fields import Part, Shape, decode
from ._sink import Sink, flush_named

type Rows = Iterable[Any] | None
type Mapper = Callable[[Any], Rows]
type Reducer = Callable[[Any, Iterable[Any]], Rows]
type End = Callable[[], Rows] | None

# The host hears of progress after this many rows or keys, even if they emit nothing.
_PROGRESS_INTERVAL = 64

# The entry that this task is looking for.
wanted: str | None = None
_entries = count_up()
_row = 0
_counters: dict[str, int] = {}


@dataclass(frozen=True)
class Task:
    """Which of its stage's tasks this one is."""

    index: int
    count: int
    # Differs between tasks, and is the same on every attempt of one.
    seed: int


def current_task() -> Task:
    """The task that is running."""
    return Task(*task.position(), task.seed())


def count(counter: str, by: int = 1) -> None:
    """Adds to a counter, which the job's summary shows and `Data.counter` reads."""
    if counter not in _counters:
        # The host refuses a bad name, or a call from the driver, now and not at the end.
        task.count(counter, 0)
        _counters[counter] = 0
    _counters[counter] += by.__index__()


def add(total: str, by: float) -> None:
    """Adds to a total, which `Data.total` reads."""
    task.add(total, float(by))


def origin() -> tuple[str, int]:
    """The file of the mapper's row, and where in it the row starts."""
    return task.origin(_row)


def progress() -> None:
    """Restarts the no-progress timeout. Call it from long work that neither reads nor emits."""
    task.progress()


def entry_of(work: Callable[[Sink], None], emits: Shape, end: End = None) -> str:
    """Names a task. In the task that is looking for it, it runs it and does not return."""
    entry = f"function-{next(_entries)}"
    if entry == wanted:
        # The first call of the task's interface also tells the host that the replay is over.
        random.seed(task.seed())
        sink = Sink(emits)
        work(sink)
        sink.extend(end() if end else None)
        sink.flush()
        flush_named()
        for counter, total in _counters.items():
            if total.bit_length() > 63:
                raise OverflowError(f"counter {counter} overflowed")
            task.count(counter, total)
        task.finish()
    return entry


def map_rows(shape: Shape, mapper: Mapper, sink: Sink) -> None:
    global _row
    while batch := task.next_batch():
        for _row, row in enumerate(shape.decode(batch)):
            try:
                sink.extend(mapper(row))
            except Exception as error:
                task.reject(_row, describe(error))
            if not _row % _PROGRESS_INTERVAL:
                task.progress()
        # So that the host can tell which input a fault in the output comes from.
        sink.flush()


def reduce_groups(shape: Shape, reducer: Reducer, sink: Sink) -> None:
    while groups := task.next_groups():
        values = _values(shape.value, groups.values, sum(groups.sizes))
        unfinished = len(groups.sizes) - 1 if groups.unfinished else None
        keys, end = decode(shape.key, groups.keys), 0
        for index, (key, size) in enumerate(zip(keys, groups.sizes, strict=False)):
            start, end = end, end + size
            sink.extend(reducer(key, _Values(values[start:end], shape.value, index == unfinished)))
            if not index % _PROGRESS_INTERVAL:
                task.progress()
        # The contract asks this of combiners.
        sink.flush()


class _Values:
    """Streamed, so that a key may have more than fit in memory. Each loop starts over."""

    __slots__ = ("_first", "_is_unfinished", "_part")

    def __init__(self, first: list[Any], part: Part, is_unfinished: bool) -> None:
        self._first, self._part, self._is_unfinished = first, part, is_unfinished

    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self._pieces()) if self._is_unfinished else iter(self._first)

    def _pieces(self) -> Iterator[list[Any]]:
        yield self._first
        for number in count_up():
            if not (piece := task.more_values(number)):
                return
            yield _values(self._part, piece.values, piece.sizes[0])


def _values(part: Part, batch: records.Batch, size: int) -> list[Any]:
    return list(islice(decode(part, batch), size))
