"""The conformance suite in Python. tests/languages/conformance.rs says what each case does."""

import random
from collections.abc import Iterable, Iterator
from typing import Annotated
lazy from fractions import Fraction  # First used in a task, which has no files.

import mr


@mr.main
def main(
    job: mr.Job,
    case: Annotated[str, "The name of the case."],
    least: Annotated[int, "How often a word must occur."] = 2,
) -> None:
    """Runs a case of the conformance suite."""
    data = driver(job, least) if case == "driver" else globals()[case](job)
    data.publish()


def wordcount(job: mr.Job) -> mr.Data:
    return job.lines().map(mr.words).count()


def combine(job: mr.Job) -> mr.Data:
    def add_up(word: str, counts: Iterable[int]) -> Iterator[tuple[str, int]]:
        yield word, sum(counts)

    words = job.lines().map(lambda line: [(word, 1) for word in line.split()], str, int)
    return words.combine(add_up).reduce(add_up, str, int)


def parse_amount(row: tuple[str, str]) -> Iterator[tuple[str, int]]:
    key, text = row
    if text == "boom":
        raise RuntimeError("it went boom")
    if not text.removeprefix("-").isdigit():
        raise ValueError(f"not a number: {text}")
    yield key, int(text)


def secondary_sort(job: mr.Job) -> mr.Data:
    amounts = job.key_values().map(parse_amount, str, mr.Desc(int)).sort_values().sorted()
    return amounts.reduce(
        lambda key, falling: ((key, ranked) for ranked in enumerate(falling, 1)), str, (int, int)
    )


def count_above(key: str, amounts: Iterable[int]) -> Iterator[tuple[str, tuple[int, int]]]:
    total, count = sum(amounts), sum(1 for _ in amounts)
    if total < 0:
        raise RuntimeError("it is in debt")
    mean = Fraction(total, count)
    yield key, (total, sum(amount > mean for amount in amounts))


def two_passes(job: mr.Job) -> mr.Data:
    return job.key_values().map(parse_amount, str, int).reduce(count_above, str, (int, int))


def join(job: mr.Job) -> mr.Data:
    def tagged(side: str) -> mr.Data:
        rows = job.input(side).key_values()
        return rows.map(lambda row: [(row[0], (side, row[1]))], str, (str, str))

    def pair_up(key: str, rows: Iterable[tuple[str, str]]) -> Iterator[tuple[str, tuple[str, str]]]:
        lefts = []
        for side, text in rows:
            if side == "left":
                lefts.append(text)
            else:
                yield from ((key, (left, text)) for left in lefts)

    return tagged("left").union(tagged("right")).reduce(pair_up, str, (str, str))


def driver(job: mr.Job, least: int) -> mr.Data:
    stop_words = job.side_file("stop").read().decode().split()
    stopped = job.output("stopped")

    def sift(line: str) -> Iterator[str]:
        for word in line.split():
            if word in stop_words:
                mr.count("stopped")
                stopped.emit(word)
            else:
                mr.add("halves", 0.5)
                yield word

    counts = job.lines().map(sift).count()
    found = counts.counter("stopped"), counts.total("halves")
    most = max(count for _, count in counts.collect())
    print("the most is", most)

    def keep_common(row: tuple[str, int]) -> Iterator[tuple[str, tuple[int, int, float]]]:
        word, count = row
        if count >= least:
            yield word, (most - count, *found)

    return counts.map(keep_common, str, (int, int, float))


def halving(job: mr.Job) -> mr.Data:
    def halve(row: tuple[str, int]) -> Iterator[tuple[str, int]]:
        key, amount = row
        mr.count("large", amount > 3)
        yield key, amount // 2

    rows = job.key_values().map(parse_amount, str, int)
    while (rows := rows.map(halve, str, int)).counter("large"):
        pass
    return rows


def semicolons(job: mr.Job) -> mr.Data:
    return job.input(separator=";").read("csv", str, int, ["city", "n"])


def dice(job: mr.Job) -> mr.Data:
    shared = random.getrandbits(30)
    return job.generate(lambda _: [(shared, random.getrandbits(30))], int, int, 3)


def echo(job: mr.Job) -> mr.Data:
    return job.lines().map(lambda line: [line])


def stats(job: mr.Job) -> mr.Data:
    sales = job.table(["city", "n", "price"], str, (int, float))
    return sales.aggregate("count", "sum(0)", "min(1)", "max(1)", "mean(0)")


def origins(job: mr.Job) -> mr.Data:
    initials, seen = job.output("initial/*"), 0

    def locate(line: str) -> Iterator[tuple[str, int]]:
        nonlocal seen
        print("saw", line)
        seen += 1
        initials.folder(line[0]).emit(line)
        yield mr.origin()

    return job.lines().map(locate, str, int, end=lambda: [("lines", seen)])


def generate(job: mr.Job) -> mr.Data:
    return job.generate(lambda task: [(task.index, (task.count, job.seed))], int, (int, int), 3)


def documents(job: mr.Job) -> mr.Data:
    return job.json_lines().map(lambda document: [(b"\0\xff", document)], bytes, mr.Json)


def wrong_kind(job: mr.Job) -> mr.Data:
    return job.lines().map(lambda line: [(line, 1)], str, str)


def emitting_driver(job: mr.Job) -> mr.Data:
    job.output("notes").emit("note")
    return echo(job)


def bare_row(job: mr.Job) -> mr.Data:
    return job.lines().map(lambda line: line)


def reused_buffer(job: mr.Job) -> mr.Data:
    buffer = bytearray()

    def copy(line: str) -> Iterator[bytearray]:
        buffer[:] = line.encode()
        yield buffer

    return job.lines().map(copy, bytes)


def late_import(job: mr.Job) -> mr.Data:
    def compare(line: str) -> list[str]:
        import difflib

        return difflib.get_close_matches(line, ["word"])

    return job.lines().map(compare)
