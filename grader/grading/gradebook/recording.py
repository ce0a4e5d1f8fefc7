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
    before = next((old for old in entries_of(db, student.id) if old.exercise == entry.exercise), entry)
    row_id(db, "student", {"id": student.id}, {"last_name": student.name or None})
    submission = row_id(db, "submitted_assignment", {"assignment_id": ids.assignment, "student_id": student.id})
    if moment := _timestamp(entry.receipt):
        put(db, "submitted_assignment", {"id": submission}, {"timestamp": moment})
    entry = replace(entry, answers=dict(before.answers), by_hand=dict(before.by_hand), notes=list(entry.notes))
    doubts, lost = [], 0.0

    for name, result in graded.items():
        place = {"notebook_id": ids.notebooks[name], "assignment_id": submission}
        notebook = row_id(db, "submitted_notebook", place, {"flagged": False})
        for cell, cell_id in ids.cells[name, "comment"].items():
            remark = "No response." if cell in result.blanks else None
            put(db, "comment", {"cell_id": cell_id, "notebook_id": notebook}, {"auto_comment": remark})
        for cell, cell_id in ids.cells[name, "grade"].items():
            score = result.scores.get(cell, Score(0.0, "not attempted"))
            grade = row_id(db, "grade", {"cell_id": cell_id, "notebook_id": notebook}, {"needs_manual_grade": True})
            was, by_hand = db.execute("SELECT auto_score, manual_score FROM grade WHERE id = ?", [grade]).fetchone()
            by_hand = _mark_by_hand(entry, f"{name}/{cell}", score, by_hand)
            if was is not None and score.points is not None:
                lost += was - score.points
                if by_hand is not None and was != score.points:
                    doubts.append(
                        f"{cell} now earns {score.points:g} by itself, but keeps the {by_hand:g} given by hand."
                    )
            waits = by_hand is None and score.points is None
            put(
                db,
                "grade",
                {"id": grade},
                {"auto_score": score.points, "manual_score": by_hand, "needs_manual_grade": waits},
            )
    if lost > 0 and before.work != entry.work:
        doubts.append(f"This file earns {lost:g} less than the one that it replaces, {before.receipt.origin}.")
    save_entry(db, replace(entry, notes=[*entry.notes, *doubts], needs_look=entry.needs_look or bool(doubts)))


def _mark_by_hand(entry: Entry, question: str, score: Score, given: float | None) -> float | None:
    """A mark belongs to the response that it was given for. It is set aside, and comes back, with that response."""
    marked = entry.answers.get(question, {}).get("response", score.response)
    entry.answers[question] = {key: value for key, value in vars(score).items() if key != "points"}
    if marked == score.response:
        return given
    if given is not None:
        entry.by_hand[f"{question} {marked}"] = given
    restored = entry.by_hand.pop(f"{question} {score.response}", None)
    if given is not None and restored is None:
        cell = question.partition("/")[2]
        entry.notes.append(f"The answer to {cell} changed since it was given {given:g}, and needs marking again.")
    return restored
