"""Writing one graded submission: its notebooks to autograded/, then its scores."""

import json
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC
from sqlite3 import Connection

from grader.authoring.course import Course
from grader.files import write_file
from grader.grading.engine.grade import Graded, Score
from grader.grading.gradebook.database import put, row_id
from grader.grading.gradebook.entries import Entry, entries_of, save_entry
from grader.grading.gradebook.registering import Registered
from grader.grading.records import Receipt


def store_notebooks(course: Course, entry: Entry, graded: Mapping[str, Graded]) -> None:
    folder = course.autograded / entry.receipt.student.id / entry.exercise
    for name, result in graded.items():
        write_file(folder / f"{name}.ipynb", json.dumps(result.notebook).encode())
    if moment := _timestamp(entry.receipt):
        write_file(folder / "timestamp.txt", f"{moment} UTC".encode(), durable=False)


def _timestamp(receipt: Receipt) -> str | None:
    return f"{receipt.submitted_at.astimezone(UTC):%Y-%m-%d %H:%M:%S.%f}" if receipt.submitted_at else None


def record(db: Connection, entry: Entry, graded: Mapping[str, Graded], ids: Registered) -> None:
    """`graded` is by notebook. Marks and comments given by hand stay, unless the answer that was marked has changed."""
    student = entry.receipt.student
    before = next((old.answers for old in entries_of(db, student.id) if old.exercise == entry.exercise), {})
    row_id(db, "student", {"id": student.id}, {"last_name": student.name or None})
    submission = row_id(db, "submitted_assignment", {"assignment_id": ids.assignment, "student_id": student.id})
    if moment := _timestamp(entry.receipt):
        put(db, "submitted_assignment", {"id": submission}, {"timestamp": moment})
    answers, notes, needs_look = dict(before), list(entry.notes), entry.needs_look

    for name, result in graded.items():
        place = {"notebook_id": ids.notebooks[name], "assignment_id": submission}
        notebook = row_id(db, "submitted_notebook", place, {"flagged": False})
        for cell, cell_id in ids.cells[name, "comment"].items():
            remark = "No response." if cell in result.blanks else None
            put(db, "comment", {"cell_id": cell_id, "notebook_id": notebook}, {"auto_comment": remark})
        for cell, cell_id in ids.cells[name, "grade"].items():
            score, question = result.scores.get(cell, Score(0.0, "not attempted")), f"{name}/{cell}"
            grade = row_id(db, "grade", {"cell_id": cell_id, "notebook_id": notebook}, {"needs_manual_grade": True})
            was, by_hand = db.execute("SELECT auto_score, manual_score FROM grade WHERE id = ?", [grade]).fetchone()
            if by_hand is not None and before.get(question, {}).get("response", score.response) != score.response:
                notes.append(f"The answer to {cell} changed since it was given {by_hand:g}, and needs marking again.")
                by_hand = None
            elif by_hand is not None and None not in (was, score.points) and was != score.points:
                notes.append(f"{cell} now earns {score.points:g} by itself, but keeps the {by_hand:g} given by hand.")
                needs_look = True
            waits = by_hand is None and score.points is None
            put(
                db,
                "grade",
                {"id": grade},
                {"auto_score": score.points, "manual_score": by_hand, "needs_manual_grade": waits},
            )
            answers[question] = {key: value for key, value in vars(score).items() if key != "points"}
    save_entry(db, replace(entry, notes=notes, needs_look=needs_look, answers=answers))
