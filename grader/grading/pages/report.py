"""The class at a glance: what to teach again, and which submissions need attention."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.grading.pages.outcomes import Outcome
from grader.grading.pages.tallies import WEAK, tally
from grader.grading.pages.writing import write_page
from grader.grading.records import Mark


def write_report(
    marks: Sequence[Mark], path: Path, late: Mapping[tuple[str, str], str], remarks: Sequence[str]
) -> None:
    """Write the lecturer's page. `late` maps a student's id and an exercise to words such as "2 h late"."""
    path.parent.mkdir(parents=True, exist_ok=True)
    write_page(
        "report.html",
        path,
        students=len({mark.receipt.student.id for mark in marks}),
        exercises=tally(marks),
        lists=_lists(marks, late),
        remarks=remarks,
        Outcome=Outcome,
        weak=WEAK,
    )


def _lists(marks: Sequence[Mark], late: Mapping[tuple[str, str], str]) -> dict[str, list[tuple[Mark, str]]]:
    """Return the submissions under each heading, with what to say of each. One may be under several."""
    ordered = sorted(marks, key=lambda mark: (mark.exercise, _name(mark)))
    return {
        "Needs a look": [(mark, mark.note) for mark in ordered if mark.needs_look],
        "Unreadable": [(mark, mark.note) for mark in ordered if mark.status == "unreadable"],
        "Missing": [(mark, mark.note) for mark in ordered if mark.status == "missing"],
        "Late": [(mark, late[key]) for mark in ordered if (key := (mark.receipt.student.id, mark.exercise)) in late],
        "Repaired": [(mark, mark.note) for mark in ordered if mark.status == "repaired"],
        "Other notes": [
            (mark, mark.note) for mark in ordered if mark.status == "graded" and mark.note and not mark.needs_look
        ],
    }


def _name(mark: Mark) -> str:
    return (mark.receipt.student.name or mark.receipt.student.id).casefold()
