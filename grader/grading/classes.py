"""Grading a class: threads drive the students' processes, and one writer fills the gradebook."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from sqlite3 import Connection

from grader.errors import Problem
from grader.grading.choosing import Faulty, sort_files
from grader.grading.gradebook.entries import Entry, entries_of, save_entry
from grader.grading.gradebook.recording import record, store_notebooks
from grader.grading.gradebook.registering import Registered, register
from grader.grading.intake import PassedOver
from grader.grading.marking import Marked, is_earlier, mark_work
from grader.grading.records import Submission
from grader.grading.running.launch import Launcher
from grader.grading.running.limits import TimeLimits
from grader.grading.schemes import Schemes


@dataclass
class Tally:
    pairs: set[tuple[str, str]] = field(default_factory=set)  # of student and exercise
    passed_over: list[PassedOver] = field(default_factory=list)
    graded: int = 0
    unchanged: int = 0


class ClassRun:
    def __init__(self, db: Connection, schemes: Schemes, launcher: Launcher, limits: TimeLimits) -> None:
        self.db, self.schemes, self.launcher, self.limits = db, schemes, launcher, limits
        self.tally = Tally()
        self._registered: dict[str, Registered] = {}

    def grade(self, submissions: Sequence[Submission], jobs: int, advance: Callable[[int], object]) -> Tally:
        by_student = defaultdict(list)
        for submission in submissions:
            by_student[submission.receipt.student.id].append(submission)
        faulty: list[Faulty] = []
        for count, marked, faults in self._results(by_student, jobs):
            with self.db:
                for each in marked:
                    self._write(each)
            faulty += faults
            advance(count)
        exercises = {exercise for _, exercise in self.tally.pairs} | {
            fault.exercise for fault in faulty if fault.exercise
        }
        readable = set(self.tally.pairs)
        with self.db:
            for fault in sorted(faulty, key=lambda fault: fault.submission.attempt, reverse=True):
                self._write_fault(fault, exercises, readable)
        return self.tally

    def _results(
        self, by_student: dict[str, list[Submission]], jobs: int
    ) -> Iterator[tuple[int, list[Marked], list[Faulty]]]:
        """Only a few students are in hand at a time, so that memory does not grow with the class."""
        waiting = iter(by_student.items())
        running: set[Future[tuple[int, list[Marked], list[Faulty]]]] = set()
        pool = ThreadPoolExecutor(jobs)
        try:
            while True:
                for student, files in islice(waiting, 2 * jobs - len(running)):
                    running.add(
                        pool.submit(self._student, files, {e.exercise: e for e in entries_of(self.db, student)})
                    )
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (future.result() for future in done)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _student(self, files: list[Submission], before: dict[str, Entry]) -> tuple[int, list[Marked], list[Faulty]]:
        works, faulty = sort_files(files, self.schemes.identifier)
        results = []
        for exercise, work in works.items():
            scheme, old = self.schemes[exercise], before.get(exercise)
            folder = self.schemes.course.autograded / files[0].receipt.student.id / exercise
            if old and not all((folder / f"{release.name}.ipynb").exists() for release in scheme.releases):
                old = replace(old, digest="")
            try:
                marked = mark_work(work, scheme, self.launcher, self.limits, old)
            except (Problem, OSError):
                raise
            except Exception as error:  # one submission must not stop the class
                submission = next(iter(work.candidates.values()))[0].submission
                faulty.append(Faulty(submission, f"The grader failed on it, with {type(error).__name__}.", exercise))
                continue
            if marked.graded:
                store_notebooks(self.schemes.course, marked.entry, marked.graded)
            results.append(marked)
        return len(files), results, faulty

    def _register(self, exercise: str) -> Registered:
        if exercise not in self._registered:
            self._registered[exercise] = register(self.db, self.schemes[exercise])
        return self._registered[exercise]

    def _write(self, marked: Marked) -> None:
        entry, ids = marked.entry, self._register(marked.entry.exercise)
        student = entry.receipt.student.id
        if marked.graded:
            record(self.db, entry, marked.graded, ids)
        elif entry not in entries_of(self.db, student):
            save_entry(self.db, entry)
        # The same file may have been unreadable before, with no exercise to its name.
        if any(not old.exercise and old.receipt.origin == entry.receipt.origin for old in entries_of(self.db, student)):
            self.db.execute("DELETE FROM grader_entry WHERE student = ? AND exercise = ''", [student])
        self.tally.pairs.add((student, entry.exercise))
        self.tally.graded += bool(marked.graded)
        self.tally.unchanged += not marked.graded

    def _write_fault(self, fault: Faulty, exercises: set[str], readable: set[tuple[str, str]]) -> None:
        receipt = fault.submission.receipt
        student = receipt.student.id
        exercise = fault.exercise or (next(iter(exercises)) if len(exercises) == 1 else "")
        if (student, exercise) in self.tally.pairs or (
            not exercise and all((student, e) in readable for e in exercises) and exercises
        ):
            self.tally.passed_over.append(PassedOver(receipt.origin, receipt.student, fault.cause))
            return
        if exercise:
            self._register(exercise)
        old = next((entry for entry in entries_of(self.db, student) if entry.exercise == exercise), None)
        if old and old.status != "unreadable":
            remark = f"{receipt.origin} could not be graded, so the marks of {old.receipt.origin} stand. {fault.cause}"
            entry = replace(
                old, remarks=[remark], needs_look=old.needs_look or not is_earlier(receipt, old.receipt), digest=""
            )
        else:
            entry = Entry(receipt, exercise, "unreadable", [fault.cause], needs_look=True)
        save_entry(self.db, entry)
        self.tally.pairs.add((student, exercise))
