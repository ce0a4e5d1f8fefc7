import subprocess
import sys
import warnings

import pytest
from bs4 import BeautifulSoup

import grader
from checkout import master_answers, practice_key
from grader.errors import UserError
from teaching import FIRST, automatic_points

pytestmark = pytest.mark.usefixtures("folder")

KEY = practice_key(FIRST)
TAGGED = '<img src="x" onerror="alert(1)"></div><script>alert(1)</script>'


def page(card):
    return BeautifulSoup(card._repr_html_(), "html.parser")


def test_hints_come_one_at_a_time_stay_in_view_and_stop_at_the_last():
    total = len(KEY.questions["bayes_factor"].hints)
    for shown in [*range(1, total + 1), total]:
        card = page(grader.hint("bayes_factor"))
        assert [bold.text for bold in card("b")] == [
            f"➜ Hint {shown} of {total}",
            *(f"{number}." for number in range(1, shown + 1)),
        ]
        assert ("again for the next" in card.text) == (shown < total)
    assert "Hint 1 of" in repr(grader.hint("best_cutoff"))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: grader.hint("bayes_factr"), "Did you mean 'bayes_factor'"),
        (lambda: grader.check(len, len), "no question"),
        (lambda: grader.check("what_to_publish", "this"), "your instructor marks it"),
        (lambda: grader.predict("wider"), "Did you mean 'wider_prior'"),
        (lambda: grader.explore("cut_off"), "Did you mean 'cutoff'"),
        (lambda: grader.explore("cutoff", m=3), "takes only bayes_factor, n, b, s_max"),
        (lambda: grader.explore("cutoff", s_max=-1), "runs from 0.1 to 10000"),
    ],
)
def test_a_slip_in_a_call_is_explained(call, words):
    with pytest.raises(UserError, match=words):
        call()


def test_progress_adds_up_the_latest_verdicts(folder):
    right = master_answers(FIRST)["bayes_factor"]
    grader.start(str(folder))
    grader.check("bayes_factor", right)
    grader.check("best_cutoff", lambda n, b: 1.0)
    grader.check("signal_posterior", lambda *inputs: 1 / 0)
    total, *lines = repr(grader.progress()).splitlines()
    assert total.startswith(f"{KEY.questions['bayes_factor'].points:g} of {automatic_points():g} points")
    assert {
        "bayes_factor: ✓ Right",
        "best_cutoff: ✗ Not yet",
        "signal_posterior: ⚠ Error",
        "log_bayes_factor: ○ Not checked",
        "what_to_publish: ✎ For your instructor to mark",
    } <= set(lines)
    grader.check("bayes_factor", ...)
    assert repr(grader.progress()).startswith("0 of")


def test_a_noisy_answer_puts_nothing_on_stderr(capfd, recwarn):
    def noisy(n, b, s_max):
        warnings.warn("careful", stacklevel=1)
        print("careful", file=sys.stderr)
        return 1.0

    assert grader.check("bayes_factor", noisy).status == "wrong"
    grader.explore("cutoff", noisy)
    assert capfd.readouterr().err == ""
    assert not [warning for warning in recwarn if "careful" in str(warning.message)]


@pytest.mark.parametrize("text", [TAGGED, f"`{TAGGED}", f"\n```\n{TAGGED}", f"${TAGGED}$", f"**{TAGGED}**"])
def test_a_students_text_in_a_verdict_stays_text(text):
    def raising(*inputs):
        raise ValueError(text)

    card = page(grader.check("bayes_factor", raising))
    assert "<img src=" in card.text
    assert {tag.name for tag in card()} <= {"div", "b", "span", "code", "pre"}
    assert len(card.contents) == 1


def test_a_check_loads_neither_nbgrader_nor_what_only_explorers_need():
    code = "import sys, grader; grader.check('bayes_factor', lambda *inputs: 1); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "grader.student.calls" in loaded
    assert not {"nbgrader", "grader.grading", "grader.authoring", "matplotlib", "ipywidgets"} & set(loaded)
