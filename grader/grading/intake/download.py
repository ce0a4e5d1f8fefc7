"""Every file of a download becomes a submission, or is passed over with the reason."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.grading.intake.claims import Claim, Claims
from grader.grading.intake.files import CHECKPOINTS, File, Kind, list_files
from grader.grading.intake.layout import claim_files
from grader.grading.intake.names import distinct_ids
from grader.grading.records import Receipt, Student, Submission


@dataclass(frozen=True)
class PassedOver:
    origin: str
    student: Student | None
    reason: str


@dataclass(frozen=True)
class Download:
    submissions: list[Submission] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)


def collect(path: Path, staging: Path, exercises: Collection[str]) -> Download:
    """Find all the notebooks in a folder, a zip or one file. `staging` is an empty folder for what is unpacked."""
    files = list_files(path, staging)
    claims = claim_files(files, path.resolve().name, exercises, staging)
    students = _identified(claims)
    download = Download()
    handed_in = defaultdict(list)
    for file in files:
        if claim := claims.get(file):
            for student in claim.students:
                handed_in[students[student], claim.exercise].append((file, claim))
        elif file.kind is not Kind.EMPTY_FOLDER and CHECKPOINTS not in file.parts:
            reason = "It is outside submitted/." if file.kind is Kind.NOTEBOOK else _reason(file)
            download.passed_over.append(PassedOver(file.origin, None, reason))
    with_exercise = {student for student, exercise in handed_in if exercise}
    for (student, exercise), theirs in handed_in.items():
        chosen = [(file, claim) for file, claim in theirs if file.kind is Kind.NOTEBOOK]
        if not chosen and (exercise or student not in with_exercise):
            chosen = _next_best(theirs)
        download.submissions.extend(_submission(student, file, claim) for file, claim in chosen)
        download.passed_over.extend(PassedOver(file.origin, student, _reason(file)) for file in _left(theirs, chosen))
    return download


def _identified(claims: Claims) -> dict[Student, Student]:
    """Each student as a layout names them, with the one record under a safe id that stands for them."""
    named = dict.fromkeys(student for claim in claims.values() for student in claim.students)
    # A folder added to a download by hand, under a student's id, is that student's.
    platforms = {student.id: student.platform for student in named if student.platform}
    keys = {student: (student.platform or platforms.get(student.id, ""), student.id) for student in named}
    ids = distinct_ids(keys.values())
    records = {}
    for student in sorted(named, key=lambda student: (bool(student.platform), bool(student.name))):
        safe = ids[keys[student]]
        aliases = student.aliases if safe == student.id else (student.id, *student.aliases)
        records[keys[student]] = replace(student, id=safe, aliases=aliases)
    return {student: records[key] for student, key in keys.items()}


def _next_best(theirs: Sequence[tuple[File, Claim]]) -> list[tuple[File, Claim]]:
    """The one file that stands for a student who handed in no notebook."""
    ranked = sorted(
        ((file, claim) for file, claim in theirs if file.kind is not Kind.EMPTY_FOLDER),
        key=lambda pair: (pair[0].kind is Kind.CHECKPOINT, not pair[1].paperwork, pair[1].attempt),
    )
    return ranked[-1:]


def _left(theirs: Sequence[tuple[File, Claim]], chosen: Sequence[tuple[File, Claim]]) -> Iterable[File]:
    """The files worth a mention. Side files are used, and an empty folder matters only if there is nothing else."""
    taken = {file for file, _ in chosen}
    for file, claim in theirs:
        is_used = file in taken or claim.paperwork or (claim.side_files and not file.fault)
        if not is_used and CHECKPOINTS not in file.parts and not (chosen and file.kind is Kind.EMPTY_FOLDER):
            yield file


def _reason(file: File) -> str:
    return file.fault or ("The folder is empty." if file.kind is Kind.EMPTY_FOLDER else "It is not a notebook.")


def _submission(student: Student, file: File, claim: Claim) -> Submission:
    receipt = Receipt(student, file.origin, claim.submitted_at, claim.late, claim.return_as)
    fault = "No file was handed in." if claim.paperwork else file.fault
    return Submission(receipt, file.path, claim.attempt, claim.exercise, claim.side_files, fault)
