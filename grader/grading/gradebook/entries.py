"""What the gradebook keeps of a submission beyond nbgrader's scores."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from datetime import datetime
from sqlite3 import Connection

from grader.errors import Problem
from grader.grading.records import Receipt, Status, Student

FORMAT = 1
_ENTRIES = """
    SELECT entry, s.id FROM grader_entry e LEFT JOIN assignment a ON a.name = e.exercise
    LEFT JOIN submitted_assignment s ON s.assignment_id = a.id AND s.student_id = e.student WHERE e.student = ?"""


@dataclass(frozen=True)
class Entry:
    receipt: Receipt
    exercise: str
    status: Status
    notes: list[str] = field(default_factory=list)  # from grading
    needs_look: bool = False
    remarks: list[str] = field(default_factory=list)  # about the student's other files
    digest: str = ""  # of all that the marks depend on
    work: str = ""  # a digest of the notebooks alone
    by_hand: dict[str, float] = field(default_factory=dict)  # marks set aside, by question and response
    answers: dict[str, dict[str, str]] = field(
        default_factory=dict
    )  # verdict, mistake, words and response, by question


def save_entry(db: Connection, entry: Entry) -> None:
    text = json.dumps({"format": FORMAT, **asdict(entry)}, default=datetime.isoformat)
    db.execute("INSERT OR REPLACE INTO grader_entry VALUES (?, ?, ?)", [entry.receipt.student.id, entry.exercise, text])


def entries_of(db: Connection, student: str) -> Iterator[Entry]:
    for text, submitted in db.execute(_ENTRIES, [student]).fetchall():
        data = json.loads(text)
        if not submitted and data["status"] != "unreadable":
            continue  # it was removed with nbgrader's own tools
        if data.pop("format") > FORMAT:
            raise Problem("The gradebook was written by a newer grader. Upgrade this one.")
        receipt = data["receipt"]
        receipt["student"] = Student(**receipt["student"] | {"aliases": tuple(receipt["student"]["aliases"])})
        receipt["submitted_at"] = receipt["submitted_at"] and datetime.fromisoformat(receipt["submitted_at"])
        yield Entry(**data | {"receipt": Receipt(**receipt)})
