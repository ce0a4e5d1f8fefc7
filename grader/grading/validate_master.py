"""Grading a master and the students' untouched copy, to find the slips that show only when they run."""

from collections.abc import Iterator
from typing import Any

from grader.compare.key import Key
from grader.course import Course, Exercise
from grader.grading.build_scheme import scheme_of
from grader.grading.notebook.grade_attempt import grade_attempt
from grader.grading.notebook.read_notebook import read_notebook
from grader.grading.sandbox.launch import Launcher
from grader.grading.sandbox.limits import TimeLimits


def validate_master(course: Course, exercise: Exercise, key: Key, launcher: Launcher) -> Iterator[str]:
    scheme = scheme_of(course, exercise, key, key)
    [release], [path] = scheme.releases, exercise.masters
    master, ran = grade_attempt(read_notebook(path), release, scheme, launcher, TimeLimits())
    yield from (f"the master fails: {error}" for error in _errors(ran))
    for score in master.questions:
        if (name := score.question) in scheme.answers and score.verdict != "right":
            yield f"the master fails the check of {name}: {' '.join(score.words.split()).rstrip('.') or score.verdict}"

    fresh, ran = grade_attempt(release.untouched, release, scheme, launcher, TimeLimits())
    yield from (f"Run All fails on the students' untouched copy: {error}" for error in _errors(ran))
    verdicts = {score.question: score.verdict for score in fresh.questions}
    for name in scheme.answers:
        if verdicts[name] == "right":
            yield f"the solution to {name} is left outside its markers: the students' copy passes its check"
        elif verdicts[name] != "not attempted":
            yield f"the stub of {name} is judged {verdicts[name]}, so code is outside its markers"


def _errors(notebook: dict[str, Any]) -> Iterator[str]:
    for cell in notebook["cells"]:
        for output in cell.get("outputs", ()):
            if output["output_type"] == "error":
                start = cell["source"].strip().partition("\n")[0][:50]
                yield f"{output['ename']}: {output['evalue']}, in the cell that starts `{start}`"
