"""Input files, made on first use and kept in `DATA`; delete that after changing a generator.

All but the real text come from the seeded generators in `native/src/generate.rs`.
"""

import os
import re
import subprocess
import sys
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from . import measure
from .contenders import Contender, native
from .paths import DATA, OUTPUT, SINGLE_PART

WORD_BYTES = 545_000_000
TEXT_SUFFIXES = {".c", ".h", ".html", ".md", ".py", ".rs", ".rst", ".txt"}
# What DuckDB or awk cannot take in a line: control characters, and bytes that are not UTF-8.
UNREADABLE = re.compile("[\0-\x08\x0b-\x1f\ufffd]")


def scaled(count: int, scale: float) -> int:
    return max(1, round(count * scale))


def generated(kind: str, count: int, suffix: str = ".txt") -> Path:
    return made_by(native("generate", kind, str(count)), f"{kind}-{count}{suffix}")


def made_by(maker: Contender, name: str, made: Path = SINGLE_PART) -> Path:
    """Keeps what a command made: its one part, or else its whole output folder."""
    path = DATA / name
    if _is_missing(path):
        measure.run(maker)
        made.rename(path)
    return path


def cut_into_files(whole: Path, *split_options: str) -> Path:
    """A folder of the pieces that `split` makes."""
    command: list[str | Path] = ["split", "-a5", *split_options, whole, f"{OUTPUT}/"]
    return made_by(Contender("split", command, prints_result=False), f"{whole.stem}-files", OUTPUT)


def real_text(size: int) -> Path:
    """Installed sources and documentation, joined until there are `size` bytes or no more."""
    path = DATA / f"real-text-{size}.txt"
    if _is_missing(path):
        measure.clear_scratch()
        with SINGLE_PART.open("wb") as out:
            for text in _installed_texts():
                out.write(text)
                if out.tell() >= size:
                    break
        SINGLE_PART.rename(path)
    return path


def _is_missing(path: Path) -> bool:
    if path.exists():
        return False
    print(f"making {path.name}", file=sys.stderr)
    DATA.mkdir(parents=True, exist_ok=True)
    return True


def _installed_texts() -> Iterator[bytes]:
    cargo_home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    rust = Path(subprocess.check_output(["rustc", "--print", "sysroot"], text=True).strip())
    python = Path(sysconfig.get_path("stdlib"))
    for folder in [cargo_home / "registry/src", rust / "share/doc", python, Path("/usr/include")]:
        for file in sorted(folder.rglob("*")):
            if file.suffix in TEXT_SUFFIXES and file.is_file():
                text = file.read_bytes()
                if not UNREADABLE.search(text.decode(errors="replace")):
                    yield text
