from pathlib import Path

from grader.grading.plugin import configure

c = get_config()  # noqa: F821
configure(c, Path(__file__).parent)
