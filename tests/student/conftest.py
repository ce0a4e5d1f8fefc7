import shutil
import sys

import pytest

from checkout import COURSE
from grader.student import session
from teaching import FIRST


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A student's copy of the first exercise, in a process that has not yet been told of any."""
    monkeypatch.setattr(session, "_started", None)
    monkeypatch.setattr(session, "_sessions", {})
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    copy = shutil.copytree(COURSE.notebooks / FIRST, tmp_path / "course/work" / FIRST)
    monkeypatch.chdir(copy)
    return copy
