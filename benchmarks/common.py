"""Lets a benchmark reach the course as the tests do, and choose exercises by the start of their names."""

import sys
import time
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import checkout
import teaching

__all__ = ["CHOSEN", "checkout", "seconds", "teaching"]

CHOSEN = [name for name in checkout.NAMES if name.startswith(tuple(a for a in sys.argv[1:] if a[0] != "-") or "")]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
