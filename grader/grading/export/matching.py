"""Which row of the roster is whose. An id decides; a name alone only raises a doubt."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from grader.errors import Problem
from grader.grading.export.roster import Roster, Row
from grader.grading.records import Student

# These number their students themselves, so the same number anywhere else is a coincidence.
_OWN_NUMBERS = ("canvas", "moodle")


@dataclass(frozen=True)
class Matches:
    rows: dict[str, Row]  # by student id
    unmatched: dict[str, str]  # by student id: why, and what to do
    by_name: list[Student]
    absent: list[Student]  # on the roster, and neither matched nor in doubt


class _Index:
    def __init__(self, roster: Roster) -> None:
        self.roster = roster
        self.exact: dict[str, list[tuple[Row, int]]] = defaultdict(list)
        self.loose: dict[str, list[tuple[Row, int]]] = defaultdict(list)
        self.names: dict[str, list[Row]] = defaultdict(list)
        for row in roster.rows:
            for column, each in enumerate(row.ids):
                if each:
                    self.exact[unicodedata.normalize("NFC", each)].append((row, column))
                    self.loose[_loose(each)].append((row, column))
            for spelling in {_sorted_name(row.name), "".join(_words(row.name))} - {""}:
                self.names[spelling].append(row)

    def with_id(self, ids: Collection[str], *, first_column: bool = False) -> list[Row]:
        for table, keys in ((self.exact, ids), (self.loose, [_loose(each) for each in ids])):
            if rows := [row for key in keys for row, column in table.get(key, ()) if not (first_column and column)]:
                return list(dict.fromkeys(rows))
        return []

    def with_name(self, student: Student) -> list[Row]:
        name = student.name or student.id
        spellings = [name, *(name.removeprefix(f"{alias} ") for alias in student.aliases)]
        keys = [key for each in spellings for key in (_sorted_name(each), "".join(_words(each)))]
        return list(dict.fromkeys(row for key in keys for row in self.names.get(key, ())))


def match(students: Collection[Student], roster: Roster, told: Mapping[str, str]) -> Matches:
    """`told` gives, by student id, the roster id that the instructor has settled on."""
    index = _Index(roster)
    found = {student.id: _by_id(student, index, told) for student in students}
    namesakes = Counter(_sorted_name(student.name) for student in students)
    taken = {row for rows in found.values() for row in rows}
    by_name = []
    for student in students:
        # Brightspace's download has no id that its gradebook is known to have, which leaves the full name.
        if student.platform == "brightspace" and not found[student.id]:
            rows = index.with_name(student)
            if len(rows) == 1 and namesakes[_sorted_name(student.name)] == 1 and rows[0] not in taken:
                found[student.id] = rows
                by_name.append(student)
    settled = {found[student.id][0] for student in students if student.id in told}
    claimants = defaultdict(list)
    for student in students:
        for row in found[student.id]:
            claimants[row].append(student.id)

    matched, unmatched, in_doubt = {}, {}, set()
    for student in students:
        rows = found[student.id]
        if student.id in told or (len(rows) == 1 and len(claimants[rows[0]]) == 1 and rows[0] not in settled):
            matched[student.id] = rows[0]
            continue
        guesses = rows or [row for row in index.with_name(student) if row not in claimants]
        in_doubt.update(guesses)
        unmatched[student.id] = _doubt(student, guesses, claimants if rows else {})
    absent = [row for row in roster.rows if row not in claimants and row not in in_doubt]
    column = _usual_column(matched)
    return Matches(
        matched,
        unmatched,
        [student for student in by_name if student.id in matched],
        list(dict.fromkeys(Student(row.ids[column] or row.id, row.name, roster.platform) for row in absent)),
    )


def _by_id(student: Student, index: _Index, told: Mapping[str, str]) -> list[Row]:
    if student.id in told:
        rows = index.with_id([told[student.id]], first_column=True) or index.with_id([told[student.id]])
        if len(rows) != 1:
            raise Problem(
                f"{len(rows)} rows of the roster have the id {told[student.id]}. "
                f"Give --match {student.id}=ID with the id of one row, or --match {student.id}= to take it back."
            )
        return rows
    platform = index.roster.platform
    if student.platform == "brightspace":
        named = index.with_name(student)
        by_username = [row for row in index.with_id(student.aliases) if row in named or not row.name]
        return by_username or [row for row in index.with_id([student.id]) if row in named]
    if student.platform in _OWN_NUMBERS and platform:
        return index.with_id([student.id], first_column=True) if platform == student.platform else []
    return index.with_id([student.id, *student.aliases])


def _doubt(student: Student, guesses: list[Row], claimants: Mapping[Row, list[str]]) -> str:
    fix = f"Settle it with --match {student.id}=ID."
    if not guesses:
        return f"is not on the roster, so has no mark in upload.csv. {fix}"
    rows = " or ".join(f"{row.id} ({row.name})" if row.name else row.id for row in guesses)
    if rivals := [other for row in guesses for other in claimants.get(row, ()) if other != student.id]:
        return f"may be the roster's {rows}, but so may {', '.join(rivals)}. Nothing was filled in. {fix}"
    reason = "the id fits more than one row" if claimants else "only the name fits"
    return f"may be the roster's {rows}, but {reason}. Nothing was filled in. {fix}"


def _usual_column(matched: Mapping[str, Row]) -> int:
    """The id column that the submissions go by, so that missing students are named in the same way."""
    used = Counter(row.ids.index(student) for student, row in matched.items() if student in row.ids)
    return used.most_common(1)[0][0] if used else 0


def _loose(text: str) -> str:
    """Excel drops an id's leading zeros, and people change its case."""
    return text.lstrip("0") if text.isdigit() else unicodedata.normalize("NFC", text).casefold()


def _words(name: str) -> list[str]:
    return re.findall(r"[^\s,._'’-]+", unicodedata.normalize("NFC", name).casefold())


def _sorted_name(name: str) -> str:
    return " ".join(sorted(_words(name)))
