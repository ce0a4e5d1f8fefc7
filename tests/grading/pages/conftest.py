"""Small notebooks and marks, and the pages that they give."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from grader.grading.pages import write_feedback
from grader.grading.records import Mark, QuestionMark, Receipt, Student


@pytest.fixture
def cell() -> Callable[..., dict[str, Any]]:
    def build(kind: str, source: str, *outputs: object, grade_id: str = "", **fields: object) -> dict[str, Any]:
        metadata = {"nbgrader": {"grade_id": grade_id}} if grade_id else {}
        return {"cell_type": kind, "source": source, "outputs": outputs, "metadata": metadata, **fields}

    return build


@pytest.fixture
def mark() -> Callable[..., Mark]:
    def build(student: str = "ada", *questions: QuestionMark, name: str = "", **fields: Any) -> Mark:
        defaults = {"exercise": "01_bayes", "status": "graded", "max_score": sum(q.max_score for q in questions)}
        return Mark(Receipt(Student(student, name), f"{student}.ipynb"), questions=questions, **defaults | fields)

    return build


@pytest.fixture
def feedback(tmp_path: Path, mark: Callable[..., Mark]) -> Callable[..., str]:
    """Write `feedback/ada.html` for one notebook, and return the page from its body on."""

    def write(cells: list[object], *questions: QuestionMark, **fields: Any) -> str:
        notebook = tmp_path / "work.ipynb"
        notebook.write_text(json.dumps({"cells": cells}))
        pages = write_feedback([mark("ada", *questions, notebooks=(notebook,), **fields)], tmp_path / "feedback", 1)
        return pages["ada"].read_text(encoding="utf-8").partition("<body>")[2]

    return write
