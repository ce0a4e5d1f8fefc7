"""Hidden tests and mark schemes reach the page by no route."""

import pytest

from grader.grading.records import QuestionResult

TEST = "assert squares(1) == [1]\n### BEGIN HIDDEN TESTS\nassert squares(4)[-1] == sixteen\n### END HIDDEN TESTS\nafter"


def test_a_hidden_test_shows_in_neither_source_nor_output_nor_diagnosis(cell, feedback):
    outputs = [
        {"output_type": "stream", "text": "trying sixteen"},
        {"output_type": "error", "ename": "AssertionError", "evalue": "sixteen", "traceback": ["sixteen"]},
    ]
    question = QuestionResult("q", 0, 1, "wrong", words="AssertionError: not sixteen", comment="Try again.")
    page = feedback([cell("code", TEST, *outputs, grade_id="q")], question)
    assert "sixteen" not in page
    assert all(text in page for text in ("squares", "after", "Try again."))


def test_a_traceback_from_another_cell_cannot_quote_a_hidden_test(cell, feedback):
    line = "----> 3 \x1b[38;5;28massert\x1b[39m squares(4)[-1] == sixteen"
    outputs = [{"output_type": "error", "traceback": [line]}, {"output_type": "stream", "text": "harmless"}]
    question = QuestionResult("later", 0, 1, "error", words="```\nassert squares(4)[-1] == sixteen\n```")
    page = feedback([cell("code", TEST), cell("code", "f()", *outputs, grade_id="later")], question)
    assert "sixteen" not in page
    assert "harmless" in page


def test_a_visible_test_keeps_its_traceback(cell, feedback):
    error = {"output_type": "error", "traceback": ["AssertionError: too small"]}
    assert "too small" in feedback([cell("code", "assert x", error, grade_id="q")], QuestionResult("q", 0, 1, "wrong"))


@pytest.mark.parametrize("ending", ["=== END MARK SCHEME ===", "", "### END HIDDEN TESTS\nrubric"])
def test_a_mark_scheme_is_left_out_even_if_it_is_never_closed(cell, feedback, ending):
    page = feedback([cell("markdown", f"The task\n=== BEGIN MARK SCHEME ===\nrubric\n{ending}")])
    assert "The task" in page
    assert "rubric" not in page
