"""One self-contained page for each student."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from grader.grading.pages.work import marked_work
from grader.grading.pages.writing import write_page
from grader.grading.records import Mark

# A new process must import the libraries and typeset the course's prose again, which takes as long as this many marks.
MARKS_WORTH_A_PROCESS = 250


def write_feedback(marks: Sequence[Mark], folder: Path, jobs: int) -> dict[str, Path]:
    """Write `<student id>.html` for everyone who handed something in, and return the pages by student id."""
    by_student: dict[str, list[Mark]] = defaultdict(list)
    for mark in sorted(marks, key=lambda mark: (not mark.exercise, mark.exercise)):
        by_student[mark.receipt.student.id].append(mark)
    pages = {
        student: folder / f"{student}.html"
        for student, own in by_student.items()
        if any(mark.status != "missing" for mark in own)
    }
    own_marks = [by_student[student] for student in pages]

    folder.mkdir(parents=True, exist_ok=True)
    processes = min(jobs, len(marks) // MARKS_WORTH_A_PROCESS)
    if processes > 1:
        with ProcessPoolExecutor(processes, mp_context=get_context("spawn")) as pool:
            list(pool.map(_write_one, own_marks, pages.values(), chunksize=20))
    else:
        for own, path in zip(own_marks, pages.values(), strict=True):
            _write_one(own, path)
    return pages


def _write_one(marks: list[Mark], path: Path) -> None:
    write_page(
        "feedback.html", path, student=marks[0].receipt.student, marks=marks, marked_work=marked_work, notice=_notice
    )


def _notice(mark: Mark) -> str:
    """The note is written for the instructor. One that asks for a look may voice a suspicion, so it is never shown."""
    if mark.status == "missing":
        return "Nothing was handed in."
    opening = "Your file could not be read, so it has no score." if mark.status == "unreadable" else ""
    if mark.needs_look:
        return f"{opening} Your instructor will look at this submission.".strip()
    if mark.status == "repaired":
        opening = "Your notebook was repaired before it was graded."
    if not opening or not mark.note:
        return opening
    return f"{opening.removesuffix('.')}: {mark.note.removesuffix('.')}."
