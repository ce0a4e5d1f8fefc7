"""Opening the gradebook. Beside nbgrader's tables it has two of ours, which nbgrader leaves alone."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout

from grader.authoring.course import Course
from grader.errors import Problem
from grader.files import replacing

OUR_TABLES = """
CREATE TABLE IF NOT EXISTS grader_entry (student TEXT, exercise TEXT, entry TEXT, PRIMARY KEY (student, exercise));
CREATE TABLE IF NOT EXISTS grader_removed (
    submitted_notebook TEXT, cell TEXT, kind TEXT, by_hand, extra_credit, PRIMARY KEY (submitted_notebook, cell, kind)
);
"""


@contextmanager
def locked(course: Course) -> Iterator[None]:
    """One run at a time in a course. The lock ends with the process that holds it, however that ends."""
    course.state.mkdir(mode=0o700, exist_ok=True)
    lock = FileLock(course.state / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        print("Waiting for another run in this course to finish.", file=sys.stderr)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def opened(course: Course) -> Iterator[sqlite3.Connection]:
    """`with connection:` is a transaction."""
    try:
        if not course.gradebook.exists() or not course.gradebook.stat().st_size:
            _create(course.gradebook)
        with closing(sqlite3.connect(course.gradebook, timeout=60, isolation_level="IMMEDIATE")) as connection:
            connection.row_factory = sqlite3.Row
            connection.executescript(OUR_TABLES)
            yield connection
    except sqlite3.DatabaseError as error:
        raise Problem(f"{course.gradebook.name}: {error}. What was saved is kept: mend that, and run again.") from error


def _create(path: Path) -> None:
    """As nbgrader does, but in one step, and without looking for alembic on PATH."""
    from alembic.script import ScriptDirectory
    from nbgrader.api import Base
    from nbgrader.dbutil import ALEMBIC_DIR
    from sqlalchemy import create_engine

    with closing(sqlite3.connect(":memory:")) as memory:
        Base.metadata.create_all(create_engine("sqlite://", creator=lambda: memory))
        memory.execute("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)")
        memory.execute("INSERT INTO alembic_version VALUES (?)", [ScriptDirectory(ALEMBIC_DIR).get_current_head()])
        memory.commit()
        with replacing(path) as draft:
            draft.write_bytes(memory.serialize())


def row_id(db: sqlite3.Connection, table: str, where: dict[str, Any], new: dict[str, Any] | None = None) -> str:
    """The id of the row that has these values, made with those of `new` as well if there is none."""
    found = db.execute(f"SELECT id FROM {table} WHERE {_equal(where, ' AND ')}", list(where.values())).fetchone()
    if found:
        return str(found[0])
    values = {"id": uuid4().hex, **where, **(new or {})}
    db.execute(
        f"INSERT INTO {table} ({', '.join(values)}) VALUES ({', '.join('?' * len(values))})", list(values.values())
    )
    return str(values["id"])


def put(db: sqlite3.Connection, table: str, where: dict[str, Any], values: dict[str, Any]) -> str:
    """Set values in the row that `where` picks, making it if need be."""
    id = row_id(db, table, where, values)
    db.execute(f"UPDATE {table} SET {_equal(values, ', ')} WHERE id = ?", [*values.values(), id])
    return id


def _equal(columns: dict[str, Any], joint: str) -> str:
    return joint.join(f"{column} = ?" for column in columns)
