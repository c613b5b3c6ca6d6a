"""Words, as every SDK splits them."""

import re

_WORD = re.compile(r"\S+", re.ASCII)


def words(text: str) -> list[str]:
    """Splits at ASCII whitespace only, where `str.split` takes Unicode's too."""
    text = text.replace("\t", " ")
    # The only printable whitespace is the space.
    return text.split() if text.isprintable() else _WORD.findall(text)
