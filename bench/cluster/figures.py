"""What the cluster's measures give, and their table."""

from dataclasses import dataclass

HEADER = """\
| On three nodes | mr | Beside | Theirs | Theirs / mr's |
|---|--:|---|--:|--:|"""


@dataclass(frozen=True)
class Figure:
    what: str
    value: float
    unit: str = "s"
    # Others' values, in the same unit.
    beside: dict[str, float] | None = None


def markdown(figures: list[Figure]) -> str:
    rows = []
    for figure in figures:
        own = [figure.what, _shown(figure.value, figure.unit)]
        others = [
            [name, _shown(value, figure.unit), f"{value / figure.value:.2f}"]
            for name, value in (figure.beside or {}).items()
        ]
        for index, other in enumerate(others or [["", "", ""]]):
            rows.append(f"| {' | '.join((['', ''] if index else own) + other)} |")
    return "\n".join([HEADER, *rows])


def _shown(value: float, unit: str) -> str:
    if unit == "s" and value < 1:
        return f"{value * 1000:.0f} ms"
    return f"{value:.{0 if unit == 'MB' else 2}f} {unit}"
