"""One person under several ids, and marks that must reach the right row whichever attempt counts."""

import os
from datetime import datetime
from zipfile import ZipFile

import pytest

from downloads import NAMES, blackboard, brightspace, canvas, canvas_roster, moodle, worksheet
from hand_ins import ELEVEN, FULL, NINE, SECOND, WEEK_2, without_essays
from teaching import FIRST, hand_in

TWO = without_essays(WEEK_2, SECOND)
WEEK_1_NUMBERS = dict(zip(NAMES, (101, 102, 103, 104), strict=True))
WEEK_2_NUMBERS = dict(zip(NAMES, (104, 103, 102, 101), strict=True))


def by_email(you, notebook, student, options="", date=None):
    path = hand_in(you.root / "mail", notebook)
    if date:
        os.utime(path, (date.timestamp(),) * 2)
    return you.grade("mail", f"--student '{student}' {options}")


def totals(you, out="results"):
    return {row["name"]: row["total"] for row in you.table("totals", out)}


def test_a_column_that_adds_exercises_up_does_so_in_a_folder_that_holds_only_one(you):
    roster = "id,Set 1 (out of 29)\nada,\n"
    files = {blackboard("ada", 1): without_essays(NINE, FIRST), blackboard("ada", 2): TWO}
    you.grade(files, "--out set1 --column '01+02=Set 1'", roster)
    assert you.uploaded("Set 1 (out of 29)", "set1") == ["21.00"]
    you.grade({blackboard("ada", 3): ELEVEN}, "--out late", roster)
    you.run("export --out set1")
    assert [you.uploaded("Set 1 (out of 29)", out) for out in ("late", "set1")] == [["23.00"]] * 2


def test_blind_marking_and_then_the_names_are_one_class(you):
    numbers = {"ada": 101, "bo": 102}
    you.grade({moodle("Participant", number): FULL for number in numbers.values()})
    you.by_hand("101", 2)
    you.by_hand("102", 3)
    you.grade({moodle(student, number): FULL for student, number in numbers.items()}, roster=worksheet(numbers))
    assert (you.column("score"), you.uploaded()) == ({"101": "13", "102": "14"}, ["13.00", "14.00"])


def test_a_picked_stray_reaches_its_own_weeks_worksheet_under_that_weeks_number(you):
    (you.root / "one.csv").write_text(worksheet(WEEK_1_NUMBERS))
    you.grade({moodle(s, n): ELEVEN for s, n in WEEK_1_NUMBERS.items() if s != "di"}, "--out week1 --roster one.csv")
    files = {moodle(s, n): without_essays(NINE, FIRST) if s == "di" else TWO for s, n in WEEK_2_NUMBERS.items()}
    you.grade(files, "--out week2", worksheet(WEEK_2_NUMBERS))
    assert "export --out week1" in you.run("review 'Di Mock' 01 --attempt 1")
    assert "No flag is open" in you.run("review")
    you.run("export --out week1")
    assert you.uploaded(out="week1") == ["11.00", "11.00", "11.00", "9.00"]
    with ZipFile(you.root / "week1/feedback-moodle.zip") as archive:
        assert not [name for name in archive.namelist() if "Di Mock" in name]


@pytest.mark.parametrize("platform", ["moodle", "brightspace"])
def test_a_student_whose_first_work_came_by_email_is_one_person(you, platform):
    brightspace_roster = "OrgDefinedId,Last Name,First Name,Bayes factor Points Grade,Conditioning Points Grade\n"
    brightspace_roster += "".join(f"#00{n},{','.join(name.split()[::-1])},,\n" for n, name in enumerate(NAMES.values()))

    def week(notebook, numbers, students, out):
        files = {moodle(s, numbers[s]) if platform == "moodle" else brightspace(s, 2): notebook for s in students}
        you.grade(files, f"--out {out}", worksheet(numbers) if platform == "moodle" else brightspace_roster)

    week(ELEVEN, WEEK_1_NUMBERS, ["ada", "bo", "cy"], "week1")
    by_email(you, ELEVEN, "Di Mock", "--out week1")
    week(TWO, WEEK_2_NUMBERS, NAMES, "week2")
    assert len(you.table("totals", "week2")) == 4
    assert totals(you, "week2") == dict.fromkeys(NAMES.values(), "23")
    assert you.uploaded("Grade" if platform == "moodle" else "Conditioning Points Grade", "week2")[3] != ""


