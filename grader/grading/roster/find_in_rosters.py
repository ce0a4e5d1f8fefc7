"""Finding a student who is on a roster but has handed in nothing yet."""

from contextlib import suppress
from pathlib import Path

from grader.errors import UserError
from grader.grading.marks.identify_students import name_key
from grader.grading.records import Student
from grader.grading.roster.read_roster import read_roster
from grader.grading.roster.take_roster import ids_of
from grader.grading.store.term import Term


def find_in_rosters(root: Path, term: Term, text: str) -> Student | None:
    """By any id or by the full name. The student's id is one that holds from week to week."""
    folders = sorted(term.folders.values(), key=lambda folder: -folder.used_at)
    for path in dict.fromkeys(folder.roster for folder in folders if folder.roster):
        with suppress(UserError):  # an old week's roster may be gone
            roster = read_roster(root / path)
            rows = [row for row in roster.rows if text.casefold() in map(str.casefold, row.ids)]
            rows = rows or [row for row in roster.rows if name_key(row.name) == name_key(text)]
            if len(rows) == 1 and (ids := ids_of(rows[0], roster)):
                return Student(ids[0], rows[0].name)
    return None
