"""The commands for grading a class."""

import argparse
import os
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from grader.cli import outputs
from grader.cli.authors import zip_path
from grader.cli.parser import Commands
from grader.errors import Problem
from grader.grading.running.limits import TimeLimits


def add_commands(commands: Commands) -> None:
    about = "grade a notebook, a folder or an LMS's zip, and write marks, feedback and a report"
    grade = commands.add("grade", _grade, about, "grader grade submissions.zip --roster gradebook.csv --out week3")
    grade.add_argument("path", type=Path, metavar="PATH", help="in a plain folder, each student has a subfolder")
    grade.add_argument("--jobs", type=positive(int), metavar="N", help="notebooks at a time (default: one a core)")
    grade.add_argument(
        "--timeout",
        type=positive(float),
        default=TimeLimits.cell,
        metavar="S",
        help="seconds of processor time for one cell (default: %(default)g)",
    )
    grade.add_argument(
        "--trust-submissions", action="store_true", help="run students' code without the guards, with all your rights"
    )
    outputs.add_options(grade)

    about = "write marks, feedback and the report again, after marking by hand"
    outputs.add_options(commands.add("export", _export, about, "grader export --out week3"))

    about = "zip an autograder for Gradescope"
    gradescope = commands.add("gradescope", _gradescope, about, "grader gradescope 01 -o autograder.zip")
    gradescope.add_argument("exercise", metavar="EXERCISE", help="a name or its start, such as 03")
    gradescope.add_argument("-o", "--output", type=zip_path, required=True, metavar="FILE.zip", help="the zip to write")


def positive(kind: type) -> Any:
    def number(text: str) -> Any:
        if not 0 < (value := kind(text)) < float("inf"):
            raise argparse.ArgumentTypeError("it must be above 0")
        return value

    return number


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _grade(args: argparse.Namespace) -> None:
    from grader.authoring.course import Course
    from grader.grading.running.launch import Guarding, Trusting

    course = Course.here()
    if not args.path.exists():
        raise Problem(f"There is no {args.path}. Give a notebook, a folder or a zip.")
    outputs.check_options(args)
    jobs = args.jobs or _cores()
    with tempfile.TemporaryDirectory(prefix="grader-") as staging:
        from grader.grading.intake import collect

        download = collect(args.path, Path(staging), [exercise.name for exercise in course.exercises()])
        if not download.submissions:
            raise Problem(f"{args.path} holds no notebook.")
        # First, as it loads the students' libraries while the imports below load the instructor's.
        launcher = Trusting() if args.trust_submissions else Guarding([course.root, args.path, Path(staging)])
        with closing(launcher):
            from tqdm import tqdm

            from grader.grading.classes import ClassRun
            from grader.grading.gradebook.database import locked, opened
            from grader.grading.gradebook.marks import read_marks
            from grader.grading.schemes import Schemes

            with locked(course), opened(course) as db:
                with tqdm(
                    total=len(download.submissions), unit=" notebooks", delay=1, leave=False, disable=None
                ) as bar:
                    run = ClassRun(db, Schemes(course), launcher, TimeLimits(args.timeout))
                    tally = run.grade(download.submissions, jobs, bar.update)
                if tally.unchanged:
                    print(f"{tally.graded} graded now, {tally.unchanged} unchanged since the last run.")
                passed_over = [*download.passed_over, *tally.passed_over]
                print(outputs.write_outputs(course.root, args, read_marks(db, course), tally.pairs, passed_over, jobs))


def _export(args: argparse.Namespace) -> None:
    from grader.authoring.course import Course
    from grader.grading.gradebook.database import locked, opened
    from grader.grading.gradebook.marks import read_marks

    course = Course.here()
    if not course.gradebook.exists():
        raise Problem("Nothing has been graded in this course. Start with: grader grade PATH")
    outputs.check_options(args)
    with locked(course), opened(course) as db:
        print(outputs.write_outputs(course.root, args, read_marks(db, course), None, (), _cores()))


def _gradescope(args: argparse.Namespace) -> None:
    from grader.authoring.course import Course
    from grader.grading.gradebook.database import locked
    from grader.grading.gradescope.bundle import write_bundle
    from grader.grading.schemes import Schemes

    course = Course.here()
    [exercise] = course.exercises([args.exercise])
    with locked(course):
        scheme = Schemes(course)[exercise.name]
    write_bundle(scheme, args.output)
    points = sum(question.points for question in scheme.key.checked) if scheme.key else 0
    print(f"Wrote {args.output}. Set the autograder's points to {points:g}. It holds the grading key: keep it private.")
