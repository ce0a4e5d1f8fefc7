"""Bringing the gradebook's record of an exercise up to date, which nbgrader refuses once there are submissions."""

import json
from dataclasses import dataclass
from sqlite3 import Connection

from grader.grading.engine.scheme import Part, Release, Scheme
from grader.grading.gradebook.database import put, row_id

TABLES = {"GradeCell": "grade_cells", "SolutionCell": "solution_cells", "TaskCell": "task_cells"}
# By table: the kinds of cell that have a row there for each submission, and the columns that are filled in by hand.
BY_HAND = {
    "grade": (("GradeCell", "TaskCell"), "manual_score", "extra_credit"),
    "comment": (("SolutionCell", "TaskCell"), "manual_comment", "NULL"),
}


@dataclass(frozen=True)
class Registered:
    """The gradebook's ids."""

    assignment: str
    notebooks: dict[str, str]
    cells: dict[tuple[str, str], dict[str, str]]  # by notebook and table, then by grade id


def register(db: Connection, scheme: Scheme, course_id: str = "") -> Registered:
    assignment = row_id(db, "assignment", {"name": scheme.exercise}, {"course_id": course_id})
    notebooks = {
        release.name: put(
            db,
            "notebook",
            {"name": release.name, "assignment_id": assignment},
            {"kernelspec": json.dumps(release.kernel)},
        )
        for release in scheme.releases
    }
    releases = {release.name: release for release in scheme.releases}
    cells = {}
    # A notebook that left the exercise keeps its row, and loses its cells.
    for id, name in db.execute("SELECT id, name FROM notebook WHERE assignment_id = ?", [assignment]).fetchall():
        ids = _register_cells(db, id, releases.get(name, Release(name, [], {})))
        for table, (kinds, _, _) in BY_HAND.items():
            cells[name, table] = {cell: cell_id for (cell, kind), cell_id in ids.items() if kind in kinds}
            _add_rows(db, id, table, cells[name, table])
    return Registered(assignment, notebooks, cells)


def _kinds(part: Part) -> list[str]:
    roles = {"grade": "GradeCell", "solution": "SolutionCell", "task": "TaskCell"}
    return [kind for role, kind in roles.items() if part.label.get(role)]


def _register_cells(db: Connection, notebook: str, release: Release) -> dict[tuple[str, str], str]:
    ids = {}
    db.execute("DELETE FROM source_cell WHERE notebook_id = ?", [notebook])
    for part in (part for part in release.parts if part.label):
        source = {"cell_type": part.kind, "locked": part.is_locked, "source": part.recorded}
        place = {"name": part.grade_id, "notebook_id": notebook}
        row_id(db, "source_cell", place, source | {"checksum": part.label.get("checksum")})
        for kind in _kinds(part):
            id = ids[part.grade_id, kind] = row_id(db, "base_cell", place | {"type": kind})
            if kind == "SolutionCell":
                row_id(db, TABLES[kind], {"id": id})
            else:
                put(db, TABLES[kind], {"id": id}, {"max_score": part.label["points"], "cell_type": part.kind})
    for id, name, kind in db.execute(
        "SELECT id, name, type FROM base_cell WHERE notebook_id = ?", [notebook]
    ).fetchall():
        if (name, kind) not in ids:
            _remove_cell(db, id, name, kind)
    return ids


def _remove_cell(db: Connection, id: str, name: str, kind: str) -> None:
    """What was given by hand is set aside, and comes back if the question does."""
    for table, (_, by_hand, extra) in BY_HAND.items():
        db.execute(
            f"INSERT OR REPLACE INTO grader_removed SELECT notebook_id, ?, ?, {by_hand}, {extra} FROM {table} "
            f"WHERE cell_id = ? AND coalesce({by_hand}, {extra}) IS NOT NULL",
            [name, table, id],
        )
        db.execute(f"DELETE FROM {table} WHERE cell_id = ?", [id])
    for table in (TABLES[kind], "base_cell"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", [id])


def _add_rows(db: Connection, notebook: str, table: str, cells: dict[str, str]) -> None:
    """Give earlier submissions a row for each new cell."""
    for name, cell in cells.items():
        lacking = db.execute(
            "SELECT s.id, by_hand, r.extra_credit FROM submitted_notebook s LEFT JOIN grader_removed r "
            "ON r.submitted_notebook = s.id AND r.cell = ? AND r.kind = ? WHERE s.notebook_id = ? "
            f"AND s.id NOT IN (SELECT notebook_id FROM {table} WHERE cell_id = ?)",
            [name, table, notebook, cell],
        )
        for submitted, by_hand, extra in lacking.fetchall():
            grade = {"extra_credit": extra, "needs_manual_grade": by_hand is None} if table == "grade" else {}
            row_id(db, table, {"cell_id": cell, "notebook_id": submitted}, {BY_HAND[table][1]: by_hand, **grade})
            db.execute(
                "DELETE FROM grader_removed WHERE submitted_notebook = ? AND cell = ? AND kind = ?",
                [submitted, name, table],
            )
