"""What `main` starts from."""

import io
from collections.abc import Buffer, Callable, Sequence
from itertools import zip_longest

from mr_wit.imports.mr.job_v0_1 import context, plan

from ._data import Data, InputData
from ._fields import Json, Part, Shape, kinds
from ._sink import Output
from ._task import Rows, Task, current_task, entry_of


class Input:
    """The files given as one `--input`."""

    def __init__(self, name: str | None, settings: dict[str, str]) -> None:
        self._name, self._settings = name, list(settings.items())

    def lines(self) -> Data:
        """Each line, without its LF, CRLF or CR."""
        return self.read("lines", str)

    def key_values(self) -> Data:
        """Lines split in two at the first tab, or else at `<->`."""
        return self.read("kv", str, str)

    def table(self, columns: Sequence[str], key: Part, value: Part = None) -> Data:
        """Columns of CSV, TSV, JSON lines, Parquet or pairs: the key's, then the value's."""
        return self.read("table", key, value, columns)

    def json_lines(self) -> Data:
        """Each line of JSON, parsed."""
        return self.read("jsonl", Json)

    def files(self) -> Data:
        """The name and the bytes of each file."""
        return self.read("files", str, bytes)

    def read(self, format: str, key: Part, value: Part = None, columns: Sequence[str] = ()) -> Data:
        """Rows in any format that `--format` takes. With no names, columns go by position."""
        wanted = kinds(key) + kinds(value)
        if columns and len(columns) != len(wanted):
            raise ValueError(f"{len(columns)} columns are named for {len(wanted)} fields")
        read = [plan.Column(name, kind) for name, kind in zip_longest(columns, wanted)]
        return InputData(
            lambda step, entry: step.map_input(self._name, format, read, self._settings, entry),
            Shape(key, value),
        )


class Job(Input):
    """The job that `main` declares. It is also the input given as a plain `--input PATH`."""

    def __init__(self) -> None:
        super().__init__(None, {})
        # The same in `main` and in every task.
        self.seed = context.seed()

    def input(self, name: str | None = None, **settings: str) -> Input:
        """The input given as `--input NAME=PATH`.

        Settings are as for `--set`: delimiter, separator, encoding, header, decimal and missing.
        """
        return Input(name, settings)

    def generate(
        self,
        mapper: Callable[[Task], Rows],
        key: Part = str,
        value: Part = None,
        tasks: int | None = None,
    ) -> Data:
        """Starts a step with no input that calls `mapper` once a task, by default one a slot."""
        emits = Shape(key, value)
        entry = entry_of(lambda sink: sink.extend(mapper(current_task())), emits)
        return Data(lambda step, _: step.map_nothing(tasks, entry), entry, emits)

    def side_file(self, name: str) -> io.BufferedReader:
        """Opens the file given as `--side NAME=PATH`, in binary mode."""
        return io.BufferedReader(_SideFile(name))

    def output(
        self, name: str, key: Part = str, value: Part = None, columns: Sequence[str] = ()
    ) -> Output:
        """Declares a subfolder of the result. `day/*` stands for names chosen at run time."""
        shape = Shape(key, value)
        plan.output(name, shape.schema(), list(columns))
        return Output(name, shape)


class _SideFile(io.RawIOBase):
    def __init__(self, name: str) -> None:
        self._name, self._offset = name, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Buffer) -> int:
        room = memoryview(buffer)
        piece = context.read_side(self._name, self._offset, len(room))
        room[: len(piece)] = piece
        self._offset += len(piece)
        return len(piece)
