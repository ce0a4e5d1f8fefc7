"""Reading a notebook's JSON, in which any value may be of the wrong type."""

from typing import Any


def as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object, separator: str = "") -> str:
    """nbformat stores text either whole or as a list of lines."""
    if isinstance(value, str):
        return value
    return separator.join([line for line in as_list(value) if isinstance(line, str)])
