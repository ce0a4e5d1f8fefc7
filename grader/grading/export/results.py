"""Marks as they leave the course: with the roster's names, lateness, and the students who handed in nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from grader.grading.export.deadline import lateness, parse_due
from grader.grading.export.matching import Matches
from grader.grading.export.roster import Row
from grader.grading.records import Mark, Receipt, Student


@dataclass(frozen=True)
class Result:
    mark: Mark
    row: Row | None = None
    late: str = ""
    penalty: float = 0.0  # in points

    @property
    def student(self) -> Student:
        return self.mark.receipt.student

    @property
    def score(self) -> float | None:
        return None if self.mark.score is None else max(0.0, self.mark.score - self.penalty)

    @property
    def automatic_score(self) -> float:
        points = sum(question.score or 0.0 for question in self.mark.questions if not question.written)
        return max(0.0, points - self.penalty)

    @property
    def needs_look(self) -> bool:
        return self.mark.needs_look or self.mark.status == "unreadable"


def results_of(
    marks: Sequence[Mark], rows: Mapping[str, Row], deadlines: Mapping[str, str], penalties: Mapping[str, float]
) -> list[Result]:
    """`deadlines` and `penalties` are by exercise; a penalty is the percentage of the maximum that a day costs."""
    due = {exercise: parse_due(text) for exercise, text in deadlines.items()}
    results = []
    for mark in marks:
        row = rows.get(mark.receipt.student.id)
        if row and row.name:
            mark = replace(mark, receipt=replace(mark.receipt, student=replace(mark.receipt.student, name=row.name)))
        late = lateness(mark.receipt, row, due.get(mark.exercise))
        penalty = (
            min(mark.score or 0.0, mark.max_score * penalties.get(mark.exercise, 0) / 100 * late.days) if late else 0
        )
        if late and penalty:
            note = f"Handed in {late.words}: {round(penalty, 2):g} taken off the total."
            mark = replace(mark, note=f"{mark.note} {note}".strip())
        results.append(Result(mark, row, late.words if late else "", penalty))
    return results


def missing(results: Sequence[Result], matches: Matches, exercises: Collection[str]) -> list[Result]:
    """A result for each exercise that a student on the roster has not handed in."""
    maxima = {result.mark.exercise: result.mark.max_score for result in results}
    handed_in = {(result.row, result.mark.exercise) for result in results}
    present = {result.row: result.student for result in results if result.row}
    students: list[tuple[Row | None, Student]] = [*present.items(), *((None, student) for student in matches.absent)]
    return [
        Result(Mark(Receipt(student, ""), exercise, "missing", maxima[exercise], "Nothing was handed in."), row)
        for row, student in students
        for exercise in exercises
        # An unreadable file of no known exercise may be this one.
        if row is None or not {(row, exercise), (row, "")} & handed_in
    ]
