"""Who gets a page, and what it says about their marks."""

import json
from pathlib import Path

import pytest

from grader.grading.records import QuestionResult

RIGHT = QuestionResult("odds", 2, 2, "right")


def test_each_student_who_handed_in_gets_one_page_with_all_their_exercises(mark, write_feedback, tmp_path):
    marks = [
        mark("ada", RIGHT, exercise="01_bayes"),
        mark("bo", status="missing"),
        mark("cy", status="unreadable", exercise="", note="it is a PDF"),
        mark("ada", status="missing", exercise="02_conditioning"),
    ]
    pages = write_feedback(marks, tmp_path, 1)
    assert pages == {"ada": tmp_path / "ada.html", "cy": tmp_path / "cy.html"}
    assert set(tmp_path.iterdir()) == set(pages.values())
    summary = pages["ada"].read_text(encoding="utf-8").partition("</table>")[0]
    assert all(text in summary for text in ("01_bayes", "2 / 2", "02_conditioning", "Not handed in"))
    assert "it is a PDF" in pages["cy"].read_text(encoding="utf-8")


def test_a_check_cell_shows_the_mark_in_place_of_its_stored_output(cell, feedback):
    stored = {"output_type": "stream", "text": "stored verdict"}
    page = feedback(
        [
            cell("markdown", "Before"),
            cell("code", 'x = 1\ngrader.check("odds", odds)', stored, grade_id="odds"),
            cell("markdown", "After"),
        ],
        QuestionResult("odds", 0, 2, "wrong", words="This is $B_{01}$, from <function f>.", comment="See *me*."),
    )
    between = page[page.index("Before") : page.index("After")]
    assert all(text in between for text in ("✗", "Wrong", "0 / 2", "<msub>", "&lt;function f&gt;", "<em>me</em>"))
    assert "stored verdict" not in page


def test_an_unmarked_written_answer_is_not_shown_as_a_zero(cell, feedback):
    page = feedback(
        [cell("markdown", "My essay", grade_id="why")], QuestionResult("why", None, 3, "needs marking", True)
    )
    assert "so far" in page
    assert "To be marked" in page.partition("My essay")[2]
    assert "– / 3" in page


def test_points_given_by_hand_outrank_the_automatic_verdict(feedback):
    page = feedback([], QuestionResult("odds", 1, 2, "wrong"))
    assert "Partly right" in page
    assert "Wrong" not in page


@pytest.mark.parametrize("copies", [0, 1, 2])
def test_a_mark_is_drawn_once_however_many_cells_claim_it(cell, feedback, copies):
    page = feedback([cell("code", "assert odds", grade_id="odds")] * copies, RIGHT)
    assert page.count('class="mark ') == 1


def test_marks_find_their_cells_in_an_assignment_of_several_notebooks(cell, mark, graded, write_feedback, tmp_path):
    notebooks = (graded / "first.ipynb", graded / "second.ipynb")
    for path in notebooks:
        path.write_text(json.dumps({"cells": [cell("code", f"in_{path.stem}", grade_id="test")]}))
    questions = [QuestionResult(f"{stem}/test", 0, 1, "wrong", words=f"about {stem}") for stem in ("second", "first")]
    page = write_feedback([mark("ada", *questions, notebooks=["first", "second"])], tmp_path, 1)["ada"].read_text(
        "utf-8"
    )
    places = [page.index(text) for text in ("in_first", "about first", "in_second", "about second")]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ('grader.explore(\n    "cutoff",\n    odds,\n)', False),
        ('# grader.hint("cutoff")', False),
        ('grader.predict("cutoff")\ngrader.progress()', False),
        ('cutoff = 3\ngrader.hint("odds")', True),
        ('grader.hint("cutoff"', True),
    ],
)
def test_cells_that_only_call_the_live_grader_are_left_out(cell, feedback, source, shown):
    assert ("cutoff" in feedback([cell("code", source)])) == shown


@pytest.mark.parametrize("status", ["graded", "repaired"])
@pytest.mark.parametrize("needs_look", [False, True])
def test_the_note_reaches_a_student_only_to_explain_a_repair(feedback, status, needs_look):
    page = feedback([], status=status, needs_look=needs_look, note="the note")
    assert ("the note" in page) == (status != "graded" and not needs_look)
    assert ("Your instructor will look" in page) == needs_look


def test_a_student_is_told_why_their_file_is_unreadable(feedback):
    assert "The file is a PDF" in feedback([], status="unreadable", note="The file is a PDF, not a notebook.")


@pytest.mark.parametrize("content", [None, b"", b"\xff\xfe\x00", b"[1]", b'{"cells": 3}', b"[" * 100_000], ids=range(6))
def test_a_notebook_that_cannot_be_opened_still_gives_the_marks(mark, write_feedback, tmp_path, graded, content):
    notebook = graded / "work.ipynb"
    if content is not None:
        notebook.write_bytes(content)
    page = write_feedback([mark("ada", RIGHT, notebooks=["work"])], tmp_path, 1)["ada"].read_text("utf-8")
    assert "cannot be shown" in page
    assert 'class="mark right"' in page


def test_a_write_that_fails_halfway_leaves_the_earlier_page(mark, write_feedback, tmp_path, monkeypatch):
    page = write_feedback([mark("ada", RIGHT)], tmp_path, 1)["ada"]
    earlier = page.read_bytes()

    def fill_the_disk(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        write_feedback([mark("ada")], tmp_path, 1)
    assert page.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [page]


def test_several_processes_write_the_same_pages_as_one(mark, write_feedback, tmp_path, monkeypatch):
    monkeypatch.setattr("grader.grading.pages.feedback.MARKS_WORTH_A_PROCESS", 2)
    marks = [mark(f"s{score}", QuestionResult("odds", score, 5, "wrong")) for score in range(5)]
    alone, together = (write_feedback(marks, tmp_path / str(jobs), jobs) for jobs in (1, 2))
    assert [path.read_bytes() for path in alone.values()] == [path.read_bytes() for path in together.values()]
