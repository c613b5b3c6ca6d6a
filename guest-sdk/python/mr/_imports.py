"""A running job has no files, so all that it may want is imported as it is built."""

import importlib
import sys
from contextlib import suppress
from types import LazyImportType

# The standard library would import these only once they are used.
_CODECS = ("ascii", "cp1252", "latin_1", "unicode_escape", "utf_8_sig", "utf_16", "utf_32")
_LATE = ("_strptime", *(f"encodings.{codec}" for codec in _CODECS))


def import_job() -> None:
    for name in (*_LATE, "job"):
        importlib.import_module(name)
    seen: set[str] = set()
    while fresh := sys.modules.keys() - seen:
        seen |= fresh
        for name in sorted(fresh):
            _resolve_lazy_imports(sys.modules[name])


def _resolve_lazy_imports(module: object) -> None:
    for value in list(getattr(module, "__dict__", {}).values()):
        if type(value) is LazyImportType:
            # One that is missing fails where it is used, as it would anywhere.
            with suppress(ImportError):
                value.resolve()
