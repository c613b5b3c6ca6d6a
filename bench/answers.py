"""Ways to reduce an output to an answer, such that equal answers mean outputs that agree."""

import hashlib
import json
import math
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .paths import NATIVE

# Sums of floats differ in their last digits with the order of addition.
RELATIVE_TOLERANCE = 1e-9


def exact_bytes(parts: list[Path]) -> str:
    digest = hashlib.sha256()
    for part in parts:
        with part.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    return digest.hexdigest()


@dataclass(frozen=True)
class LineDigest:
    lines: int
    checksum: int
    is_sorted: bool


def line_digest(parts: list[Path]) -> LineDigest:
    return LineDigest(**json.loads(subprocess.check_output([NATIVE, "digest", *parts])))


def lines_in_any_order(parts: list[Path]) -> tuple[int, int]:
    digest = line_digest(parts)
    return digest.lines, digest.checksum


def numbers_by_file_name(parts: list[Path]) -> list[tuple[str, int]]:
    return sorted((Path(path.decode()).name, int(number)) for path, number in _fields(parts))


class NumbersByKey:
    """Lines of a key and numbers between tabs, in any order, equal within the tolerance."""

    def __init__(self, parts: list[Path]) -> None:
        self.rows = sorted((key, tuple(map(float, numbers))) for key, *numbers in _fields(parts))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, NumbersByKey)
            and len(self.rows) == len(other.rows)
            and all(map(_rows_agree, self.rows, other.rows, strict=True))
        )

    def __repr__(self) -> str:
        return f"{len(self.rows)} rows that sum to {sum(sum(row) for _, row in self.rows)}"


def _fields(parts: list[Path]) -> Iterator[list[bytes]]:
    return (line.split(b"\t") for part in parts for line in part.read_bytes().splitlines())


def _rows_agree(a: tuple[bytes, tuple[float, ...]], b: tuple[bytes, tuple[float, ...]]) -> bool:
    (a_key, a_numbers), (b_key, b_numbers) = a, b
    return (a_key, len(a_numbers)) == (b_key, len(b_numbers)) and all(
        math.isclose(x, y, rel_tol=RELATIVE_TOLERANCE)
        for x, y in zip(a_numbers, b_numbers, strict=True)
    )
