"""Sorting one student's files by exercise, and choosing among several for one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from grader.grading.engine.identity import Identifier
from grader.grading.engine.reading import Notebook, Unreadable, read_notebook
from grader.grading.records import Submission


@dataclass(frozen=True)
class Candidate:
    submission: Submission
    notebook: Notebook


@dataclass
class Work:
    """For one exercise. A notebook has several candidates only where no record says which came last."""

    candidates: dict[str, list[Candidate]] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Faulty:
    submission: Submission
    cause: str
    exercise: str  # by its name or folder, where that tells


def sort_files(submissions: Sequence[Submission], identifier: Identifier) -> tuple[dict[str, Work], list[Faulty]]:
    found = defaultdict(list)
    faulty = []
    for submission in sorted(submissions, key=lambda submission: submission.receipt.origin):
        hints = submission.exercise, submission.receipt.origin
        try:
            if submission.fault:
                raise Unreadable(submission.fault)
            notebook = read_notebook(submission.path)
            if not (name := identifier.by_content(notebook.cells, *hints)):
                raise Unreadable("The notebook holds nothing of any exercise in this course.")
            for each in (name, *identifier.also_in(notebook.cells, name)):
                found[each].append(Candidate(submission, notebook))
        except Unreadable as cause:
            named = {exercise for exercise, _ in identifier.by_name(*hints)}
            faulty.append(Faulty(submission, str(cause), named.pop() if len(named) == 1 else ""))

    works: dict[str, Work] = defaultdict(Work)
    for (exercise, notebook_name), candidates in found.items():
        work, latest = works[exercise], max(candidate.submission.attempt for candidate in candidates)
        work.candidates[notebook_name] = [c for c in candidates if c.submission.attempt == latest]
        if earlier := [c.submission.receipt.origin for c in candidates if c.submission.attempt != latest]:
            work.remarks.append(f"The latest attempt was graded, and not {', '.join(earlier)}.")
        # A scratch notebook that was uploaded just after the real one is no later attempt.
        size = max(len(candidate.notebook.cells) for candidate in work.candidates[notebook_name])
        if fuller := [c.submission.receipt.origin for c in candidates if len(c.notebook.cells) > 2 * size]:
            work.doubts.append(f"The latest attempt holds much less of the exercise than {fuller[-1]}.")
        for fault in faulty:
            if fault.exercise in ("", exercise) and fault.submission.attempt >= latest:
                later = fault.submission.attempt > latest or fault.exercise
                sentence = f"{fault.submission.receipt.origin} could not be graded. {fault.cause}"
                (work.doubts if later else work.remarks).append(sentence)
    return dict(works), faulty
