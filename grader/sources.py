"""What the source of a code cell checks and defines. It is read as text, since it may not be valid Python."""

import hashlib
import re

_CHECK = re.compile(r"""^[^#\n]{0,80}\bgrader\.check\(\s*["'](\w+)["']""", re.M)
_DEFINITION = re.compile(r"^(?:def +(\w+) *\(|(\w+(?: *, *\w+)*) *=(?!=))", re.M)


def text_digest(source: str) -> str:
    """The same for two texts that differ only in their spacing."""
    return hashlib.sha256(" ".join(source.split()).encode(errors="replace")).hexdigest()[:16]


def checked_in(source: str) -> list[str]:
    return _CHECK.findall(source)


def defined_in(source: str) -> list[str]:
    """The names that a cell defines or assigns at its top level."""
    return [name.strip() for function, names in _DEFINITION.findall(source) for name in (function or names).split(",")]
