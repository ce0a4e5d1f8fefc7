"""The few lines that end a run: the counts, what needs a look, and what to do next."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from grader.grading.export.results import Result
from grader.grading.export.roster import Column
from grader.grading.export.upload import Upload
from grader.grading.records import Student

_LISTED = 10


def who(student: Student) -> str:
    return f"{student.id} ({student.name})" if student.name else student.id


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed(heading: str, lines: Sequence[str], rest: str) -> Iterator[str]:
    if lines:
        yield f"{heading}:"
        # Names and notes quote students' files, whose control characters a terminal would obey.
        yield from ("  " + "".join(char if char.isprintable() else " " for char in line) for line in lines[:_LISTED])
        if len(lines) > _LISTED:
            yield f"  and {len(lines) - _LISTED} more, in {rest}"


def class_lines(results: Sequence[Result]) -> Iterator[str]:
    statuses = Counter(result.mark.status for result in results)
    counts = [f"{statuses[status]} {status}" for status in ("graded", "repaired", "unreadable") if statuses[status]]
    line = counted(len(results) - statuses["missing"], "submission") + (f": {', '.join(counts)}." if counts else ".")
    if late := sum(bool(result.late) for result in results):
        penalised = sum(bool(result.penalty) for result in results)
        line += f" {late} late, {penalised or 'none'} with a penalty."
    yield line + (f" {statuses['missing']} missing." if statuses["missing"] else "")
    looks = [
        f"{who(result.student)}, {result.mark.exercise or result.mark.receipt.origin}: {result.mark.note}"
        for result in results
        if result.needs_look
    ]
    yield from listed("Needs a look", looks, "marks.csv")


def upload_lines(upload: Upload, columns: Mapping[str, Column], auto_only: bool) -> Iterator[str]:
    for column in dict.fromkeys(columns.values()):
        exercises = " + ".join(exercise for exercise, each in columns.items() if each == column)
        scale = f"out of {column.maximum:g}" if column.maximum else "not scaled, as the roster gives no maximum"
        yield f"upload.csv: {counted(upload.filled[column], 'mark')} for {exercises} in '{column.header}', {scale}."
    if auto_only:
        yield "upload.csv holds the automatic points alone."
    if upload.changed:
        yield f"{counted(upload.changed, 'mark')} in upload.csv replaced a different one from the roster."


def next_step(results: Sequence[Result], upload: Upload | None, export_command: str) -> Iterator[str]:
    step = f"Mark with `grader lab --formgrader`, then run `{export_command}`"
    if upload and upload.waiting:
        yield f"Written answers wait for marking, so upload.csv leaves {counted(upload.waiting, 'row')} unchanged."
        yield f"{step}. Or add --auto-only, for the automatic points alone."
    elif waiting := sum(result.mark.awaits_marking for result in results):
        yield f"Written answers wait for marking in {counted(waiting, 'submission')}. {step}."
