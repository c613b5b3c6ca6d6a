"""Rows on their way to the host."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

from mr_wit.imports.mr.job_v0_1 import task

from ._errors import Fatal
from ._fields import Shape

_MOST_ROWS = 8192
_FLUSH_BYTES = 256 << 10
# Past this many, all are flushed, so that memory does not grow with the number of names.
_MOST_NAMED = 256
_named: dict[str, Sink] = {}


class Sink:
    def __init__(self, shape: Shape, name: str | None = None) -> None:
        self._shape, self._name, self._freeze = shape, name, shape.freezer()
        self._rows: list[Any] = []
        # Weighing each row would be slow, so this follows from the size of the earlier ones.
        self._limit = 16

    def extend(self, rows: Iterable[Any] | None) -> None:
        if type(rows) is list and not self._freeze:
            self._rows += rows
            if len(self._rows) >= self._limit:
                self.flush()
        elif isinstance(rows, str | bytes | tuple | dict | frozendict):
            raise Fatal(f"yield rows or return a list of them, not a {type(rows).__name__}")
        elif rows is not None:
            rest = map(self._freeze, rows) if self._freeze else iter(rows)
            while True:
                self._rows.extend(islice(rest, max(0, self._limit - len(self._rows))))
                if len(self._rows) < self._limit:
                    return
                self.flush()

    def flush(self) -> None:
        rows, self._rows = self._rows, []
        if rows:
            columns = self._shape.encode(rows)
            task.emit_columns(self._name, len(rows), columns)
            values = [column.value for column in columns]
            size = sum(len(v) if isinstance(v, str) else sum(map(len, v)) for v in values)
            fitting = 1 + len(rows) * _FLUSH_BYTES // (size + 1)
            self._limit = min(2 * self._limit, fitting, _MOST_ROWS)


class Output:
    """A subfolder of the result that any mapper or reducer may emit to."""

    def __init__(self, name: str, shape: Shape) -> None:
        self._name, self._shape = name, shape

    def emit(self, row: Any) -> None:
        """Adds a row: `(key, value)`, or the key alone where there is no value."""
        if self._name not in _named:
            # This fails the driver, which would otherwise leave its rows to every task.
            task.seed()
            if len(_named) == _MOST_NAMED:
                flush_named()
            _named[self._name] = Sink(self._shape, self._name)
        _named[self._name].extend([row])

    def folder(self, name: str) -> Output:
        """For an output that is named like `day/*`: the one with `name` in place of the star."""
        if not self._name.endswith("*"):
            raise Fatal("folder() needs an output that is named like 'day/*'")
        return Output(self._name[:-1] + name, self._shape)


def flush_named() -> None:
    for sink in _named.values():
        sink.flush()
    _named.clear()
