"""The plain data that the stages of grading hand to one another."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

Status = Literal["graded", "repaired", "unreadable", "missing"]


@dataclass(frozen=True)
class Student:
    """`id` names the student in the gradebook and in marks.csv, and is safe as the name of a folder."""

    id: str
    name: str = ""
    platform: str = ""
    aliases: tuple[str, ...] = ()  # what else a roster may know them by: an address, or the id before it was made safe


@dataclass(frozen=True)
class Receipt:
    """What is known about one handed-in file without opening it. The gradebook keeps it, as JSON."""

    student: Student
    origin: str  # the file's path inside the download
    submitted_at: datetime | None = None  # without a zone where the platform gives none
    late: bool | None = None  # the platform's own flag, where it has one
    return_as: str = ""  # the name under which the platform takes a feedback page back, where it does


@dataclass(frozen=True)
class Submission:
    """A file that is, or was meant to be, a notebook."""

    receipt: Receipt
    path: Path  # where it can be read now
    attempt: tuple[float, ...] = ()  # orders a student's files by the platform's record; equal where it has none
    exercise: str = ""  # the exercise, where the download's layout names it
    side_files: Path | None = None  # a folder of this student's own files that belong with the notebook
    fault: str = ""  # why it is unreadable, where that is known without opening `path`


@dataclass(frozen=True)
class QuestionMark:
    question: str
    score: float | None  # None while a written answer waits to be marked
    max_score: float
    verdict: str  # right, wrong, error, not attempted; for a written answer also marked or needs marking
    written: bool = False
    mistake: str = ""  # the name of the listed mistake or general diagnosis, if one fitted
    words: str = ""  # the diagnosis in Markdown with $mathematics$; it holds no grading probe
    comment: str = ""  # the instructor's, from the formgrader


@dataclass(frozen=True)
class Mark:
    """One student's result for one exercise, as the gradebook has it now."""

    receipt: Receipt
    exercise: str  # empty for an unreadable file whose exercise cannot be told
    status: Status
    max_score: float
    note: str = ""
    needs_look: bool = False
    questions: tuple[QuestionMark, ...] = ()
    notebooks: tuple[Path, ...] = ()  # in autograded/

    @property
    def score(self) -> float | None:
        """The points given so far, or None where nothing could be graded."""
        if self.status in ("unreadable", "missing"):
            return None
        return sum(question.score or 0.0 for question in self.questions)

    @property
    def awaits_marking(self) -> bool:
        return any(question.score is None for question in self.questions)
