"""What is timed. Each function takes the scale, makes its input, and lists who competes on it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from . import answers, data, formats, jvm, languages, queries
from .contenders import (
    GREP,
    THREADS,
    TUNED_SORT,
    Contender,
    duckdb,
    if_installed,
    mr,
    mr_to_stdout,
    native,
    pipeline,
)
from .contest import Workload
from .data import WORD_BYTES

PAGERANK_ITERATIONS = 10


def wordcount(scale: float) -> Workload:
    """A million distinct words, Zipf 1.07. Coreutils is left out: it needs minutes for this."""
    text = data.generated("words", data.scaled(WORD_BYTES, scale))
    return _counting_words(text, replace(native("wordcount", text), runs_once=True))


def wordcount_of(kind: str, size: int, scale: float) -> Workload:
    return _counting_words(data.generated(kind, data.scaled(size, scale)))


def wordcount_gzip(scale: float) -> Workload:
    text = data.generated("words", data.scaled(100_000_000, scale))
    return _counting_words(
        data.made_by(Contender("gzip", ["gzip", "-1c", text]), f"{text.name}.gz")
    )


def wordcount_small_files(scale: float) -> Workload:
    """About 20,000 files of 5 KB."""
    text = data.generated("words", data.scaled(100_000_000, scale))
    folder = data.cut_into_files(text, "-l74")
    return replace(_counting_words(folder), inputs=list(folder.iterdir()))


def wordcount_real(scale: float) -> Workload:
    text = data.real_text(data.scaled(250_000_000, scale))
    contenders = [
        mr("wordcount", "--input", text),
        replace(_coreutils(text), runs_once=True),
        duckdb(queries.wordcount_of_any_text(text)),
        replace(native("wordcount", text), runs_once=True),
    ]
    return Workload([text], contenders, answers.lines_in_any_order)


def tiny(_scale: float) -> Workload:
    """The cost of starting: mr's whole process, with the job already compiled."""
    text = data.generated("words", 1000)
    others = [mr_to_stdout("wordcount", "--input", text), _coreutils(text)]
    return replace(_counting_words(text, *others), repeat=20)


def sort(scale: float) -> Workload:
    lines = data.generated("lines", data.scaled(10_000_000, scale))
    coreutils = Contender("GNU sort", [*TUNED_SORT, lines], runs_once=True)
    return _sorting(lines, coreutils, replace(native("sort", lines), runs_once=True))


def sort_shared_prefixes(scale: float) -> Workload:
    return _sorting(data.generated("addresses", data.scaled(10_000_000, scale)))


def sort_sorted(scale: float) -> Workload:
    lines = data.generated("lines", data.scaled(5_000_000, scale))
    return _sorting(data.made_by(native("sort", lines), f"{lines.stem}-sorted.txt"))


def sort_10gb(scale: float) -> Workload:
    """Whether memory stays bounded. Needs 30 GB of disk while it runs."""
    lines = data.generated("lines", data.scaled(100_000_000, scale))
    same_lines_sorted = replace(answers.line_digest([lines]), is_sorted=True)
    return Workload(
        [lines],
        [replace(mr("sort", "--input", lines), runs_once=True)],
        answers.line_digest,
        expected=same_lines_sorted,
        keep_inputs=False,
    )


def grep(scale: float) -> Workload:
    text = data.generated("words", data.scaled(WORD_BYTES, scale))
    pattern = "qu[aeiou]+[a-m]"
    contenders = [
        mr("grep", "--input", text, "--param", f"pattern={pattern}"),
        Contender("grep", [GREP, "-E", pattern, text]),
        *if_installed(
            Contender("ripgrep", ["rg", "--no-config", f"--threads={THREADS}", pattern, text])
        ),
    ]
    return Workload([text], contenders, answers.exact_bytes)


def grep_5gb(scale: float) -> Workload:
    """Quick enough to run several times, unlike the other large ones."""
    return replace(grep(10 * scale), keep_inputs=False)


def join(scale: float) -> Workload:
    left = data.generated("left", data.scaled(2_000_000, scale))
    right = data.generated("right", data.scaled(8_000_000, scale))
    contenders = [
        mr("join", "--input", f"left={left}", "--input", f"right={right}"),
        duckdb(queries.join(left, right)),
    ]
    return Workload([left, right], contenders, answers.lines_in_any_order)


