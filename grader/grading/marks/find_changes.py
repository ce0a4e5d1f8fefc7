"""Which marks differ from those that were last exported, and why."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from grader.grading.records import Mark, Student, digest
from grader.grading.store.term import Exported, Key, Term

Pair = tuple[str, str]  # a student's id and an exercise


@dataclass(frozen=True)
class Change:
    student: Student
    exercise: str
    old: float | None
    new: float | None
    causes: tuple[str, ...]  # of attempt, grading, hand, lateness, upgrade, withdrawn
    file: str = ""


class Exports:
    """What was last exported: from the course as a whole, under the folder "", and into each out folder."""

    def __init__(self, term: Term, marks: Sequence[Mark]) -> None:
        self.term = term
        self.marks = {(mark.student.id, mark.exercise): mark for mark in marks}
        ids = {account: mark.student.id for mark in marks for account in mark.accounts}
        self._keys: dict[str, dict[Pair, Key]] = defaultdict(dict)
        for key, old in term.exported.items():
            account, exercise, folder = key
            self._keys[folder][ids.get(account, old.student), exercise] = key

    def changes(self, folder: str = "") -> list[Change]:
        """In the whole course. Where this folder already holds a mark, that is the one to compare with."""
        keys = self._keys[""] | self._keys[folder]
        found = (_change(pair, self.term.exported[key], self.marks.get(pair)) for pair, key in keys.items())
        return sorted(filter(None, found), key=lambda change: (change.exercise, change.student.id))

    def outdated_folders(self) -> list[str]:
        return [
            folder
            for folder, keys in self._keys.items()
            if folder
            and any(_change(pair, self.term.exported[key], self.marks.get(pair)) for pair, key in keys.items())
        ]

    def students_in(self, folder: str) -> set[str]:
        return {self.term.exported[key].student for key in self._keys[folder].values()}

    def higher_score(self, mark: Mark) -> float:
        """What the LMS may already hold for a flagged mark."""
        key = self._keys[""].get((mark.student.id, mark.exercise))
        return max(mark.earlier_score, self.term.exported[key].standing if key else 0) if mark.flags else 0

    def record(self, folder: str, shown: Collection[Pair]) -> None:
        """Note that `shown` have been written into the folder, and that every change has been reported."""
        now = {pair: self._exported(self.marks[pair]) for pair in {*shown, *self._keys[""]} if pair in self.marks}
        for place, pairs in ((folder, now.keys() & shown), ("", now.keys())):
            for key in self._keys[place].values():
                del self.term.exported[key]
            self._keys[place] = {pair: (self.marks[pair].accounts[0], pair[1], place) for pair in sorted(pairs)}
            self.term.exported.update((key, now[pair]) for pair, key in self._keys[place].items())

    def _exported(self, mark: Mark) -> Exported:
        standing = max(mark.score or 0, self.higher_score(mark))
        return Exported(mark.student.id, mark.score, mark.max_score, _basis(mark), standing)


def _basis(mark: Mark) -> dict[str, str]:
    by_hand = [q for q in mark.questions if q.by_hand is not None or q.extra_credit]
    return {
        "attempt": digest([attempt.work for attempt in mark.attempts]),
        "grading": digest([(q.question, q.automatic, q.max_score) for q in mark.questions]),
        "hand": digest([(q.by_hand and round(q.by_hand / (q.max_score or 1), 6), q.extra_credit) for q in by_hand]),
        "lateness": f"{mark.deduction / (mark.max_score or 1):.6f}",
    }


def _change(pair: Pair, old: Exported, mark: Mark | None) -> Change | None:
    student, exercise = pair
    if mark is None:
        return None if old.score is None else Change(Student(student), exercise, old.score, None, ("withdrawn",))
    if old.score is None or mark.score is None:
        if old.score == mark.score:
            return None
    elif abs(old.score - mark.score) < 1e-4 and abs(old.max_score - mark.max_score) < 1e-4:
        return None
    causes = [cause for cause, now in _basis(mark).items() if old.basis.get(cause, now) != now]
    if "attempt" in causes:
        causes = [cause for cause in causes if cause in ("attempt", "lateness")]
    return Change(mark.student, exercise, old.score, mark.score, tuple(causes or ["upgrade"]), mark.receipt.origin)
