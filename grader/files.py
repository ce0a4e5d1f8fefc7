"""Writing a file whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """A draft to write to, which takes the file's place once it is whole and, if `durable`, on the disk."""
    draft = draft_of(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_file(path: Path, content: bytes, *, durable: bool = True) -> None:
    with replacing(path, durable=durable) as draft:
        draft.write_bytes(content)


def draft_of(path: Path) -> Path:
    # A fixed name lets the next run clear up after one that was killed.
    return path.with_name(f".draft-{path.name}")
