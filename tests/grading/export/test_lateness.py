import time
from datetime import UTC, datetime

import pytest


@pytest.fixture
def in_new_york(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()


@pytest.mark.parametrize(
    ("due", "handed_in", "late"),
    [
        ("2026-03-02 17:00", datetime(2026, 3, 2, 22, tzinfo=UTC), ""),
        ("2026-07-02 17:00", datetime(2026, 7, 2, 22, tzinfo=UTC), "1 h late"),
        ("2026-03-02 17:00 Europe/Paris", datetime(2026, 3, 2, 18, 30, tzinfo=UTC), "2 h 30 min late"),
        ("2026-03-02T17:00+01:00", datetime(2026, 3, 2, 17, 0, 1), "1 min late"),
        ("2026-03-02 5:00 pm", datetime(2026, 3, 2, 16), ""),
        ("2026-03-02", datetime(2026, 3, 2, 23, 59, 30), ""),
        ("2026-03-07 17:00", datetime(2026, 3, 8, 17), "23 h late"),
    ],
)
def test_the_deadline_is_in_the_instructors_zone(course, in_new_york, due, handed_in, late):
    course.mark("ada", submitted_at=handed_in)
    course.run(f"--due '{due}'")
    assert (course.column("late"), course.column("score")) == ({"ada": late}, {"ada": "8"})


def test_a_penalty_counts_days_begun_and_goes_when_the_deadline_moves(course):
    course.mark("ada", submitted_at=datetime(2026, 3, 3, 18))
    assert course.upload("id,mark\nada,\n", "--due '2026-03-02 17:00' --late-penalty 10") == "id,mark\nada,6.00\n"
    course.run("--due 2026-03-02")
    assert course.column("score") == {"ada": "7"}
    course.run("--due none")
    assert course.column("score") == {"ada": "8"}


def test_the_platforms_flag_stands_where_there_is_no_time(course):
    course.mark("4101", late="late", platform="canvas")
    assert "--due is not applied to 1 submission" in course.run("--due 2099-01-01")
    assert course.column("late") == {"4101": "late"}


def test_moodles_worksheet_gives_the_flag_and_the_time(course):
    course.mark("7301", platform="moodle")
    course.upload(
        "Identifier,Status,Grade,Maximum Grade,Last modified (submission)\n"
        'Participant 7301,Submitted for grading - 2 hours 5 mins late,,10.00,"Monday, 2 March 2026, 4:05 PM"\n'
    )
    assert course.column("late") == {"7301": "2 hours 5 mins late"}
    course.run("--due '2026-03-02 16:00'")
    assert course.column("late") == {"7301": "5 min late"}


def test_last_weeks_deadline_does_not_pass_to_this_weeks_exercise(course):
    course.run("--due 2026-03-02", [course.mark("ada", submitted_at=datetime(2026, 3, 3))])
    course.run("", [course.mark("bo", exercise="ps2", submitted_at=datetime(2026, 3, 9))])
    assert course.column("late") == {"ada": "1 min late", "bo": ""}
