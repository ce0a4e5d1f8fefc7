import threading

import numpy as np
import pytest

from checkout import NAMES, explorers
from grader.student.explorer import Answer, Slider, answers
from grader.student.explorer.view import View
from teaching import FIRST


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    monkeypatch.setattr(answers, "FIRST_WAIT", 60)
    monkeypatch.setattr(answers, "WAIT", 60)


def test_a_scalar_answer_is_not_asked_again_for_points_that_it_has_given():
    points = []

    def scalar(n, b, s_max):
        points.append(float(s_max))
        return 1.0

    view = View(explorers(FIRST)["cutoff"], {"bayes_factor": scalar}, {})
    first = len(points)
    view.controls["s_max"].value = 100
    assert len(points) == first > 10
    view.controls["n"].value = 9
    view.controls["n"].value = 8
    assert len(points) == 2 * first


def test_an_answer_that_is_slow_once_is_drawn_again_and_one_that_stays_slow_is_left_alone():
    released, calls = threading.Event(), []

    def moody(slow):
        calls.append(slow)
        while slow and not released.wait(0.01):
            pass
        return 1.0

    def value(slow):
        answer._wait = 0.2 if slow else 60
        return answer.value(slow=slow)

    answer = Answer("moody", moody)
    value(False)
    drawn = [bool(np.isfinite(value(slow))) for slow in (True, False, True, True, False)]
    released.set()
    assert drawn == [False, True, False, False, False]
    assert "too slow" in answer.note
    assert calls.count(False) == 2


def test_a_logarithmic_slider_stops_at_round_numbers_and_at_its_start():
    slider = Slider("x", 0.05, 2e4, 3.14, log=True).widget(3.14)
    assert slider.value == 3.14
    assert {"0.05", "0.3", "3.14", "4", "250", "10,000", "20,000"} <= set(dict(slider.options))


@pytest.mark.parametrize("exercise", NAMES)
def test_every_slider_starts_on_one_of_its_steps_so_that_the_browser_does_not_move_it(exercise):
    for title, explorer in explorers(exercise).items():
        for name, control in explorer.controls.items():
            if hasattr(widget := control.widget(control.start), "step"):
                steps = (widget.value - widget.min) / widget.step
                assert steps == pytest.approx(round(steps)), (title, name)
