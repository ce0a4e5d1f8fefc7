import errno
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from zipfile import ZipFile

import pytest

from grader.errors import UserError
from grader.grading.intake.download import PassedOver


def test_the_tables_have_the_published_columns(course):
    course.mark("ada", 5.5, written=None, status="repaired", note="A cell was moved.")
    course.run()
    header, row = Path("results/marks.csv").read_text().splitlines()
    assert header.startswith("student,exercise,score,max_score,status,note,")
    assert row.startswith("ada,ps1,5.5,10,repaired,A cell was moved.,")
    assert Path("results/questions.csv").read_text().splitlines() == [
        "student,exercise,question,score,max_score,verdict",
        "ada,ps1,sum,5.5,8,wrong",
        "ada,ps1,why,,2,marked",
    ]


def test_text_that_a_spreadsheet_would_run_stays_text(course):
    course.mark("=SUM(A1)", note="\t@cmd", name="+1")
    course.run()
    assert course.column("note") == {"'=SUM(A1)": "'\t@cmd"}
    assert course.column("name", "results/totals.csv") == {"'=SUM(A1)": "'+1"}


def test_a_folder_remembers_its_batch_and_a_new_one_gets_the_whole_gradebook(course):
    course.run("--out week3", [course.mark("ada")], passed_over=[PassedOver("notes.pdf", None, "Not a notebook.")])
    course.run("--out week3", [course.mark("bo")])
    course.run("--out week4", [course.mark("cy", exercise="ps2")])
    course.mark("ada", 1)
    course.mark("cy", 2, exercise="ps2")
    course.run()
    assert course.column("score", "week4/marks.csv") == {"cy": "4"}
    assert "notes.pdf" in course.run("--out week3")
    assert course.column("score", "week3/marks.csv") == {"ada": "3", "bo": "8"}
    course.run("--out term")
    assert list(course.column("score", "term/marks.csv")) == ["ada", "bo", "cy"]


def test_deleting_a_folder_starts_its_batch_afresh(course):
    course.run("", [course.mark("ada")])
    shutil.rmtree("results")
    course.run("", [course.mark("bo")])
    assert list(course.column("score")) == ["bo"]


def test_a_roster_that_has_gone_loses_no_batch(course):
    course.mark("ada")
    course.upload("id\nada\n")
    Path("roster.csv").unlink()
    with pytest.raises(UserError, match="cannot be read"):
        course.run("", [course.mark("bo")])
    course.run("--roster none")
    assert list(course.column("score")) == ["ada", "bo"]


def test_a_record_from_another_version_is_not_misread(course):
    course.run("", [course.mark("ada")])
    with closing(sqlite3.connect(".grader/term.db")) as db:
        db.execute("PRAGMA user_version = 3")
    with pytest.raises(UserError, match="newer grader"):
        course.run()


def test_git_ignores_the_outputs_and_never_the_users_own_files(course):
    course.mark("ada")
    course.run()
    assert Path("results/.gitignore").read_text() == "*\n"
    course.run("--out .")
    assert "/marks.csv" in (lines := Path(".gitignore").read_text().split())
    assert "*" not in lines
    Path(".gitignore").write_text("mine")
    assert "left alone" in course.run("--out .")
    assert Path(".gitignore").read_text() == "mine"


@pytest.mark.parametrize("name", ["marks.csv", "report.html", "feedback/ada.html"])
def test_a_users_file_with_an_outputs_name_is_not_replaced(course, name):
    Path("feedback").mkdir()
    Path(name).write_text("mine")
    with pytest.raises(UserError, match="not written by grader"):
        course.check("--out .")


def test_the_roster_is_never_overwritten(course):
    course.mark("ada")
    course.upload("id\nada\n")
    with pytest.raises(UserError, match="would be overwritten"):
        course.run("--roster results/upload.csv")


def test_a_full_disk_leaves_the_last_files_whole(course, monkeypatch):
    course.run("", [course.mark("ada")])
    before = {path: path.read_bytes() for path in Path("results").iterdir()}
    write_bytes = Path.write_bytes

    def run_out(path, data):
        write_bytes(path, data[:5] if "marks" in path.name else data)
        if "marks" in path.name:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", run_out)
    with pytest.raises(UserError, match="No space left"):
        course.run("", [course.mark("bo")])
    assert {path: path.read_bytes() for path in Path("results").iterdir()} == before


def test_feedback_is_zipped_under_the_names_that_each_platform_takes_back(course):
    names = {"moodle": "Ada Example_7301_assignsubmission_file/feedback.html", "canvas": "samplebo_4102_9_ps1.html"}
    ada = course.mark("7301", platform="moodle", return_as=names["moodle"], note="For Ada.", status="repaired")
    bo = course.mark("4102", platform="canvas", return_as=names["canvas"])
    course.run("", [ada, bo], passed_over=[PassedOver("notes.pdf", None, "")], feedback=True)
    for platform, name in names.items():
        with ZipFile(f"results/feedback-{platform}.zip") as archive:
            assert archive.namelist() == [name]
            assert (b"For Ada." in archive.read(name)) == (platform == "moodle")
    assert "notes.pdf" in Path("results/report.html").read_text(encoding="utf-8")


def test_neither_the_options_nor_an_export_without_feedback_loads_the_pages():
    script = (
        "import sys, grader.cli.export_options; assert 'grader.grading.export' not in sys.modules;"
        "import grader.grading.export.export_marks; assert 'grader.grading.pages' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
