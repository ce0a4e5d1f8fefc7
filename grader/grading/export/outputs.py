"""One export, from the gradebook's marks to every file of the out folder."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.errors import Problem
from grader.files import write_file
from grader.grading.export import folder, summary
from grader.grading.export.archives import write_archives
from grader.grading.export.batch import Batch, Batches
from grader.grading.export.columns import choose_columns
from grader.grading.export.deadline import handed_in_at
from grader.grading.export.matching import Matches, match
from grader.grading.export.options import DEFAULT_OUT, Options
from grader.grading.export.results import Result, missing, results_of
from grader.grading.export.roster import Column, Roster, read_roster
from grader.grading.export.tables import marks_table, questions_table
from grader.grading.export.upload import fill
from grader.grading.intake import PassedOver
from grader.grading.records import Mark


@dataclass(frozen=True)
class _Fit:
    """How the marks fit the roster. Where there is a `problem`, all else is written before it is raised."""

    roster: Roster | None = None
    matches: Matches = field(default_factory=lambda: Matches({}, {}, [], []))
    columns: dict[str, Column] = field(default_factory=dict)
    problem: Problem | None = None


def export(
    root: Path,
    options: Options,
    marks: Sequence[Mark],
    graded: Collection[tuple[str, str]] | None = None,
    passed_over: Collection[PassedOver] = (),
    jobs: int = 1,
) -> str:
    """Write an out folder from the gradebook's `marks`, and give the summary.

    `graded` joins the folder's batch. The caller holds the course's lock.
    """
    if graded is None and not marks:
        raise Problem("The gradebook has no marks yet. Run grader grade first, in the course folder.")
    try:
        batches = Batches(root)
        out = options.out or (batches.last_folder if graded is None else None) or root / DEFAULT_OUT
        batch = _batch(root, batches.get(out), out, options, marks, graded, passed_over)
        folder.check_folder(out, root / batch.roster if batch.roster else None)
        is_ignored = folder.prepare_folder(out)
        known = {(mark.receipt.student.id, mark.exercise) for mark in marks}
        marks = batch.select(marks)
        fit = _fit(root, batch, options, marks)
        columns = batch.columns | {exercise: column.header for exercise, column in fit.columns.items()}
        taken = {column.header for column in fit.columns.values()}
        columns = {name: each for name, each in columns.items() if name in fit.columns or each not in taken}
        batches.save(out, replace(batch, columns=columns))
        lines = list(_write(out, batch, options, marks, known, fit, jobs))
    except OSError as error:
        raise Problem(
            f"{error.filename or 'The outputs'} could not be written: {error.strerror or error}. "
            "The marks are saved. Put that right, then run the command again."
        ) from error
    if fit.problem:
        raise fit.problem
    if not is_ignored:
        lines.append(f"{out / '.gitignore'} is yours and was left alone. See that it keeps these files out of git.")
    return "\n".join(lines)


def _batch(
    root: Path,
    earlier: Batch | None,
    out: Path,
    options: Options,
    marks: Sequence[Mark],
    graded: Collection[tuple[str, str]] | None,
    passed_over: Collection[PassedOver],
) -> Batch:
    if graded is None:
        batch = earlier or Batch()
        return batch.with_options(options, {mark.exercise for mark in batch.select(marks)}, root)
    remarks = {
        file.origin: f"{file.origin}{f', from {summary.who(file.student)}' if file.student else ''}: {file.reason}"
        for file in passed_over
    }
    # Deleting an out folder is how to start it afresh.
    batch = earlier if earlier and out.exists() else Batch(pairs=[])
    return batch.with_graded(graded, remarks).with_options(options, {exercise for _, exercise in graded}, root)


def _fit(root: Path, batch: Batch, options: Options, marks: Sequence[Mark]) -> _Fit:
    fit = _Fit()
    try:
        if not batch.roster:
            if options.columns or options.matches:
                raise Problem("--column and --match need a roster. Run grader export again with --roster as well.")
            return fit
        roster = read_roster(root / batch.roster)
        students = {mark.receipt.student.id: mark.receipt.student for mark in marks}
        if strangers := [student for student, told in options.matches if told and student not in students]:
            raise Problem(f"--match names {strangers[0]}, who has no submission here. Use an id from marks.csv.")
        fit = _Fit(roster, match(students.values(), roster, batch.matches))
        exercises = sorted({mark.exercise for mark in marks} - {""})
        latest = [exercise for exercise in batch.latest if exercise in exercises] or exercises
        choices = options.columns if exercises else ()
        return replace(fit, columns=choose_columns(roster, exercises, latest, choices, batch.columns))
    except Problem as problem:
        return replace(fit, problem=problem)


def _write(
    out: Path,
    batch: Batch,
    options: Options,
    marks: Sequence[Mark],
    known: Collection[tuple[str, str]],
    fit: _Fit,
    jobs: int,
) -> Iterator[str]:
    """Write the files, and give the lines of the summary. `known` are the gradebook's (student, exercise) pairs."""
    results = results_of(marks, fit.matches.rows, batch.deadlines, batch.penalties)
    exercises = sorted({mark.exercise for mark in marks} - {""})
    # An exercise with no column, beside others that have one, was not set: somebody handed in the wrong notebook.
    absent = missing(results, fit.matches, fit.columns or exercises)
    results += [result for result in absent if (result.student.id, result.mark.exercise) not in known]
    results.sort(key=lambda result: (result.mark.exercise, result.student.id))
    write_file(out / folder.MARKS, marks_table(results))
    write_file(out / folder.QUESTIONS, questions_table(results))
    written = [folder.MARKS, folder.QUESTIONS]
    yield from summary.class_lines(results)

    remarks = list(_remarks(results, batch, fit))
    upload = None
    if fit.roster and not fit.problem:
        upload = fill(fit.roster, fit.columns, results, auto_only=options.auto_only)
        write_file(out / folder.UPLOAD, upload.content)
        written.append(folder.UPLOAD)
        remarks += [f"{summary.who(result.student)} is unchanged in upload.csv: {why}." for result, why in upload.held]
        remarks += [
            f"{exercise} has no column in the roster. Name one with --column '{exercise}=COLUMN'."
            for exercise in exercises
            if exercise not in fit.columns
        ]
        yield from summary.upload_lines(upload, fit.columns, options.auto_only)
    else:
        # One from an earlier export would pass for this one's.
        (out / folder.UPLOAD).unlink(missing_ok=True)

    rest = folder.REPORT if options.feedback else f"{folder.REPORT} once feedback is written"
    yield from summary.listed("Check", remarks, rest)
    yield from summary.listed("Passed over", list(batch.passed_over.values()), rest)
    if options.feedback:
        remarks += [f"Passed over {remark}" for remark in batch.passed_over.values()]
        written += _write_pages(out, results, remarks, jobs)
    shown = str(out.relative_to(Path.cwd()) if out.is_relative_to(Path.cwd()) else out)
    yield f"Written to {shown}: {', '.join(written)}."
    yield from summary.next_step(results, upload, f"grader export --out {shlex.quote(shown)}")


