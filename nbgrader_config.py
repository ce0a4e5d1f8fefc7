from pathlib import Path

from grader.authoring.course import Course
from grader.authoring.release import configure_release

configure_release(get_config(), Course(Path(__file__).parent.resolve()))  # noqa: F821
