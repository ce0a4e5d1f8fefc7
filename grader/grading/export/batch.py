"""What each out folder remembers between runs."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from grader.errors import Problem
from grader.files import write_file
from grader.grading.export.options import Options
from grader.grading.records import Mark

_FORMAT = 1
FORGET = "none"


@dataclass(frozen=True)
class Batch:
    """Deadlines, penalties and columns are by exercise, so that one week's do not pass to the next."""

    pairs: list[list[str]] | None = None  # [student id, exercise]; None for the whole gradebook
    latest: list[str] = field(default_factory=list)  # the exercises of the last grading run
    passed_over: dict[str, str] = field(default_factory=dict)  # a remark for each file, by origin
    roster: str = ""
    matches: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    deadlines: dict[str, str] = field(default_factory=dict)
    penalties: dict[str, float] = field(default_factory=dict)

    def select(self, marks: Sequence[Mark]) -> list[Mark]:
        pairs = {tuple(pair) for pair in self.pairs or ()}
        return [mark for mark in marks if self.pairs is None or (mark.receipt.student.id, mark.exercise) in pairs]

    def with_graded(self, graded: Collection[tuple[str, str]], passed_over: dict[str, str]) -> "Batch":
        pairs = None if self.pairs is None else sorted({*map(tuple, self.pairs), *graded})
        return replace(
            self,
            pairs=None if pairs is None else [list(pair) for pair in pairs],
            latest=sorted({exercise for _, exercise in graded if exercise}) or self.latest,
            passed_over=self.passed_over | passed_over,
        )

    def with_options(self, options: Options, exercises: Collection[str], root: Path) -> "Batch":
        """What is given now replaces what was given before, for these exercises."""
        roster = self.roster
        if options.roster:
            roster = "" if str(options.roster) == FORGET else _portable(options.roster, root)
        deadlines = self.deadlines | (dict.fromkeys(exercises, options.due) if options.due else {})
        penalty = options.late_penalty
        return replace(
            self,
            roster=roster,
            matches={student: told for student, told in (self.matches | dict(options.matches)).items() if told},
            deadlines={exercise: due for exercise, due in deadlines.items() if due != FORGET},
            penalties=self.penalties | ({} if penalty is None else dict.fromkeys(exercises, penalty)),
        )


class Batches:
    """The record of a course's out folders."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._path = root / ".grader" / "batches.json"
        self._batches: dict[str, Batch] = {}  # the last one used comes last
        if self._path.exists():
            try:
                record = json.loads(self._path.read_bytes())
                if record["format"] != _FORMAT:
                    raise Problem(f"{self._path} is from another version of grader. Use that, or delete the file.")
                self._batches = {out: Batch(**fields) for out, fields in record["batches"].items()}
            except (ValueError, KeyError, TypeError, AttributeError):
                raise Problem(
                    f"{self._path} is damaged. Delete it, and give the options again; no mark is in it."
                ) from None

    @property
    def last_folder(self) -> Path | None:
        return self._root / next(reversed(self._batches)) if self._batches else None

    def get(self, out: Path) -> Batch | None:
        return self._batches.get(_portable(out, self._root))

    def save(self, out: Path, batch: Batch) -> None:
        key = _portable(out, self._root)
        self._batches = {other: each for other, each in self._batches.items() if other != key} | {key: batch}
        record = {"format": _FORMAT, "batches": {out: asdict(each) for out, each in self._batches.items()}}
        write_file(self._path, json.dumps(record).encode())


def _portable(path: Path, root: Path) -> str:
    """From the course folder where it can be, so that the course can be moved."""
    path, root = path.resolve(), root.resolve()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()
