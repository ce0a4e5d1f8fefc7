"""Starting a course or an exercise from what the package ships. Nothing that exists is overwritten."""

import re
import shutil
from pathlib import Path

from grader.course import LITTER, Course, Exercise
from grader.errors import UserError
from grader.files import replacing, write_file
from grader.places import PACKAGE, SHIPPED

# A wheel carries these inside the package. In a checkout they stand beside it.
ORIGINALS = PACKAGE / SHIPPED if (PACKAGE / SHIPPED).is_dir() else PACKAGE.parent


def start_course(root: Path) -> list[str]:
    """Returns a line for each thing that was already there."""
    root.mkdir(parents=True, exist_ok=True)
    _ignore_student_data(root / ".gitignore")
    taken = {path.name for path in (root / "solutions").glob("*")}
    kept = []
    for source in [
        *sorted(ORIGINALS.glob("solutions/*")),
        *sorted(ORIGINALS.glob("notebooks/*")),
        ORIGINALS / "nbgrader_config.py",
    ]:
        target = root / source.relative_to(ORIGINALS)
        if target.exists():
            kept.append(f"Kept your {target}.")
        elif source.is_file():
            write_file(target, source.read_bytes())
        elif source.name not in taken | LITTER:
            with replacing(target, durable=False) as draft:
                shutil.rmtree(draft, ignore_errors=True)
                shutil.copytree(source, draft, ignore=shutil.ignore_patterns(*LITTER), copy_function=shutil.copyfile)
    if "grader.grading.plugin" not in (root / "nbgrader_config.py").read_text(errors="replace"):
        kept.append(
            "Add these lines to the end of your nbgrader_config.py:\n"
            '    from grader.grading.plugin import configure\n    configure(c, ".")'
        )
    return kept


def _ignore_student_data(path: Path) -> None:
    ours = (ORIGINALS / ".gitignore").read_bytes()
    theirs = path.read_bytes() if path.exists() else b""
    missing = [line for line in ours.splitlines() if line and line not in theirs.splitlines()]
    if missing:
        write_file(path, theirs + b"\n" + b"\n".join(missing) + b"\n" if theirs else ours)


def start_exercise(course: Course, name: str) -> Exercise:
    if not re.fullmatch(r"[^\W_][\w-]{0,79}", name):
        raise UserError(f"{name!r} will not do as a name. Use letters, digits, _ and -, as in 07_error_propagation.")
    if (folder := course.solutions / name).exists():
        raise UserError(f"solutions/{name} exists already. Edit it, or choose another name.")
    for source in (ORIGINALS / "templates/exercise").glob("*.*"):
        content = source.read_bytes().replace(b"new_exercise", name.encode())
        write_file(folder / source.name.replace("new_exercise", name), content)
    return Exercise(folder)
