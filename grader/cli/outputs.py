"""The options that `grade` and `export` share, and the step that ends both."""

from argparse import ArgumentParser, Namespace
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import Problem

if TYPE_CHECKING:
    from grader.grading.intake import PassedOver
    from grader.grading.records import Mark


def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "outputs", "The out folder remembers these options, except for --auto-only and --no-feedback."
    )
    group.add_argument(
        "--out", type=Path, metavar="DIR", help="where to write (default: results; for export, the last one used)"
    )
    group.add_argument(
        "--roster", type=Path, metavar="FILE", help="the LMS's gradebook export, to fill in as upload.csv; or none"
    )
    group.add_argument(
        "--column",
        action="append",
        metavar="[EXERCISE=]COLUMN",
        help="the roster's column to fill, where that is not clear; give it once for each exercise",
    )
    group.add_argument(
        "--match", action="append", metavar="STUDENT=ID", help="say which id in the roster a student in marks.csv has"
    )
    group.add_argument(
        "--due", metavar="TIME", help="the deadline, as '2026-03-02 17:00', in your zone unless one follows; or none"
    )
    group.add_argument(
        "--late-penalty",
        type=float,
        metavar="PERCENT",
        help="take off this much of the maximum for each day or part of a day late (default: 0)",
    )
    group.add_argument(
        "--auto-only", action="store_true", help="upload the automatic points alone, without written answers"
    )
    group.add_argument("--no-feedback", action="store_true", help="skip the feedback pages and the report")


def check_options(args: Namespace) -> None:
    """Raise, before any grading, each Problem that can be seen without the marks."""
    from grader.grading.export.batch import FORGET
    from grader.grading.export.columns import split_choice
    from grader.grading.export.deadline import parse_due
    from grader.grading.export.folder import check_folder
    from grader.grading.export.roster import read_roster

    _matches(args)
    if args.due not in (None, FORGET):
        parse_due(args.due)
    if not 0 <= (args.late_penalty or 0) <= 100:
        raise Problem("--late-penalty is a percentage of the maximum. Give a number from 0 to 100.")
    if args.out:
        check_folder(args.out, args.roster)
    if args.roster and str(args.roster) != FORGET:
        roster = read_roster(args.roster)
        if roster.platform and not roster.columns:
            raise Problem(
                f"The roster {args.roster} has no column that takes points. Make one in the LMS, and export it again."
            )
        for choice in args.column or ():
            split_choice(roster, choice)


def write_outputs(
    root: Path,
    args: Namespace,
    marks: "Sequence[Mark]",
    graded: Collection[tuple[str, str]] | None,
    passed_over: "Collection[PassedOver]",
    jobs: int,
) -> str:
    """Export, and give the summary. `graded` holds this run's (student id, exercise) pairs, or None for `export`."""
    from grader.grading.export.options import Options
    from grader.grading.export.outputs import export

    options = Options(
        out=args.out,
        roster=args.roster,
        columns=tuple(args.column or ()),
        matches=_matches(args),
        due=args.due or "",
        late_penalty=args.late_penalty,
        auto_only=args.auto_only,
        feedback=not args.no_feedback,
    )
    return export(root, options, marks, graded, passed_over, jobs)


def _matches(args: Namespace) -> tuple[tuple[str, str], ...]:
    parts = [text.rpartition("=") for text in args.match or ()]
    if not all(student for student, _, _ in parts):
        raise Problem("--match takes STUDENT=ID: the student as in marks.csv, then their id in the roster.")
    return tuple((student.strip(), told.strip().removeprefix("#")) for student, _, told in parts)
