import argparse
import csv
import shlex
from pathlib import Path

import pytest

from grader.cli.export_options import add_exercise, add_options, read_options
from grader.course import Course as Folder
from grader.grading.export.export_marks import export_again, export_marks
from grader.grading.export.out_folder import open_out_folder
from grader.grading.intake.sort_download import SortedDownload
from grader.grading.marks.decisions import set_late_rule_of_download
from grader.grading.marks.identify_students import account_of
from grader.grading.records import Attempt, AttemptResult, Flag, Note, QuestionResult, Receipt, Student
from grader.grading.store.open_store import open_store
from grader.grading.store.term import Outline, OutlineCell

CELLS = (
    OutlineCell("sum", "code", "", None, True, ("GradeCell",), 8),
    OutlineCell("why", "markdown", "", None, False, ("GradeCell", "SolutionCell"), 2),
)


class Course:
    """A course folder into which results are put directly, with no notebook run."""

    def __init__(self, root):
        (root / "solutions").mkdir()
        self.folder = Folder(root)

    def mark(self, student, score=6, *, exercise="ps1", written=2, name="", platform="", aliases=(), **fields):
        """Out of 8 automatic points and 2 written ones. It replaces what this student had."""
        known = {key: fields.pop(key) for key in ("submitted_at", "late", "return_as") if key in fields}
        receipt = Receipt(Student(student, name, platform, aliases), f"{student}/x.ipynb", **known)
        account, note = account_of(receipt.student, exercise), fields.get("note", "")
        fault = note if fields.get("status") == "unreadable" else ""
        attempt = Attempt(receipt, account, exercise, "" if fault else "x", account, work=account, fault=fault)
        questions = (
            QuestionResult("sum", score, 8, "wrong", notebook="x"),
            QuestionResult("why", written, 2, "marked", written=True, notebook="x"),
        )
        notes = (Note("as recorded", {"text": note}),) if note else ()
        repairs, notes = (notes, ()) if fields.get("status") == "repaired" else ((), notes)
        flags = (Flag("no score", {"where": "sum"}),) if fields.get("needs_look") else ()
        with open_store(self.folder) as store:
            term = store.term
            for key in [key for key in term.attempts if key[:2] == (account, exercise)]:
                del term.attempts[key]
            term.add_attempts([attempt])
            if not fault:
                term.results[attempt.result_key] = AttemptResult(questions, repairs, notes, flags)
            term.outlines["", exercise, ""] = Outline({"x": CELLS})
            store.update_marks()
        return attempt

    def check(self, options):
        parser = argparse.ArgumentParser()
        add_exercise(parser, "")
        add_options(parser)
        return read_options(self.folder, parser.parse_args(shlex.split(options)))

    def run(self, options="", graded=None, *, passed_over=(), feedback=False):
        """As `grader export`; or, with the attempts of a download, as `grader grade` once they have been graded."""
        options = self.check(options if feedback else f"{options} --no-feedback")
        if graded is None:
            return "\n".join(export_again(self.folder, options, 1))
        download = SortedDownload(tuple(sorted({each.exercise for each in graded})), graded, list(passed_over))
        with open_store(self.folder) as store:
            out = open_out_folder(self.folder, store.term, options, download)
            set_late_rule_of_download(store.term, options.late_rule, download.exercises)
            return "\n".join(export_marks(store, store.update_marks(), out, options, 1))

    def upload(self, roster, options=""):
        """upload.csv for this roster, as text or bytes like it."""
        Path("roster.csv").write_bytes(roster.encode() if isinstance(roster, str) else roster)
        self.summary = self.run(f"--roster roster.csv {options}")
        content = Path("results/upload.csv").read_bytes()
        return content.decode() if isinstance(roster, str) else content

    def column(self, name, table="results/marks.csv"):
        with Path(table).open(encoding="utf-8", newline="") as file:
            return {row["student"]: row[name] for row in csv.DictReader(file)}


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Course(tmp_path)
