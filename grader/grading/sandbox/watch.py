"""Talking to a student's process, and killing it when it passes a limit."""

import json
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from grader.grading.sandbox.launch import Process
from grader.grading.sandbox.limits import MB, MEMORY_BYTES, OUTPUT_BYTES, SCRATCH_BYTES

POLL = 0.1  # seconds
LIBRARY_BYTES = 512 * MB
SCRATCH_FILES = 10_000
OUT_OF_MEMORY = f"it passed the memory limit of {MEMORY_BYTES // MB} MB"


class Stopped(Exception):
    """The process is of no more use. `statement` is the one of the cell that was running."""

    def __init__(self, cause: str, statement: int | None) -> None:
        super().__init__(cause)
        self.statement = statement


class Watched:
    def __init__(self, process: Process, scratch: Path, given: int) -> None:
        """`given` is the size of the files that `scratch` starts with."""
        self.process, self.scratch, self.given = process, scratch, given
        self.spent = 0.0
        self._deadlines = (float("inf"), float("inf"), "", "")
        self._cause = ""
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def ask(self, order: dict[str, Any], seconds: float, wall: float, limit: str) -> dict[str, Any]:
        """`limit` says in words which limit `seconds` is."""
        by_wall = f"it passed the wall time limit of {wall:g} s"
        self._deadlines = (self.spent + seconds, time.monotonic() + wall, f"it passed {limit}", by_wall)
        statement = 0
        try:
            self.process.orders.write(json.dumps(order).encode() + b"\n")
            self.process.orders.flush()
            while "at" in (reply := dict(json.loads(self.process.replies.readline(4 * OUTPUT_BYTES)))):
                statement = int(reply["at"])
            if "out_of_memory" in reply:
                raise Stopped(OUT_OF_MEMORY, statement)
            return reply
        except (OSError, ValueError, TypeError, OverflowError, RecursionError):
            raise Stopped(self._cause or "it crashed or ended Python", statement) from None
        finally:
            self._deadlines = (float("inf"), float("inf"), "", "")

    def stop_watching(self) -> None:
        self._done.set()
        self._thread.join()

    def _watch(self) -> None:
        used = None
        with suppress(psutil.Error):
            while not self._done.wait(POLL):
                process = psutil.Process(self.process.pid)
                before, used = used, sum(process.cpu_times()[:2])
                asleep = process.status() in (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED)
                most, latest, by_time, by_wall = self._deadlines
                if by_time:
                    self.spent += max(used - (before or used), POLL * asleep)
                causes = {
                    by_time: self.spent > most,
                    by_wall: time.monotonic() > latest,
                    OUT_OF_MEMORY: process.memory_info().rss > MEMORY_BYTES + LIBRARY_BYTES,
                    f"it wrote more than the limit of {SCRATCH_BYTES // MB} MB or {SCRATCH_FILES} files": self._full(),
                }
                if cause := next((cause for cause, passed in causes.items() if passed), ""):
                    self._cause = cause
                    self.process.kill()
                    return

    def _full(self) -> bool:
        size = count = 0
        folders = [str(self.scratch)]
        while folders and count <= SCRATCH_FILES:
            with suppress(OSError), os.scandir(folders.pop()) as entries:
                for entry in entries:
                    count, size = count + 1, size + entry.stat(follow_symlinks=False).st_size
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        return count > SCRATCH_FILES or size > self.given + SCRATCH_BYTES
