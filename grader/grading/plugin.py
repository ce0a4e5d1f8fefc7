"""The engine inside `nbgrader autograde` and the formgrader's button."""

import atexit
import os
import sys
from datetime import UTC, datetime
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import nbformat
from nbconvert.exporters import NotebookExporter
from nbformat import NotebookNode
from nbgrader.converters import Autograde
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import AssignLatePenalties, NbGraderPreprocessor
from traitlets import Bool, Float
from traitlets.config import Config

from grader.authoring.course import Course
from grader.authoring.release import configure_release
from grader.errors import Problem
from grader.grading.classes import ClassRun
from grader.grading.gradebook.database import locked, opened
from grader.grading.gradebook.entries import entries_of
from grader.grading.records import Receipt, Student, Submission
from grader.grading.running.launch import Guarding, Launcher, Trusting
from grader.grading.running.limits import TimeLimits
from grader.grading.schemes import Schemes


def configure(config: Config, root: str | Path, *, engine: bool = True) -> None:
    """Set nbgrader up for the course in `root`. Without `engine`, nbgrader's own executor marks on the practice key."""
    configure_release(config, Course(Path(root).resolve()))
    # nbgrader looks for alembic on PATH to make a gradebook, which fails in an environment that is not activated.
    scripts = str(Path(sys.executable).parent)
    if scripts not in os.environ.get("PATH", "").split(os.pathsep):
        os.environ["PATH"] = os.pathsep.join([scripts, os.environ.get("PATH", "")])
    if engine:
        config.Autograde.exporter_class = Exporter
        config.Autograde.sanitize_preprocessors = []
        config.Autograde.autograde_preprocessors = [Engine, AssignLatePenalties]


class Exporter(NotebookExporter):
    """Leaves the reading of a submission to the engine, as nbformat refuses files that the engine can repair."""

    def from_filename(self, filename: str, resources: Any = None, **options: Any) -> tuple[Any, dict[str, Any]]:
        if isinstance(self.parent, Autograde) and Engine in self.parent.autograde_preprocessors:
            return self.from_notebook_node(nbformat.v4.new_notebook(), resources, **options)
        return super().from_filename(filename, resources, **options)


class Engine(NbGraderPreprocessor):
    trust_submissions = Bool(False, help="Run students' code without the guards.").tag(config=True)
    timeout = Float(TimeLimits.cell, help="Seconds of processor time for one cell.").tag(config=True)

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        student, exercise, notebook = (resources["nbgrader"][name] for name in ("student", "assignment", "notebook"))
        folders = CourseDirectory(config=self.config)
        course = Course(Path(folders.root).resolve())
        handed_in = Path(folders.format_path(folders.submitted_directory, student, exercise))
        stored = course.autograded / student / exercise / f"{notebook}.ipynb"
        with locked(course), opened(course) as db:
            stored.unlink(missing_ok=True)  # nbgrader has decided that it is to be graded
            run = ClassRun(
                db,
                _schemes(course, _last_edit(course)),
                _launcher(course, self.trust_submissions),
                TimeLimits(self.timeout),
            )
            run.grade(
                submissions_in(handed_in, student, exercise, folders.get_existing_timestamp(str(handed_in))), 1, int
            )
            entry = next((entry for entry in entries_of(db, student) if entry.exercise == exercise), None)
        for note in [*entry.notes, *entry.remarks] if entry else ():
            self.log.warning("%s, %s: %s", student, exercise, note)
        if not stored.exists():
            raise Problem(f"{handed_in / stored.name} was not graded as {exercise}.")
        return nbformat.read(stored, as_version=4), resources


def submissions_in(folder: Path, student: str, exercise: str, time: datetime | None) -> list[Submission]:
    return [
        Submission(
            Receipt(Student(student), f"{student}/{exercise}/{path.name}", time and time.replace(tzinfo=UTC)),
            path,
            exercise=exercise,
            side_files=folder,
            fault="The file is a link." * path.is_symlink(),
        )
        for path in folder.glob("*.ipynb")
    ]


def _last_edit(course: Course) -> int:
    return max(path.stat().st_mtime_ns for path in [course.root / "nbgrader_config.py", *course.solutions.rglob("*")])


@lru_cache(maxsize=1)
def _schemes(course: Course, _edited: int) -> Schemes:
    return Schemes(course)


@cache
def _launcher(course: Course, trusting: bool) -> Launcher:
    launcher = Trusting() if trusting else Guarding([course.root])
    atexit.register(launcher.close)
    return launcher
