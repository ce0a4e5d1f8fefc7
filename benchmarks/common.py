"""Lets a benchmark reach the course as the tests do, and choose exercises by the start of their names."""

import compileall
import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import checkout
import teaching

# As pip does when it installs a package, and has done for nbgrader.
compileall.compile_dir(checkout.ROOT / "grader", quiet=1)

__all__ = ["CHOSEN", "checkout", "seconds", "teaching"]

CHOSEN = [name for name in checkout.NAMES if name.startswith(tuple(a for a in sys.argv[1:] if a[0] != "-") or "")]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
