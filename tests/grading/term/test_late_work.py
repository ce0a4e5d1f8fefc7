"""Deadlines, penalties and extensions, wherever they are set."""

import re
from datetime import datetime, timedelta

import pytest

from downloads import blackboard, canvas, canvas_roster, moodle, worksheet
from hand_ins import ELEVEN, FULL, NINE, SECOND, WEEK_2, without_essays
from teaching import FIRST, hand_in, rows, run

DUE = "--due '2026-03-02 17:00 Z' --late-penalty 10"


def by_nbgrader(you):
    run(you.root, "nbgrader", "export")
    return {row["student_id"]: round(float(row["score"]), 4) for row in rows(you.root / "grades.csv")}


def test_a_term_export_has_the_published_marks(you):
    you.grade(
        {blackboard("ada", 4): FULL, blackboard("bo", 1): NINE}, f"{DUE} --out week1", "id,name\nada,Ada Example\n"
    )
    you.grade({blackboard("ada", 10): WEEK_2}, "--due '2026-03-09 17:00' --late-penalty 50 --out week2")
    you.run("export --out term")
    published = [row for out in ("week1", "week2") for row in you.table(out=out)]
    assert you.table(out="term") == published
    assert [row["penalty"] != "" for row in published] == [True, False, True]
    ada = you.table("totals", "term")[0]
    assert list(ada) == ["student", "name", FIRST, SECOND, "total"]
    assert (ada["name"], ada[FIRST], float(ada["total"])) == ("Ada Example", "8.2", 8.2 + float(ada[SECOND]))
    with you.gradebook() as gradebook:
        assert (gradebook.find_student("ada").first_name, gradebook.find_student("ada").last_name) == ("Ada", "Example")


@pytest.mark.parametrize(
    ("option", "score"),
    [("--days 1", "9.6"), ("--days 2", "11"), ("--until '2026-03-04 11:00 Z'", "9.6"), ("--waive", "11")],
)
def test_an_extension_is_reported_when_it_reaches_the_marks_and_can_be_taken_back(you, option, score):
    you.grade({blackboard("ada", 4): FULL, blackboard("bo", 4): FULL}, DUE)
    assert f"8.2 of 14 so far is now {score} of 14" in you.run(f"extend ada 01 {option}")
    assert f"ada 8.2 to {score}" in you.run("export")
    assert you.changes() == [("ada", FIRST, "8.2", score, "the late penalty changed")]
    you.run("export")
    assert you.changes() == []
    you.run("extend ada 01 --days 0")
    you.run("export")
    assert you.column("score") == {"ada": "8.2", "bo": "8.2"}


def test_a_deadline_can_be_given_to_grade_with_no_download(you):
    you.grade({blackboard("ada", 4): FULL})
    you.run(f"grade {DUE} --out term")
    assert you.changes("term") == [("ada", FIRST, "11", "8.2", "the late penalty changed")]


def test_an_extension_can_be_given_before_anything_is_handed_in(you):
    you.run("extend 4101 01 --days 1")
    you.grade({canvas("ada", 9001, late=True): ELEVEN}, DUE, canvas_roster())
    assert "Did you mean 4101" in you.run("extend 41011 01 --waive", ok=False)
    you.run("extend 'Bo Sample' 01 --until 2026-03-09")
    you.grade({canvas(student, 9002, late=True): ELEVEN for student in ("bo", "cy")})
    assert you.uploaded("Bayes factor (5501)")[1:] == ["11.00", "11.00", "9.60", ""]


def test_what_is_set_in_nbgrader_is_honoured_and_its_export_agrees(you):
    you.grade({blackboard(student, 4): FULL for student in ("ada", "bo", "cy")}, DUE)
    with you.gradebook() as gradebook:
        assert gradebook.find_assignment(FIRST).duedate == datetime(2026, 3, 2, 17)
        gradebook.find_submission(FIRST, "ada").extension = timedelta(days=3)
        gradebook.find_submission_notebook(FIRST, FIRST, "bo").late_submission_penalty = 5
    for command in ("export", "grade", "export --out term"):
        you.run(command)
        assert you.column("score") == {"ada": "11", "bo": "6", "cy": "8.2"}
    assert by_nbgrader(you) == {"ada": 11, "bo": 6, "cy": 8.2}
    with you.gradebook() as gradebook:
        gradebook.find_assignment(FIRST).duedate = datetime(2026, 3, 3, 17)
    you.run("extend bo 01 --waive")
    you.run("export --out results")
    assert you.column("score") == {"ada": "11", "bo": "11", "cy": "9.6"}


