"""A handed-in file as cells, or the reason why it is no notebook. Stored outputs are never read."""

import codecs
import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from grader.grading.running.limits import MB, NOTEBOOK_BYTES, NOTEBOOK_CELLS
from grader.grading.running.outputs import printable

SOURCE_CHARACTERS = 10 * MB
OTHER_KINDS = {
    b"%pdf": "a PDF",
    b"<": "an HTML page",
    b"pk\x03\x04": "a zip archive or an office document",
    b"\x89png": "a picture",
    b"\xff\xd8": "a picture",
}


class Unreadable(Exception):
    """The message is a sentence for the note."""


@dataclass(frozen=True)
class Cell:
    kind: str  # code or markdown
    source: str
    id: str = ""
    grade_id: str = ""
    attachments: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Notebook:
    cells: list[Cell]
    kernel: str = ""
    had_mark: bool = False  # a byte-order mark

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()


def read_notebook(path: Path) -> Notebook:
    try:
        if path.stat().st_size > NOTEBOOK_BYTES:
            raise Unreadable(f"The file is past the size limit of {NOTEBOOK_BYTES // MB} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise Unreadable(f"The file cannot be opened: {error.strerror}.") from error
    try:
        data = json.loads(content.decode(json.detect_encoding(content), errors="replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise Unreadable(_what_it_is(content)) from error
    match data:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            pass
        case _:
            raise Unreadable("The file is JSON, but not a notebook: it has no cells.")
    if len(cells) > NOTEBOOK_CELLS:
        raise Unreadable(f"The notebook is past the limit of {NOTEBOOK_CELLS} cells.")
    notebook = Notebook(
        [_cell(cell) for cell in cells if isinstance(cell, dict)],
        _text(data, "metadata", "kernelspec", "name"),
        content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
    )
    if sum(len(cell.source) for cell in notebook.cells) > SOURCE_CHARACTERS:
        raise Unreadable(f"The notebook's code and text are past the size limit of {SOURCE_CHARACTERS // MB} MB.")
    return notebook


def _what_it_is(content: bytes) -> str:
    start = content[:4096].removeprefix(codecs.BOM_UTF8).strip(b" \t\r\n\0").lower()
    if not start:
        return "The file is empty."
    if start.startswith(b"{"):
        return "The file is cut short or damaged: it starts as a notebook, but is not valid JSON."
    kind = next((kind for magic, kind in OTHER_KINDS.items() if start.startswith(magic)), "")
    return f"The file is {kind}, not a notebook." if kind else "The file is not a notebook."


def _cell(cell: dict[str, Any]) -> Cell:
    source = _text(cell, "source") or _text(cell, "input")
    attachments = cell.get("attachments")
    return Cell(
        "code" if cell.get("cell_type") == "code" else "markdown",
        source.replace("\r\n", "\n").replace("\r", "\n"),
        _text(cell, "id"),
        _text(cell, "metadata", "nbgrader", "grade_id"),
        attachments if isinstance(attachments, dict) else {},
    )


def _text(node: Any, *path: str) -> str:
    for name in path:
        node = node.get(name) if isinstance(node, dict) else None
    return printable("".join(map(str, node)) if isinstance(node, list) else node if isinstance(node, str) else "")
