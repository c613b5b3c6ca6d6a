"""Inputs for some of the examples, and their results, worked out here with no help from mr."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

ITERATIONS = 3
DAMPING = 0.85


@dataclass
class Case:
    lines: list[str]
    is_right: Callable[[list[str]], bool]
    # Sums over all steps, and those of the first step.
    counters: dict[str, int] = field(default_factory=dict)
    first_step: dict[str, int] = field(default_factory=dict)
    options: tuple[str, ...] = ()


def wordcount(random):
    lines = text(random)
    words = Counter(word for line in lines for word in line.split())
    rows = sorted(f"{word}\t{count}" for word, count in words.items())
    built_in = {"map.output.records": words.total(), "reduce.input.keys": len(words)}
    return Case(lines, lambda found: sorted(found) == rows, first_step=built_in)


def sort(random):
    lines = text(random)
    built_in = {"map.output.records": len(lines), "reduce.input.records": len(lines)}
    return Case(lines, lambda found: found == sorted(lines), first_step=built_in)


def counters(random):
    lines = text(random)
    counts = {
        "lines": len(lines),
        "blank": lines.count(""),
        "words": sum(len(line.split()) for line in lines),
        "bytes": sum(map(len, lines)),
    }
    rows = [f"{name}\t{count}" for name, count in counts.items()]
    return Case(lines, lambda found: found == rows, counters=counts)


def pagerank(random):
    pages = [f"page{number}" for number in range(3000)]
    links = {page: random.sample(pages, random.randint(1, 9)) for page in pages}
    ranks = dict.fromkeys(pages, 1 / len(pages))
    for _ in range(ITERATIONS):
        before, ranks = ranks, dict.fromkeys(pages, (1 - DAMPING) / len(pages))
        for page, targets in links.items():
            for target in targets:
                ranks[target] += DAMPING * before[page] / len(targets)

    def is_right(found):
        rows = [row.split("\t") for row in found]
        return sorted(page for page, _ in rows) == sorted(pages) and all(
            abs(float(rank) / ranks[page] - 1) < 1e-9 for page, rank in rows
        )

    lines = [f"{page}\t{','.join(targets)}" for page, targets in links.items()]
    options = ("--param", f"iterations={ITERATIONS}")
    return Case(lines, is_right, counters={"pages": len(pages)}, options=options)


def text(random):
    words = [random.randbytes(random.randint(1, 8)).hex() for _ in range(20_000)]
    return [" ".join(random.choices(words, k=random.randrange(20))) for _ in range(6000)]


CASES = [wordcount, sort, counters, pagerank]
