"""The job's `main`, and its parameters."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from types import NoneType, UnionType
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from mr_wit.imports.mr.job_v0_1 import context, plan

from ._errors import Fatal
from ._job import Job

# Runs the function that was marked.
marked: Callable[[], None] | None = None


def main[Main: Callable[..., None]](function: Main) -> Main:
    """Marks the function that declares the job. It is given the `Job`.

    Its further arguments are parameters, given as `--param NAME=VALUE`. Their types may be `bool`
    or anything that can be called on a string, with help as in `Annotated[int, "How many."]`.
    """
    global marked
    hints = get_type_hints(function, include_extras=True)
    arguments = list(inspect.signature(function).parameters.values())[1:]
    parameters = [_Parameter.of(argument, hints.get(argument.name)) for argument in arguments]

    def run() -> None:
        plan.describe(inspect.getdoc(function) or "", [each.declared for each in parameters])
        function(Job(), **{each.declared.name: each.value() for each in parameters})

    marked = run
    return function


@dataclass(frozen=True)
class _Parameter:
    declared: plan.Parameter
    parse: Callable[[str], Any]

    @classmethod
    def of(cls, argument: inspect.Parameter, hint: Any) -> _Parameter:
        is_required = argument.default is argument.empty
        default = None if is_required else argument.default
        hint, about, *_ = get_args(hint) if get_origin(hint) is Annotated else (hint, "")
        # Without a hint, the default shows the type.
        choices = get_args(hint) if isinstance(hint, UnionType) else [hint or type(default)]
        kind = next((choice for choice in choices if choice is not NoneType), str)
        if get_origin(kind) or kind in (list, tuple, set):
            raise TypeError(f"parameter {argument.name} cannot be {kind}: take a str, and parse it")
        text = None if default is None else str(default).lower() if kind is bool else str(default)
        name = kind.__name__ if kind in (int, float, bool) else "text"
        declared = plan.Parameter(argument.name, name, str(about), text, is_required)
        return cls(declared, "true".__eq__ if kind is bool else kind)

    def value(self) -> Any:
        text = context.param(self.declared.name)
        try:
            return None if text is None else self.parse(text)
        except ValueError as error:
            raise Fatal(f"--param {self.declared.name}={text}: {error}") from None