def _remarks(results: Sequence[Result], batch: Batch, fit: _Fit) -> Iterator[str]:
    handed_in = [result for result in results if result.mark.status != "missing"]
    students = {result.student.id: result.student for result in handed_in}
    if fit.roster and students and not fit.matches.rows:
        yield "Nobody was matched to the roster. Is it the export for this course and assignment, with ids and names?"
    if by_name := len(fit.matches.by_name):
        yield f"{summary.counted(by_name, 'student')} matched by full name, as Brightspace's download lacks the ids."
    if untimed := sum(
        result.mark.exercise in batch.deadlines and not handed_in_at(result.mark.receipt, result.row)
        for result in handed_in
    ):
        yield f"--due is not applied to {summary.counted(untimed, 'submission')} without a time; the LMS's flag stands."
    for student, doubt in fit.matches.unmatched.items():
        yield f"{summary.who(students[student])} {doubt}"


def _write_pages(out: Path, results: Sequence[Result], remarks: Sequence[str], jobs: int) -> list[str]:
    from grader.grading import pages  # slow to import, and not needed with --no-feedback

    handed_in = [result.mark for result in results if result.mark.status != "missing"]
    (out / folder.FEEDBACK).mkdir(exist_ok=True)
    archives = write_archives(handed_in, pages.write_feedback(handed_in, out / folder.FEEDBACK, jobs), out)
    late = {(result.student.id, result.mark.exercise): result.late for result in results if result.late}
    pages.write_report([result.mark for result in results], out / folder.REPORT, late, remarks)
    return [f"{folder.FEEDBACK}/", *archives, folder.REPORT]
