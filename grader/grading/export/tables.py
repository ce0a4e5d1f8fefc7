"""marks.csv and questions.csv."""

import csv
import io
from collections.abc import Iterable, Sequence

from grader.grading.export.results import Result

_MARK_COLUMNS = ("student", "exercise", "score", "max_score", "status", "note")
_FURTHER_COLUMNS = ("name", "needs_look", "awaits_marking", "late", "penalty", "submitted_at", "file")
_QUESTION_COLUMNS = ("student", "exercise", "question", "score", "max_score", "verdict")

Cell = str | float | bool | None


def marks_table(results: Sequence[Result]) -> bytes:
    return _table(_MARK_COLUMNS + _FURTHER_COLUMNS, map(_mark_row, results))


def _mark_row(result: Result) -> Sequence[Cell]:
    mark, receipt = result.mark, result.mark.receipt
    moment = receipt.submitted_at.isoformat(" ", "seconds") if receipt.submitted_at else ""
    return (
        *(result.student.id, mark.exercise, result.score, mark.max_score, mark.status, mark.note),
        *(result.student.name, result.needs_look, mark.awaits_marking, result.late, result.penalty or None),
        *(moment, receipt.origin),
    )


def questions_table(results: Sequence[Result]) -> bytes:
    rows = (
        (result.student.id, result.mark.exercise, each.question, each.score, each.max_score, each.verdict)
        for result in results
        if result.score is not None
        for each in result.mark.questions
    )
    return _table(_QUESTION_COLUMNS, rows)


def _table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    writer.writerows([_shown(cell) for cell in row] for row in rows)
    return text.getvalue().encode(errors="replace")


def _shown(cell: Cell) -> str:
    if cell is None or isinstance(cell, bool):
        return "yes" if cell else ""
    if isinstance(cell, str):
        # A spreadsheet would run such a cell as a formula.
        return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
    return f"{round(cell, 4):.10g}"
