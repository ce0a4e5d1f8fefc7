"""work/, where a student's own copies are."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from grader.course import Course, files_in
from grader.errors import UserError
from grader.files import write_file


def prepare_work(course: Course) -> Path:
    """Copy what is new. An exercise's notebook is never replaced, and another file only if it is as it was copied."""
    if not (course.notebooks / "index.ipynb").exists():
        raise UserError("notebooks/ has not been built. Run: grader build")
    work = course.root / "work"
    record = work / ".copied.json"
    copied = json.loads(record.read_bytes()) if record.exists() else {}
    for name in files_in(course.notebooks):
        source, target = course.notebooks / name, work / name
        if target.exists():
            now = _digest(target)
            is_notebook = name.suffix == ".ipynb"
            if (is_notebook and name.parent.name) or copied.get(name.as_posix(), None if is_notebook else now) != now:
                continue
        write_file(target, source.read_bytes(), durable=False)
        copied[name.as_posix()] = _digest(target)
    write_file(record, json.dumps(copied).encode())
    return work


def _digest(path: Path) -> str:
    content = path.read_bytes()
    if path.suffix == ".ipynb":  # JupyterLab rewrites a notebook's metadata as soon as it is opened
        with suppress(ValueError, KeyError, TypeError):
            content = "".join("".join(cell["source"]) for cell in json.loads(content)["cells"]).encode()
    return hashlib.sha256(content).hexdigest()
