"""A running job has no files, so all that it may want is imported as it is built."""

import importlib
import sys
from contextlib import suppress

# The standard library would import these only once they are used.
_CODECS = ("ascii", "cp1252", "latin_1", "unicode_escape", "utf_8_sig", "utf_16", "utf_32")
_LATE = ("_strptime", *(f"encodings.{codec}" for codec in _CODECS))


def import_job() -> None:
    for name in (*_LATE, "job"):
        importlib.import_module(name)
    tried: set[str] = set()
    while pending := sys.lazy_modules - tried:
        tried |= pending
        for name in sorted(pending):
            # Some name a function. One that is missing fails where it is used.
            with suppress(ImportError):
                importlib.import_module(name)
