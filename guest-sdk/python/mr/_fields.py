"""Rows as Python values, and as they cross the sandbox.

Everything here works on whole columns with library calls, since a loop in Python for each field
would take most of a job's time.
"""

import json
from array import array
from collections.abc import Buffer, Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from operator import itemgetter
from typing import Any

from mr_wit.imports.mr.job_v0_1 import records

from ._errors import Fatal


class Json:
    """The type of a field that holds whatever the `json` module can."""


@dataclass(frozen=True)
class Desc:
    """The type of a field that sorts in descending order, as in `Desc(int)`."""

    of: type


type Field = type | Desc
# The type of a key or a value: one field, a tuple of them, or none.
type Part = Field | tuple[Field, ...] | None

_KINDS = {str: "text", bytes: "bytes", int: "int", float: "float", Json: "json"}
_NUMBERS: dict[type, str] = {int: "q", float: "d"}
_to_json = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Shape:
    """A row is `(key, value)`, or the key alone where there is no value."""

    key: Part
    value: Part

    def schema(self) -> records.Schema:
        return records.Schema(kinds(self.key), kinds(self.value))

    def decode(self, batch: records.Batch) -> Iterable[Any]:
        keys = decode(self.key, batch)
        if self.value is None:
            return keys
        return zip(keys, decode(self.value, batch, len(fields(self.key))), strict=False)

    def encode(self, rows: list[Any]) -> list[records.Cells]:
        keys, values = (rows, []) if self.value is None else _unzip(rows, 2, "row")
        return _encode(self.key, keys, "key") + _encode(self.value, values, "value")

    def freezer(self) -> Callable[[Any], Any] | None:
        """Turns a row's JSON into text at once, as its author may go on to change it."""
        if "json" not in " ".join(kinds(self.key) + kinds(self.value)):
            return None
        if self.value is None:
            return lambda key: _freeze(self.key, key)
        return lambda row: tuple(map(_freeze, (self.key, self.value), row, strict=True))


def fields(part: Part) -> tuple[Field, ...]:
    return () if part is None else part if isinstance(part, tuple) else (part,)


def kinds(part: Part) -> list[str]:
    return [_KINDS[_type(field)] + " desc" * isinstance(field, Desc) for field in fields(part)]


def decode(part: Part, batch: records.Batch, first: int = 0) -> Iterable[Any]:
    """The key or the value of each row, whose fields start at `first`."""
    columns = [_read(_type(field), batch, at) for at, field in enumerate(fields(part), first)]
    if not columns:
        return repeat(None)
    return zip(*columns, strict=True) if isinstance(part, tuple) else columns[0]


def _type(field: Field) -> type:
    plain = field.of if isinstance(field, Desc) else field
    if plain not in _KINDS:
        raise TypeError(f"a field is str, bytes, int, float or mr.Json, not {plain!r}")
    return plain


def _read(kind: type, batch: records.Batch, field: int) -> Iterable[Any]:
    step = 2 * batch.width
    if not batch.spans:
        return ()
    starts, ends = batch.spans[2 * field :: step], batch.spans[2 * field + 1 :: step]
    cells = map(batch.bytes.__getitem__, map(slice, starts, ends, strict=True))
    if kind in _NUMBERS:
        return array(_NUMBERS[kind], b"".join(cells))
    if kind is bytes:
        return cells
    texts = map(bytes.decode, cells, repeat("utf-8"), repeat("surrogateescape"))
    return texts if kind is str else map(json.loads, texts)


def _freeze(part: Part, content: Any) -> Any:
    if isinstance(part, tuple):
        return tuple(map(_freeze, part, content, strict=True))
    return _to_json(content) if part and _type(part) is Json else content


def _unzip(items: list[Any], width: int, what: str) -> list[list[Any]]:
    are_tuples = all(issubclass(kind, tuple) for kind in set(map(type, items)))
    if not are_tuples or set(map(len, items)) != {width}:
        wrong = next(item for item in items if not isinstance(item, tuple) or len(item) != width)
        raise Fatal(f"an emitted {what} is {wrong!r:.200}, but is declared as a tuple of {width}")
    return [list(map(itemgetter(at), items)) for at in range(width)]


def _encode(part: Part, items: list[Any], what: str) -> list[records.Cells]:
    columns = _unzip(items, len(part), what) if isinstance(part, tuple) else [items]
    return list(map(_write_checked, map(_type, fields(part)), columns, repeat(what)))


def _write_checked(kind: type, cells: Sequence[Any], what: str) -> records.Cells:
    try:
        return _write(kind, cells)
    except TypeError, OverflowError, UnicodeError:
        if len(cells) == 1:
            found = f"an emitted {what} holds {cells[0]!r:.200}"
            raise Fatal(f"{found}, but is declared as {kind.__name__}") from None
        for cell in cells:
            _write_checked(kind, [cell], what)
        raise


def _write(kind: type, cells: Sequence[Any]) -> records.Cells:
    if kind in _NUMBERS:
        return records.Cells_Numbers(_binary(array(_NUMBERS[kind], cells)))
    if kind is bytes:
        # This refuses a bytearray, which may have changed since it was emitted.
        joined = _binary(b"\0".join(map(bytes.__bytes__, cells)))
    else:
        joined = _encoded("\0".join(cells))
    if joined.count("\0") == len(cells) - 1:
        return records.Cells_Joined(joined)
    return records.Cells_Separate(list(map(_binary if kind is bytes else _encoded, cells)))


def _binary(content: Buffer) -> str:
    return str(content, "latin-1")


def _encoded(text: str) -> str:
    return text if text.isascii() else _binary(text.encode(errors="surrogateescape"))
