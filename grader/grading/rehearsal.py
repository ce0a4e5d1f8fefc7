"""Grading a master and the students' untouched copy, to find the slips that show only when they run."""

from collections.abc import Iterator

from grader.authoring.course import Course, Exercise
from grader.compare.key import Key
from grader.grading.engine.grade import Graded, grade_notebook
from grader.grading.engine.reading import read_notebook
from grader.grading.running.launch import Launcher
from grader.grading.running.limits import TimeLimits
from grader.grading.schemes import scheme_of


def rehearse(course: Course, exercise: Exercise, key: Key, launcher: Launcher) -> Iterator[str]:
    scheme = scheme_of(course, exercise, key, key)
    [release], [path] = scheme.releases, exercise.masters
    master = grade_notebook(read_notebook(path), release, scheme, launcher, TimeLimits())
    yield from (f"the master fails: {error}" for error in _errors(master))
    for name in scheme.answers:
        if (score := master.scores[name]).verdict != "right":
            yield f"the master fails the check of {name}: {' '.join(score.words.split()).rstrip('.') or score.verdict}"

    fresh = grade_notebook(release.untouched, release, scheme, launcher, TimeLimits())
    yield from (f"Run All fails on the students' untouched copy: {error}" for error in _errors(fresh))
    for name in scheme.answers:
        if fresh.scores[name].verdict == "right":
            yield f"the solution to {name} is left outside its markers: the students' copy passes its check"
        elif fresh.scores[name].verdict != "not attempted":
            yield f"the stub of {name} is judged {fresh.scores[name].verdict}, so code is outside its markers"


def _errors(graded: Graded) -> Iterator[str]:
    for cell in graded.notebook["cells"]:
        for output in cell.get("outputs", ()):
            if output["output_type"] == "error":
                start = cell["source"].strip().partition("\n")[0][:50]
                yield f"{output['ename']}: {output['evalue']}, in the cell that starts `{start}`"
