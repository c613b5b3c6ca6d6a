"""Datasets, and the steps that lead from one to the next."""

import re
from collections.abc import Callable, Sequence
from copy import copy
from enum import IntEnum
from typing import Any, Self

from mr_wit.imports.mr.job_v0_1.plan import Step

from ._fields import Field, Part, Shape, fields
from ._task import End, Mapper, Reducer, entry_of, map_rows, reduce_groups

# Makes rows the input of a step. With no entry they pass through.
type Source = Callable[[Step, str | None], None]
type _Call = Callable[[Step], None]

# How many results `main` has asked for.
_asked = 0


class _Stage(IntEnum):
    MAPPING = 0
    CONFIGURED = 1
    FOLDED = 2
    REDUCED = 3


class Data:
    """Rows that are `(key, value)`, or the key alone where there is no value.

    A step maps, then combines or aggregates, then reduces. `map` starts a step. The other methods
    extend it where that order allows, and otherwise start the next one. The rows are freed once
    nothing refers to them.
    """

    def __init__(self, source: Source, entry: str | None, emits: Shape) -> None:
        self._emits = self._shape = emits
        self._stage = _Stage.MAPPING
        # None once a longer step has taken them.
        self._calls: list[_Call] | None = [lambda step: source(step, entry)]
        self._step: Step | None = None
        self._sealed_at = 0
        self._is_published = False

    def map(self, mapper: Mapper, key: Part = str, value: Part = None, end: End = None) -> Data:
        """Starts a step that calls `mapper` for each row, and `end` after a task's last.

        Both yield rows of the types `key` and `value`, or return a list of them. If `mapper`
        raises an exception, that row is a bad row.
        """
        source, emits = self._source(), Shape(key, value)
        entry = entry_of(lambda sink: map_rows(self._shape, mapper, sink), emits, end)
        return Data(source, entry, emits)

    def reduce(
        self, reducer: Reducer, key: Part = str, value: Part = None, end: End = None
    ) -> Data:
        """Calls `reducer` with each key and its values, and `end` after a task's last key."""
        emits = Shape(key, value)
        entry = entry_of(lambda sink: reduce_groups(self._shape, reducer, sink), emits, end)
        return self._grow(
            _Stage.FOLDED, _Stage.REDUCED, [lambda step: step.reduce(entry, emits.schema())], emits
        )

    def combine(self, combiner: Reducer) -> Data:
        """Shrinks some of a key's values before they are shuffled.

        `combiner` runs any number of times, zero included, and must keep the key.
        """
        entry = entry_of(lambda sink: reduce_groups(self._shape, combiner, sink), self._shape)
        return self._grow(_Stage.CONFIGURED, _Stage.FOLDED, [lambda step: step.combine(entry)])

    def aggregate(self, *folds: str) -> Data:
        """Folds each key's values natively, which is much quicker than a combiner.

        A fold is `count`, or `sum(F)`, `min(F)`, `max(F)`, `mean(F)`, `first(F)` of value field
        F, from 0. Several give a tuple, and none the distinct keys.
        """
        types = tuple(_type_of_fold(fold, fields(self._shape.value)) for fold in folds)
        shape = Shape(self._shape.key, types[0] if len(types) == 1 else types or None)
        calls: list[_Call] = [lambda step: step.aggregate(list(folds))]
        return self._grow(_Stage.CONFIGURED, _Stage.FOLDED, calls, shape)

    def count(self) -> Data:
        """How many rows each key has."""
        return self.aggregate("count")

    def sum(self) -> Data:
        """The sum of each key's values, field by field."""
        return self.aggregate(*(f"sum({at})" for at in range(len(fields(self._shape.value)) or 1)))

    def distinct(self) -> Data:
        """Each key once."""
        return self.aggregate()

    def union(self, other: Data) -> Data:
        """The rows of both. Unless values are sorted, those of `self` reach a reducer first."""
        if self._shape != other._shape:
            raise TypeError(f"a union needs rows of one type, not {self._shape} and {other._shape}")
        calls = other._grow(_Stage.MAPPING, _Stage.MAPPING, [])._take()
        return self._grow(_Stage.MAPPING, _Stage.MAPPING, calls)

    def sorted(self) -> Data:
        """Puts the keys in order across all reducers, not only within each."""
        return self._set(_Stage.FOLDED, "partition-by", "range")

    def sort_values(self) -> Data:
        """Puts each key's values in order. Otherwise they come in the order of the input."""
        return self._set(_Stage.FOLDED, "sort-values", "true")

    def set(self, setting: str, value: str | int) -> Data:
        """Sets what `--set` sets, such as `reducers` or `name`. The user's flags win."""
        return self._set(_Stage.REDUCED, setting, str(value))

    def publish(self, name: str | None = None, columns: Sequence[str] = ()) -> None:
        """Makes these rows the job's result, or its subfolder `name`."""
        step = self._seal()
        # A step that may have run cannot change, and a step has one destination: publish a copy.
        if self._sealed_at != _asked or self._is_published:
            step = Data(self._source(), None, self._shape)._seal()
        self._is_published = True
        step.publish(name, list(columns))

    def run(self) -> Self:
        """Ends the step here, so that it runs even if nothing reads it, and can be used twice."""
        self._seal()
        return self

    def counter(self, name: str) -> int:
        """Waits for the step, and gives what its tasks passed to `mr.count`."""
        return self._finished().counter(name)

    def total(self, name: str) -> float:
        """Waits for the step, and gives what its tasks passed to `mr.add`."""
        return self._finished().total(name)

    def collect(self) -> list[Any]:
        """Waits for the step, and gives all its rows. It is for small results."""
        return list(self._shape.decode(self._finished().collect()))

    def _source(self) -> Source:
        earlier = self._seal()
        return lambda step, entry: step.map_step(earlier, entry)

    def _set(self, limit: _Stage, setting: str, value: str) -> Data:
        return self._grow(limit, _Stage.CONFIGURED, [lambda step: step.set(setting, value)])

    def _can_grow(self, limit: _Stage) -> bool:
        return self._step is None and self._stage <= limit

    def _grow(
        self, limit: _Stage, to: _Stage, calls: list[_Call], shape: Shape | None = None
    ) -> Data:
        """Takes over this step if it has come no further than `limit`, or else starts the next."""
        base = self if self._can_grow(limit) else Data(self._source(), None, self._shape)
        grown = copy(base)
        grown._calls = base._take() + calls
        grown._stage, grown._shape = max(base._stage, to), shape or self._shape
        return grown

    def _take(self) -> list[_Call]:
        calls, self._calls = self._calls, None
        if calls is None:
            raise ValueError("this data became part of a longer step; to use it twice, run() it")
        return calls

    def _seal(self) -> Step:
        if self._step is None:
            calls = self._take()
            self._step, self._sealed_at = Step(self._emits.schema()), _asked
            for call in calls:
                call(self._step)
        return self._step

    def _finished(self) -> Step:
        global _asked
        step = self._seal()
        _asked += 1
        return step


class InputData(Data):
    """The rows of files, which any number of steps can read for themselves."""

    def __init__(self, files: Source, shape: Shape) -> None:
        super().__init__(files, None, shape)
        self._files = files

    def _source(self) -> Source:
        return self._files

    def _can_grow(self, limit: _Stage) -> bool:
        return False


def _type_of_fold(fold: str, value: tuple[Field, ...]) -> Field:
    if fold == "count":
        return int
    call = re.fullmatch(r"(\w+)\((\d+)\)", fold)
    if not call or int(call[2]) >= len(value):
        raise ValueError(f"{fold!r} is neither 'count' nor like 'sum(0)' for a field of the value")
    return float if call[1] == "mean" else value[int(call[2])]
