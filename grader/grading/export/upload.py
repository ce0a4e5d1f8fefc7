"""upload.csv: the roster with marks filled in, and nothing else touched."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from grader.grading.export.results import Result
from grader.grading.export.roster import Column, Roster
from grader.grading.export.sheet import number

# Any other text in a cell is somebody's decision, such as EX or Exempt.
_NO_MARK_YET = re.compile(r"[-–—]?|(needs (grading|marking)|in progress|ungraded|not graded).*", re.I)


@dataclass
class Upload:
    content: bytes = b""
    filled: Counter[Column] = field(default_factory=Counter)
    changed: int = 0  # marks that replaced a different one
    waiting: int = 0  # rows left for written marking
    held: list[tuple[Result, str]] = field(default_factory=list)  # other rows left as they were, and why


def fill(roster: Roster, columns: Mapping[str, Column], results: Sequence[Result], *, auto_only: bool) -> Upload:
    cells = defaultdict(list)
    for result in results:
        if result.row and result.mark.exercise in columns:
            cells[result.row, columns[result.mark.exercise]].append(result)
    upload = Upload()
    changes = _new_columns(roster, set(columns.values()))
    decimal = _decimal_sign(roster)
    for (row, column), parts in cells.items():
        if all(part.score is None for part in parts):
            continue
        old = roster.sheet.lines[row.line][column.index]
        points = sum(part.automatic_score if auto_only else part.score or 0.0 for part in parts)
        if row.is_locked:
            upload.held.append((parts[0], "the LMS has locked this mark"))
        elif number(old) is None and not _NO_MARK_YET.fullmatch(old):
            upload.held.append((parts[0], f"the roster says '{old}'"))
        elif any(part.mark.awaits_marking for part in parts) and not auto_only:
            upload.waiting += 1
        elif reason := _reason_to_hold(parts, columns, column, auto_only):
            upload.held.append((parts[0], reason))
        else:
            out_of = sum(part.mark.max_score for part in parts)
            value = round(points * column.maximum / out_of if column.maximum and out_of else points, 2)
            if any(part.needs_look for part in parts) and value < (number(old) or 0):
                upload.held.append((parts[0], "a lower mark that needs a look is yours to enter"))
                continue
            upload.filled[column] += 1
            if number(old) != value:
                upload.changed += number(old) is not None
                changes[row.line, column.index] = f"{value:.2f}".replace(".", decimal)
    upload.content = roster.sheet.with_cells(changes)
    return upload


def _reason_to_hold(parts: Sequence[Result], columns: Mapping[str, Column], column: Column, auto_only: bool) -> str:
    exercises = [part.mark.exercise for part in parts]
    if len(set(exercises)) < len(exercises):
        return "two submissions are matched to this row"
    if len(exercises) < sum(each == column for each in columns.values()) or any(
        part.mark.status == "unreadable" for part in parts
    ):
        return "a part of the sum is unreadable"
    if any(part.needs_look and not (part.automatic_score if auto_only else part.score) for part in parts):
        return "a 0 that needs a look is yours to enter"
    return ""


def _new_columns(roster: Roster, columns: set[Column]) -> dict[tuple[int, int], str]:
    """The header and the empty cells of each column that a plain table gains."""
    added = sorted(columns - set(roster.columns), key=lambda column: column.index)
    blanks = {(row.line, column.index): "" for row in roster.rows for column in added}
    return blanks | {(roster.header, column.index): column.header for column in added}


def _decimal_sign(roster: Roster) -> str:
    """The one that the file's numbers use. Without any, semicolons between cells imply a decimal comma."""
    signs = Counter(
        match[1]
        for line in roster.sheet.lines[roster.header + 1 :]
        for cell in line.cells
        if (match := re.fullmatch(r"\d+([.,])\d\d?", cell))
    )
    return signs.most_common(1)[0][0] if signs else "," if roster.sheet.delimiter == ";" else "."
