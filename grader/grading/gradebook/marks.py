"""Reading the marks as they stand, with what was given by hand."""

from collections import defaultdict
from collections.abc import Iterator
from sqlite3 import Connection, Row

from grader.authoring.course import Course
from grader.grading.gradebook.entries import Entry, entries_of
from grader.grading.records import Mark, QuestionMark, Receipt, Student

_CELLS = """
    SELECT a.name AS exercise, n.name AS notebook, c.name AS cell, c.id, n.id AS notebook_id, place.rowid AS place,
           coalesce(g.max_score, t.max_score) AS max_score, t.id IS NOT NULL OR NOT place.locked AS written
    FROM base_cell c JOIN notebook n ON n.id = c.notebook_id JOIN assignment a ON a.id = n.assignment_id
    JOIN source_cell place ON place.notebook_id = n.id AND place.name = c.name
    LEFT JOIN grade_cells g ON g.id = c.id LEFT JOIN task_cells t ON t.id = c.id
    WHERE c.type != 'SolutionCell' ORDER BY n.name, place.rowid"""
_SUBMITTED = (
    "JOIN submitted_notebook sn ON sn.id = x.notebook_id JOIN submitted_assignment s ON s.id = sn.assignment_id"
)


def read_marks(db: Connection, course: Course) -> list[Mark]:
    cells: dict[str, list[Row]] = defaultdict(list)
    for row in db.execute(_CELLS):
        cells[row["exercise"]].append(row)
    grades = {
        (row["student_id"], row["cell_id"]): row
        for row in db.execute(f"SELECT s.student_id, x.* FROM grade x {_SUBMITTED}")
    }
    comments = {
        (student, notebook, cell): comment
        for student, notebook, cell, comment in db.execute(
            f"SELECT s.student_id, c.notebook_id, c.name, manual_comment FROM comment x {_SUBMITTED} "
            "JOIN base_cell c ON c.id = x.cell_id WHERE manual_comment IS NOT NULL"
        )
    }
    marks = []
    for entry in _entries(db):
        student, rows = entry.receipt.student.id, cells[entry.exercise]
        notebooks = list(dict.fromkeys(row["notebook"] for row in rows))
        questions = []
        for row in rows if entry.status != "unreadable" else ():
            # nbgrader takes a comment on the answer's cell, not on its check.
            names = (row["cell"], f"{row['cell']}-answer")
            comment = next((text for name in names if (text := comments.get((student, row["notebook_id"], name)))), "")
            questions.append(_question(entry, row, grades.get((student, row["id"])), comment, len(notebooks) > 1))
        notes = [*entry.notes, *entry.remarks]
        if ungraded := [q.question for q in questions if q.score is None and not q.written]:
            notes.append(f"Not yet graded on {', '.join(ungraded)}: grade this submission again.")
        paths = (course.autograded / student / entry.exercise / f"{name}.ipynb" for name in notebooks)
        marks.append(
            Mark(
                entry.receipt,
                entry.exercise,
                entry.status,
                sum(row["max_score"] for row in rows),
                " ".join(notes),
                entry.needs_look or bool(ungraded),
                tuple(questions),
                tuple(path for path in paths if questions and path.exists()),
            )
        )
    return marks


def _entries(db: Connection) -> Iterator[Entry]:
    """Ours, and one made up for each submission that nbgrader's own executor graded."""
    submitted = defaultdict(set)
    for student, exercise in db.execute(
        "SELECT student_id, name FROM submitted_assignment JOIN assignment a ON a.id = assignment_id"
    ):
        submitted[student].add(exercise)
    for student in sorted({*submitted, *(row[0] for row in db.execute("SELECT student FROM grader_entry"))}):
        ours = {entry.exercise: entry for entry in entries_of(db, student)}
        for exercise in sorted({*submitted[student], *ours}):
            yield ours.get(exercise) or Entry(Receipt(Student(student), f"{student}/{exercise}"), exercise, "graded")


def _question(entry: Entry, cell: Row, grade: Row | None, comment: str, several_notebooks: bool) -> QuestionMark:
    name = f"{cell['notebook']}/{cell['cell']}"
    answer = entry.answers.get(name, {})
    by_hand = grade["manual_score"] if grade else None
    score = by_hand if by_hand is not None else grade["auto_score"] if grade else None
    if score is None:
        verdict = "needs marking"
    elif cell["written"] and by_hand is not None:
        verdict = "marked"
    else:
        verdict = answer.get("verdict") or ("right" if score >= cell["max_score"] else "wrong")
    return QuestionMark(
        name if several_notebooks else cell["cell"],
        None if score is None or grade is None else score + (grade["extra_credit"] or 0),
        cell["max_score"],
        verdict,
        bool(cell["written"]),
        answer.get("mistake", ""),
        answer.get("words", ""),
        comment,
    )
