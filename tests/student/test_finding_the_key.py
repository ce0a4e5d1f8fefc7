import importlib
import json
import shutil
import sys

import pytest

import grader
from checkout import master_answers
from grader.errors import UserError
from teaching import FIRST


@pytest.fixture
def elsewhere(folder, tmp_path, monkeypatch):
    (tmp_path / "far/away").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "far/away")


def status():
    return grader.check("bayes_factor", ...).status


def test_the_key_in_the_working_directory_needs_no_start(folder):
    assert status() == "not attempted"


def test_vs_code_says_where_the_notebook_is(folder, elsewhere, monkeypatch):
    monkeypatch.setattr(sys.modules["__main__"], "__vsc_ipynb_file__", str(folder / f"{FIRST}.ipynb"), raising=False)
    grader.start(FIRST)
    assert status() == "not attempted"


def test_jupyters_server_says_where_the_notebook_is(folder, elsewhere, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", str(folder / f"{FIRST}.ipynb"))
    grader.start(FIRST)
    assert status() == "not attempted"


@pytest.mark.parametrize("levels_up", [0, 1])
def test_a_name_is_found_from_a_folder_above(folder, monkeypatch, levels_up):
    monkeypatch.chdir(folder.parents[levels_up])
    grader.start(FIRST)
    assert status() == "not attempted"


def test_a_path_is_found_from_anywhere_as_text_or_as_a_path(folder, elsewhere):
    for path in (str(folder), folder):
        grader.start(path)
        assert status() == "not attempted"


def test_a_key_that_is_not_found_gets_one_line_on_what_to_do(elsewhere):
    for call in (status, lambda: grader.start(FIRST)):
        with pytest.raises(UserError, match=r'grader\.start\("path') as raised:
            call()
        assert len(raised.value._render_traceback_()) == 1


def test_another_exercises_key_is_not_taken(folder):
    with pytest.raises(UserError, match="Keep the notebook in the folder"):
        grader.start("02_conditioning")


def test_a_key_that_is_removed_or_damaged_is_named(folder):
    grader.start(FIRST)
    (folder / "key.json").write_text("{")
    with pytest.raises(UserError, match=r"key\.json is damaged"):
        status()
    (folder / "key.json").unlink()
    with pytest.raises(UserError, match=r"key\.json is gone"):
        status()


def test_a_rebuilt_key_is_picked_up_and_only_changed_questions_need_checking_again(folder):
    answers = master_answers(FIRST)
    grader.start(str(folder))
    for name in ("bayes_factor", "best_cutoff"):
        assert grader.check(name, answers[name])
    key = json.loads((folder / "key.json").read_bytes())
    key["questions"]["bayes_factor"]["points"] = 17
    (folder / "key.json").write_text(json.dumps(key))
    assert {"bayes_factor: ○ Not checked", "best_cutoff: ✓ Right"} <= set(repr(grader.progress()).splitlines())
    assert grader.check("bayes_factor", answers["bayes_factor"]).score == 17


def test_an_import_gives_the_side_file_of_the_exercise_last_started(folder, elsewhere):
    for copy in [shutil.copytree(folder, folder.with_name(name)) for name in ("one", "two")]:
        (copy / "bench.py").write_text(f"NAME = {copy.name!r}")
        grader.start(copy)
        assert copy.name == importlib.import_module("bench").NAME
