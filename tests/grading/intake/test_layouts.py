from datetime import UTC, datetime

import pytest

PDF = b"%PDF-1.7"


def ids(download):
    return sorted(each.receipt.student.id for each in download.submissions)


def latest(download, student):
    return max(
        (each for each in download.submissions if each.receipt.student.id == student), key=lambda s: s.receipt.order
    )


def test_canvas_gives_user_ids_lateness_and_the_order_of_attempts(download):
    found = download(
        "exampleada_4101_100002_02_limits-1.ipynb",
        "exampleada_4101_99999_02_limits.ipynb",
        "müllertestzoë_LATE_4102_90007_ps1.ipynb",
        "exampleada_4103_90008_ps1.ipynb",
        "_4104_90009_ps1.ipynb",
        "LATE_anon_a1B2c_90010_ps1.ipynb",
        ("samplebo_4105_link.html", b"<html>"),
    )
    assert ids(found) == ["4101", "4101", "4102", "4103", "4104", "4105", "anon_a1B2c"]
    assert latest(found, "4101").receipt.return_as == "exampleada_4101_100002_02_limits-1.html"
    assert {each.receipt.student.id for each in found.submissions if each.receipt.late} == {"4102", "anon_a1B2c"}


@pytest.mark.parametrize(
    ("names", "students"),
    [
        (["lab_1_4101_90001_ps1.ipynb"], ["4101"]),
        (
            ["lab_1_4101_90001_ps1.ipynb", "lab_2_LATE_4102_90002_ps1.ipynb", "team_1_4103_90003_1_x.ipynb"],
            ["4101", "4102", "4103"],
        ),
        (["class_2026_4101_90001_ps1.ipynb", "red_4102_90002_ps1.ipynb"], ["4101", "4102"]),
        (["exampleada_4101_90001_20260302_ps1.ipynb"], ["4101"]),
        (["exampleada_4101_90001_4102_90009_ps1.ipynb", "samplebo_4102_90002_ps1.ipynb"], ["4101", "4102"]),
    ],
)
def test_a_number_in_a_groups_name_or_a_files_name_is_not_taken_for_a_canvas_id(download, names, students):
    assert ids(download(*names)) == students


def test_dates_in_file_names_are_not_taken_for_canvas_ids(download):
    assert ids(download("ada_2026_10_05.ipynb", "bo_2026_10_05.ipynb")) == ["ada_2026_10_05", "bo_2026_10_05"]


def test_moodle_is_read_in_its_three_forms(download):
    found = download(
        "Ada Example_7301_assignsubmission_file/work/ps1_12_34_final.ipynb",
        "Ada Example_7302_assignsubmission_file_/ps1.ipynb",
        "例 太郎_7303_assignsubmission_file_ps1.ipynb",
    )
    assert {each.receipt.student.id: each.receipt.return_as for each in found.submissions} == {
        "7301": "Ada Example_7301_assignsubmission_file/feedback.html",
        "7302": "Ada Example_7302_assignsubmission_file_/feedback.html",
        "7303": "例 太郎_7303_assignsubmission_file_feedback.html",
    }


def test_blackboard_receipts_give_names_and_usernames_with_underscores(download):
    found = download(
        "Set_1_a_example_attempt_2026-03-02-16-05-09_ps1.ipynb",
        ("Set_1_a_example_attempt_2026-03-02-16-05-09.txt", b"Naam: Ada Example (a_example)\r\nComments:\r\n"),
        "Set_1_a_example_attempt_2026-03-03-09-00-00_d0b7d0b0",
        "Set_1_b_sample_attempt_2026-03-02-10-00-00_my_ps1.ipynb",
        ("Set_1_ctest_attempt_2026-03-02-11-00-00.txt", b"Name: Cy Test (ctest)\n"),
    )
    assert ids(found) == ["a_example", "a_example", "b_sample", "ctest"]
    assert latest(found, "a_example").receipt.submitted_at == datetime(2026, 3, 3, 9)
    assert latest(found, "a_example").receipt.student.name == "Ada Example"
    assert latest(found, "ctest").fault == "No file was handed in."
    assert found.passed_over == []


def test_blackboard_without_receipts_takes_the_shared_start_for_the_title(download):
    time = "attempt_2026-03-02-16-05-09"
    assert ids(download(f"Set_1_a_one_{time}_x.ipynb", f"Set_1_b_one_{time}_x.ipynb")) == ["a_one", "b_one"]


def test_brightspace_times_order_the_attempts(download):
    found = download(
        "31001-8800 - Ada Example - Mar 2, 2026 115 PM/ps1.ipynb",
        "31001-8800 - Ada Example - Mar 2, 2026 4:05 PM/ps1.ipynb",
        "31002-8800 - ztest - Zoë Müller-Test - Mar 2, 2026 1205 AM - ps1 - 2026 copy.ipynb",
        ("index.html", b"<html>"),
    )
    times = [each.receipt.submitted_at.strftime("%H:%M") for each in found.submissions]
    assert (ids(found), times) == (["31001", "31001", "31002"], ["13:15", "16:05", "00:05"])
    assert "4:05" in latest(found, "31001").receipt.origin
    assert latest(found, "31002").receipt.student.aliases == ("ztest",)
    assert [each.student for each in found.passed_over] == [None]


