"""Grading, feedback and report for classes of 100 and 1,000, and feedback against `nbgrader generate_feedback`."""

import subprocess
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from classes import write_class
from common import seconds, teaching

EXERCISE = teaching.FIRST


def measured(course: Path, *arguments: str) -> tuple[float, float]:
    """Seconds, and the most megabytes that the command's processes held together, shared pages counted once."""
    start, most = time.perf_counter(), 0
    command = psutil.Popen([teaching.SCRIPTS / "grader", *arguments], cwd=course, stdout=subprocess.DEVNULL)
    while True:
        with suppress(psutil.TimeoutExpired):
            assert command.wait(0.5) == 0
            return time.perf_counter() - start, most / 2**20
        with suppress(psutil.Error):
            most = max(most, sum(each.memory_full_info().pss for each in [command, *command.children(recursive=True)]))


print("| class | grade, s | memory, MB | again, s | export, s | generate_feedback, s |\n|--:|--:|--:|--:|--:|--:|")
for size in (1, 100, 1000):
    with tempfile.TemporaryDirectory() as folder:
        course = teaching.new_course(Path(folder), EXERCISE)
        write_class(course / "submitted", EXERCISE, size)
        grading, memory = measured(course, "grade", "submitted", "--no-feedback")
        again = seconds(partial(teaching.grader, course, "grade", "submitted", "--no-feedback"))
        export = seconds(partial(teaching.grader, course, "export"))
        stock = size <= 100 and seconds(partial(teaching.run, course, "nbgrader", "generate_feedback", EXERCISE))
        row = f"{grading:.1f} | {memory:.0f} | {again:.1f} | {export:.2f} | {f'{stock:.1f}' if stock else 'not run'}"
        print(f"| {size} | {row} |", flush=True)
