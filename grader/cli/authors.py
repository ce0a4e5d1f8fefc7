"""The commands for writing exercises."""

import argparse
from typing import Any

from grader.errors import Problem


def add_commands(commands: Any) -> None:
    about = "make the students' notebooks and practice keys from solutions/"
    build = commands.add_parser("build", help=about, description=about)
    build.add_argument(
        "exercises", nargs="*", metavar="EXERCISE", help="a name or its start, such as 03 (default: all)"
    )
    mode = build.add_mutually_exclusive_group()
    mode.add_argument("--check", action="store_true", help="write nothing, and fail if anything is out of date")
    mode.add_argument("--refresh", action="store_true", help="also run the masters again and store their outputs")
    build.set_defaults(run=_build)


def _build(args: argparse.Namespace) -> None:
    from grader.authoring import build
    from grader.authoring.course import Course

    course = Course.here()
    files: build.Files = {}
    for exercise in course.exercises(args.exercises):
        files |= build.files_of(course, exercise, run_master=args.refresh)
    files[course.notebooks / "index.ipynb"] = build.index_bytes(course.exercises(), course, files)
    changed = [str(path.relative_to(course.root)) for path in build.differing(files)]
    if args.check and changed:
        raise Problem(f"Out of date: {', '.join(changed)}. Run: grader build")
    build.write(files)
    print("\n".join(f"wrote {name}" for name in changed) or "Everything is up to date.")