def test_brightspace_students_stay_apart_if_the_first_number_is_the_assignment(download):
    found = download(*(f"88-{n} - Student {n} - Mar 2, 2026 115 PM/ps1.ipynb" for n in (1, 2)))
    assert ids(found) == ["88-1", "88-2"]


def test_gradescope_group_work_is_a_submission_for_each_submitter(download):
    metadata = b"""
submission_1:
  :submitters:
  - {":name": Ada Example, ":sid": 00123, ":email": ada@example.org}
  - :name: Bo Sample
    :sid:
    :email: bo@example.org
  :created_at: 2026-03-02 08:05:09.000000000 -08:00
"""
    found = download(("submission_metadata.yml", metadata), "submission_1/ps1.ipynb")
    assert ids(found) == ["00123", "bo@example.org"]
    assert latest(found, "00123").receipt.submitted_at == datetime(2026, 3, 2, 16, 5, 9, tzinfo=UTC)
    assert found.passed_over == []


def test_nbgraders_tree_names_the_exercise_the_time_and_the_side_files(download):
    found = download(
        "submitted/ada/ps1/problem1.ipynb",
        "submitted/ada/ps1/problem2.ipynb",
        ("submitted/ada/ps1/data/counts.csv", b"1"),
        ("submitted/ada/ps1/timestamp.txt", b"2026-03-02 08:00:00.5 America/Los_Angeles"),
        "source/ps1/problem1.ipynb",
    )
    assert [each.path.name for each in found.submissions] == ["problem1.ipynb", "problem2.ipynb"]
    first = found.submissions[0]
    assert (first.receipt.student.id, first.exercise) == ("ada", "ps1")
    assert first.receipt.submitted_at == datetime(2026, 3, 2, 16, 0, 0, 500000, tzinfo=UTC)
    assert (first.side_files / "data" / "counts.csv").read_bytes() == b"1"
    assert [each.reason for each in found.passed_over] == ["It is outside submitted/."]


@pytest.mark.parametrize(
    ("entries", "students"),
    [
        (["ada/ps1.ipynb", "bo/deep/er/Untitled.ipynb", "cy.ipynb"], ["ada", "bo", "cy"]),
        (["ada.ipynb", "bo.b.IPYNB", "cy.ipynb.txt", "di.json"], ["ada", "bo.b", "cy", "di"]),
        (["ada/anything.ipynb"], ["ada"]),
        (["ada/ps1.ipynb", "ada/Copy of 02_limits.ipynb"], ["ada", "ada"]),
        (["ada/ps1/ps1.ipynb"], ["ada"]),
        (["ps1/ada/x.ipynb", "ps1/bo/x.ipynb", "02_limits/ada.ipynb"], ["ada", "ada", "bo"]),
        (["ada/ps1.ipynb", "bo/ps1.ipynb", "cy/exampleada_4101_90001_ps1.ipynb"], ["ada", "bo", "cy"]),
        (["one/a_41_901_ps1.ipynb", "one/b_42_902_ps1.ipynb", "two/a_41_903_x.ipynb"], ["41", "41", "42"]),
        (["a_41_901_ps1.ipynb", "b_42_902_ps1.ipynb", "by email.ipynb"], ["41", "42", "by email"]),
    ],
)
def test_students_are_found_however_the_folders_are_arranged(download, entries, students):
    assert ids(download(*entries)) == students


def test_strays_are_listed_and_a_student_with_only_a_pdf_stays(download):
    found = download(
        "ada/ps1.ipynb",
        "ada/.ipynb_checkpoints/ps1-checkpoint.ipynb",
        "__MACOSX/ada/._ps1.ipynb",
        ("ada/ps1.ipynb.pdf", PDF),
        ("bo/ps1.pdf", PDF),
        ("cy/ps1.ipynb", b""),
        ("di/", b""),
        "ed/.ipynb_checkpoints/ps1-checkpoint.ipynb",
        (".DS_Store", b""),
    )
    assert ids(found) == ["ada", "bo", "cy", "ed"]
    assert latest(found, "bo").path.read_bytes() == PDF
    assert [(each.student.id, each.reason) for each in found.passed_over] == [
        ("ada", "It is not a notebook."),
        ("di", "The folder is empty."),
    ]


def test_names_inside_a_students_zip_cannot_make_it_anothers(download, zipped):
    inner = zipped("Ada Example_41_assignsubmission_file/ps1.ipynb", "exampleada_41_999_ps1.ipynb")
    assert ids(download("exampleada_41_901_ps1.ipynb", ("samplebo_42_902_work.zip", inner))) == ["41", "42", "42"]


def test_one_notebook_is_named_by_its_stem(take_in, tmp_path):
    (tmp_path / "ada.ipynb").write_text("")
    assert ids(take_in(tmp_path / "ada.ipynb")) == ["ada"]