def test_a_folder_that_showed_a_student_as_missing_shows_their_mark_once_they_have_one(you):
    you.grade({canvas("ada", 9001): ELEVEN}, "--out week1", canvas_roster())
    assert "export --out week1" in by_email(you, ELEVEN, "4102")
    you.run("export --out week1")
    assert you.uploaded("Bayes factor (5501)", "week1")[1:] == ["11.00", "11.00", "", ""]


def test_an_emailed_notebook_is_as_late_as_the_upload_before_it_and_outlasts_a_new_download(you):
    files = {canvas("ada", 9001, late=True): NINE}
    you.grade(files, "--late-penalty 10")
    with ZipFile(you.root / "download1.zip") as archive:
        [entry] = archive.infolist()
    by_email(you, FULL, "4101", date=datetime(*entry.date_time[:5], 30))
    you.grade(files)
    assert (you.column("score"), you.column("needs_look")) == ({"4101": "9.6"}, {"4101": ""})
    with ZipFile(you.root / "results/feedback-canvas.zip") as archive:
        assert archive.namelist() == [canvas("ada", 9001, late=True).replace(".ipynb", ".html")]


def test_a_groups_hand_mark_stays_with_the_group_when_a_member_moves(you):
    numbers = {"ada": 11, "bo": 12, "cy": 13}
    files = {moodle("Team Red", 1): FULL, moodle("Team Blue", 2): ELEVEN}
    you.grade(files)
    you.grade(files, roster=worksheet(numbers, groups={"ada": "Team Red", "bo": "Team Red", "cy": "Team Blue"}))
    you.by_hand("11", 3, comment="Well argued.")
    (you.root / "roster.csv").write_text(
        worksheet(numbers, groups={"ada": "Team Blue", "bo": "Team Red", "cy": "Team Blue"})
    )
    you.run("export --roster roster.csv")
    assert you.uploaded() == ["11.00", "14.00", "11.00"]
    assert ["Well argued." in you.feedback(student) for student in ("11", "12")] == [False, True]
    with you.gradebook() as gradebook:
        assert [student.id for student in gradebook.students] == ["11", "12", "13"]


def test_a_member_whom_gradescopes_newer_export_leaves_out_is_flagged(you):
    def export(*members):
        people = "".join(f"  - {{':name': {NAMES[each]}, ':sid': {each}}}\n" for each in members)
        metadata = f"submission_1:\n  :submitters:\n{people}  :created_at: 2026-03-02 08:00:00 Z\n"
        return you.download({"submission_metadata.yml": metadata.encode(), "submission_1/x.ipynb": FULL})

    first, _, second = export("ada", "bo"), export("ada"), export("ada")
    you.grade(first)
    you.by_hand("ada", 2)
    you.run("export")
    assert you.column("score") == {"ada": "13", "bo": "13"}
    you.grade(second)
    assert you.column("needs_look") == {"ada": "", "bo": "yes"}


def test_namesakes_without_addresses_are_kept_apart_and_the_summary_says_how_to_join_them(you):
    you.grade({moodle("ada", 1): ELEVEN, moodle("ada", 2): NINE})
    assert "Several students are called Ada Example" in you.grade({moodle("ada", 3): TWO, moodle("ada", 4): TWO})
    assert len(you.table("totals")) == 4


def test_a_mark_that_was_withdrawn_says_so_and_is_reported_when_it_comes_back(you):
    you.grade({blackboard("ada", 1): ELEVEN, blackboard("bo", 1): ELEVEN}, roster="id\nada\nbo\n")
    you.run("review ada --attempt none")
    you.run("export")
    assert "None of the attempts counts" in you.mark("ada")["note"]
    assert "export --out results" in you.run("review ada --attempt latest")
    you.run("export")
    assert [change[:4] for change in you.changes()] == [("ada", FIRST, "", "11")]