def test_moodles_extensions_and_drafts_count_also_without_the_worksheet(you):
    numbers = {"ada": 1, "bo": 2, "cy": 3, "di": 4}
    status = {
        "ada": "Submitted for grading - Extension granted until: Thursday, 5 March 2026, 5:00 PM",
        "bo": "Draft (not submitted)",
        "di": "Submitted for grading - Extension granted until: Tuesday, 3 March 2026, 5:00 PM - 19 hours late",
    }
    roster = worksheet(numbers, status, {"ada": 4, "cy": 4, "di": 4})
    you.grade({moodle(s, n): ELEVEN for s, n in numbers.items()}, DUE, roster)
    (you.root / "roster.csv").unlink()
    you.run("export --out term")
    for out in ("results", "term"):
        assert you.column("score", out=out) == {"1": "11", "2": "11", "3": "8.2", "4": "9.6"}
        assert you.column("needs_look", out=out) == {"1": "", "2": "yes", "3": "", "4": ""}
    assert "draft" in you.mark("2")["note"]
    (you.root / "roster.csv").write_text(worksheet(numbers, times={"ada": 4, "cy": 4, "di": 4}))
    you.run("export --out results")
    assert you.mark("2")["needs_look"] == ""


def test_a_resubmission_graded_with_an_old_worksheet_is_flagged_until_the_new_one_comes(you):
    first = you.download({moodle("ada", 1): without_essays(NINE, FIRST)})
    you.grade(first, DUE, worksheet({"ada": 1}))
    you.grade({moodle("ada", 1): ELEVEN})
    assert "Download the worksheet again" in you.run("review")
    (you.root / "roster.csv").write_text(worksheet({"ada": 1}, times={"ada": 3}))
    for command in ("export", f"grade {first}"):
        you.run(command)
        assert (you.mark("1")["score"], you.mark("1")["needs_look"]) == ("9.6", "")


def test_feedback_shows_the_penalty_and_ends_at_the_number_that_is_uploaded(you):
    you.grade({blackboard("ada", 3): ELEVEN}, DUE, "id,Set 1 (out of 20)\nada,\n")
    assert you.uploaded("Set 1 (out of 20)") == ["13.71"]
    text = " ".join(re.sub(r"<[^>]*>", " ", you.feedback("ada")).split())
    assert text.endswith(
        "Points earned 11 / 14 Late penalty (19 h late) −1.4 Your mark 9.6 / 14 In the course's gradebook 13.71 / 20"
    )


def test_extra_credit_is_capped_at_moodles_maximum(you):
    you.grade({moodle("ada", 1): FULL}, roster=worksheet({"ada": 1}, maximum=20))
    you.by_hand("1", 3, extra=2)
    assert "capped in upload.csv: 1." in you.run("export")
    assert (you.mark("1")["score"], you.uploaded()) == ("16", ["20.00"])
    assert "capped at the maximum" in you.feedback("1")


def test_a_worksheet_that_comes_before_its_download_flags_nothing(you):
    you.grade({moodle("ada", 1): without_essays(NINE, FIRST)}, DUE, worksheet({"ada": 1}))
    (you.root / "roster.csv").write_text(worksheet({"ada": 1}, times={"ada": 3}))
    you.run("export --roster roster.csv")
    you.grade({moodle("ada", 1): ELEVEN}, "--roster roster.csv")
    assert (you.mark("1")["score"], you.mark("1")["needs_look"]) == ("9.6", "")


@pytest.mark.parametrize(("name", "score"), [("notes.txt", "11"), ("mine.py", "8.2")])
def test_a_file_beside_the_same_notebook_makes_it_new_work_only_if_it_can_matter(you, name, score):
    folder = hand_in(you.root / "submitted/ada" / FIRST, FULL).parent
    for day in (1, 4):
        (folder / "timestamp.txt").write_text(f"2026-03-0{day} 12:00:00 UTC")
        you.grade("submitted", DUE)
        (folder / name).write_text("x = 1")
    assert you.column("score") == {"ada": score}


def test_a_penalty_for_a_download_of_several_weeks_leaves_a_week_that_has_its_own(you):
    you.grade({blackboard("ada", 4): FULL}, DUE)
    you.grade({blackboard("ada", 4): FULL, blackboard("ada", 9): WEEK_2}, "--late-penalty 20")
    assert you.column("score") == {"ada": "8.2"}
