import pytest
from hypothesis import settings

import grader
from checkout import COURSE

settings.register_profile("course", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("course")


@pytest.fixture
def check_in():
    """`check_in(exercise)` is grader.check as that exercise's notebook has it."""

    def check_in(exercise):
        grader.start(str(COURSE.notebooks / exercise))
        return grader.check

    return check_in