def pagerank(scale: float) -> Workload:
    graph = data.generated("graph", data.scaled(10_000_000, scale))
    statements, query = queries.pagerank(graph, PAGERANK_ITERATIONS)
    contenders = [
        mr("pagerank", "--input", graph, "--param", f"iterations={PAGERANK_ITERATIONS}"),
        duckdb(query, first=statements),
        replace(native("pagerank", graph, str(PAGERANK_ITERATIONS)), runs_once=True),
    ]
    return Workload([graph], contenders, answers.NumbersByKey)


def resized(workload: Callable[[float], Workload], factor: float, scale: float) -> Workload:
    """mr and its fastest peer on another amount of the same data. A larger one is not kept."""
    whole = workload(factor * scale)
    is_large = factor > 1
    kept = (one for one in whole.contenders if one.name in ("mr", "DuckDB", "ripgrep"))
    contenders = [replace(one, runs_once=is_large) for one in kept]
    return replace(whole, contenders=contenders, keep_inputs=not is_large)


def _counting_words(text: Path, *others: Contender) -> Workload:
    contenders = [mr("wordcount", "--input", text), duckdb(queries.wordcount(text)), *others]
    return Workload([text], contenders, answers.lines_in_any_order)


def _sorting(lines: Path, *others: Contender) -> Workload:
    contenders = [mr("sort", "--input", lines), duckdb(queries.sort(lines)), *others]
    return Workload([lines], contenders, answers.exact_bytes)


def _coreutils(text: Path) -> Contender:
    return pipeline(
        "coreutils",
        text,
        ["tr", "-s", "[:space:]", r"\n"],
        TUNED_SORT,
        ["uniq", "-c"],
        ["awk", r'NF == 2 { print $2 "\t" $1 }'],
    )


# `ONLY=formats` selects every `formats/...`.
WORKLOADS: dict[str, Callable[[float], Workload]] = {
    "wordcount": wordcount,
    "wordcount-real": wordcount_real,
    "tiny": tiny,
    "sort": sort,
    "sort-10gb": sort_10gb,
    "grep": grep,
    "stats": formats.csv,
    "join": join,
    "pagerank": pagerank,
    "shapes/long-keys": partial(wordcount_of, "long-words", WORD_BYTES),
    "shapes/distinct-keys": partial(wordcount_of, "distinct-words", 200_000_000),
    "shapes/hot-key": partial(wordcount_of, "hot-words", 200_000_000),
    "shapes/gzip": wordcount_gzip,
    "shapes/small-files": wordcount_small_files,
    "shapes/shared-prefixes": sort_shared_prefixes,
    "shapes/sorted": sort_sorted,
    "sizes/wordcount-100mb": partial(resized, wordcount, 100 / 545),
    "sizes/wordcount-5gb": partial(resized, wordcount, 10),
    "sizes/sort-1kb": partial(resized, sort, 1e-6),
    "sizes/sort-100mb": partial(resized, sort, 0.1),
    "sizes/sort-5gb": partial(resized, sort, 5),
    "sizes/stats-1kb": partial(resized, formats.csv, 3e-6),
    "sizes/stats-100mb": partial(resized, formats.csv, 0.3),
    "sizes/stats-5gb": partial(resized, formats.csv, 15),
    "sizes/join-1kb": partial(resized, join, 4e-6),
    "sizes/join-100mb": partial(resized, join, 0.35),
    "sizes/join-5gb": partial(resized, join, 17),
    "sizes/grep-100mb": partial(resized, grep, 100 / 545),
    "sizes/grep-5gb": grep_5gb,
    "sizes/pagerank-1kb": partial(resized, pagerank, 3e-5),
    "sizes/pagerank-1gb": partial(resized, pagerank, 10),
    **{f"languages/{name}": workload for name, workload in languages.WORKLOADS.items()},
    **{f"jvm/{name}": workload for name, workload in jvm.WORKLOADS.items()},
    **{f"formats/{name}": workload for name, workload in formats.WORKLOADS.items()},
}
