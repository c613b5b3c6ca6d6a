"""What an author sees when a job fails."""

import linecache
import sys
import traceback
from pathlib import Path

_SDK = Path(__file__).parent
_PROJECT = f"{_SDK.parent}/"

# This searches folders to explain a missing module, and fails where there are none.
traceback._find_incompatible_extension_module = lambda _: None  # type: ignore[attr-defined]


class Fatal(BaseException):
    """Fails the job with a message alone. It is no `Exception`, so it is never a bad row."""


def describe(error: BaseException) -> str:
    """The usual traceback, without the SDK's frames."""
    if isinstance(error, Fatal):
        return str(error)
    parts = traceback.format_exception(error)
    text = "".join(part for part in parts if not part.startswith(f'  File "{_SDK}/'))
    text = text.replace(f'File "{_PROJECT}', 'File "').rstrip()
    return text.encode(errors="backslashreplace").decode()


def keep_sources() -> None:
    """Called as the job is built, since a running job has no files to read or import."""
    for module in list(sys.modules.values()):
        path = getattr(module, "__file__", None) or ""
        if path.startswith(_PROJECT) and (lines := linecache.getlines(path)):
            # An entry with no time is never checked against its file.
            linecache.cache[path] = (0, None, lines, path)
    try:
        # Formatting this imports what carets, wide characters and suggestions need.
        keep_sources("é".uper())  # type: ignore[attr-defined, call-arg]
    except AttributeError as error:
        describe(error)
