import argparse
import csv
import shlex
from pathlib import Path

import pytest

from grader.cli.outputs import add_options, check_options, write_outputs
from grader.grading.records import Mark, QuestionMark, Receipt, Student


class Course:
    """A course folder whose gradebook is a dictionary."""

    def __init__(self, root):
        self.root = root
        self.gradebook = {}

    def mark(self, student, score=6, *, exercise="ps1", written=2, name="", platform="", aliases=(), **fields):
        """Out of 8 automatic points and 2 written ones."""
        known = {key: fields.pop(key) for key in ("submitted_at", "late", "return_as") if key in fields}
        receipt = Receipt(Student(student, name, platform, aliases), f"{student}/x.ipynb", **known)
        questions = (QuestionMark("sum", score, 8, "wrong"), QuestionMark("why", written, 2, "marked", written=True))
        status = fields.pop("status", "graded")
        mark = Mark(receipt, exercise, status, 10, questions=() if status == "unreadable" else questions, **fields)
        self.gradebook[student, exercise] = mark
        return student, exercise

    def check(self, options):
        parser = argparse.ArgumentParser()
        add_options(parser)
        args = parser.parse_args(shlex.split(options))
        check_options(args)
        return args

    def run(self, options="", graded=None, *, passed_over=(), feedback=False):
        args = self.check(options if feedback else f"{options} --no-feedback")
        return write_outputs(self.root, args, list(self.gradebook.values()), graded, passed_over, 1)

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
