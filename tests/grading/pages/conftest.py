"""Small notebooks and marks, and the pages that they give."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from grader.grading.pages import Feedback
from grader.grading.records import Attempt, Flag, Mark, Note, QuestionResult, Receipt, Student


@pytest.fixture
def cell() -> Callable[..., dict[str, Any]]:
    def build(kind: str, source: str, *outputs: object, grade_id: str = "", **fields: object) -> dict[str, Any]:
        metadata = {"nbgrader": {"grade_id": grade_id}} if grade_id else {}
        return {"cell_type": kind, "source": source, "outputs": outputs, "metadata": metadata, **fields}

    return build


@pytest.fixture
def mark() -> Callable[..., Mark]:
    def build(student: str = "ada", *questions: QuestionResult, name: str = "", **fields: Any) -> Mark:
        """`note` is the cause of its flag, if it has one."""
        defaults = {"exercise": "01_bayes", "status": "graded", "max_score": sum(q.max_score for q in questions)}
        status, note = fields.get("status"), fields.pop("note", "")
        receipt = Receipt(Student(student, name), "" if status == "missing" else f"{student}.ipynb")
        if fields.pop("needs_look", False) or status == "unreadable":
            kind = "unreadable" if status == "unreadable" else "from 0.1.0"
            fields["flags"] = (Flag(kind, {"cause": note, "text": note}),)
        elif note:
            fields["notes"] = (Note("as recorded", {"text": note}),)
        attempts = tuple(Attempt(receipt, student, "01_bayes", each) for each in fields.pop("notebooks", ()))
        return Mark(receipt.student, receipt=receipt, questions=questions, attempts=attempts, **defaults | fields)

    return build


@pytest.fixture
def graded(tmp_path: Path) -> Path:
    """Ada's folder in autograded/."""
    (folder := tmp_path / "autograded/ada/01_bayes").mkdir(parents=True)
    return folder


@pytest.fixture
def write_feedback(tmp_path: Path) -> Callable[..., dict[str, Path]]:
    return Feedback(tmp_path / "autograded").write_all


@pytest.fixture
def feedback(
    tmp_path: Path, graded: Path, mark: Callable[..., Mark], write_feedback: Callable[..., Any]
) -> Callable[..., str]:
    """Write `feedback/ada.html` for one notebook, and return the page from its body on."""

    def write(cells: list[object], *questions: QuestionResult, **fields: Any) -> str:
        (graded / "work.ipynb").write_text(json.dumps({"cells": cells}))
        pages = write_feedback([mark("ada", *questions, notebooks=["work"], **fields)], tmp_path / "feedback", 1)
        return pages["ada"].read_text(encoding="utf-8").partition("<body>")[2]

    return write
