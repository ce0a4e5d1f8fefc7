"""Starting a student's process: forked and confined by default, or fresh and unconfined for trusted work."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import psutil

from grader.errors import UserError
from grader.places import PACKAGE

PASSED_ON = ("PATH", "HOME", "USERPROFILE", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONPATH", "OPENBLAS_", "MPLCONFIGDIR")


class NoGuards(UserError):
    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Students' code cannot be confined here: {cause}. Grade on Linux 5.13 or later, or, "
            "if you trust the submissions with your files, add --trust-submissions."
        )


@dataclass(frozen=True)
class Process:
    pid: int
    orders: IO[bytes]
    replies: IO[bytes]
    kill: Callable[[], None]
    release: Callable[[], object]  # once killed


def _python(module: str, *arguments: object) -> list[str]:
    # The package is named by its place, as it may be neither installed nor in the working directory.
    # Garbage collection only slows the imports down. `main` turns it on again.
    home = str(PACKAGE.parent)
    start = f"import gc, sys; gc.disable(); sys.path.append({home!r}); import grader; sys.path.pop()\n"
    return [sys.executable, "-P", "-c", f"{start}from {__package__}.{module} import main; main()", *map(str, arguments)]


def _environment() -> dict[str, str]:
    """Without the instructor's tokens and passwords."""
    one_thread = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")}
    fixed = {"NBGRADER_EXECUTION": "autograde", "PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "MALLOC_ARENA_MAX": "1"}
    fixed["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # fewer page faults when a figure is drawn
    return {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)} | one_thread | fixed


class Trusting:
    """A fresh process a notebook, with the grader's own rights, or those of `user`."""

    guarded = False

    def __init__(self, user: int | None = None) -> None:
        self.home = Path(tempfile.mkdtemp(prefix="grader-"))
        self.user = user
        self.closed = False
        self.running: set[Process] = set()

    def start(self, scratch: Path) -> Process:
        process = self._launch(scratch)
        self.running.add(process)
        if self.closed or not process.replies.readline():
            self.end(process)
            raise self._failure()
        return process

    def end(self, process: Process) -> None:
        self.running.discard(process)
        process.kill()
        for pipe in (process.orders, process.replies):
            with suppress(OSError):
                pipe.close()
        process.release()

    def close(self) -> None:
        self.closed = True
        for process in list(self.running):
            process.kill()
        shutil.rmtree(self.home, ignore_errors=True)

    def _failure(self) -> UserError:
        return UserError("Python could not be started for a submission. Is there memory and disk space left?")

    def _launch(self, scratch: Path) -> Process:
        options: dict[str, Any] = {"env": _environment(), "cwd": scratch}
        if self.user is not None:
            self.home.chmod(0o711)
            for path in (scratch, *scratch.rglob("*")):
                os.chown(path, self.user, self.user)
            options |= {"user": self.user, "group": self.user, "extra_groups": []}
            options["env"]["HOME"] = str(scratch)
        popen = subprocess.Popen(_python("child"), stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        assert popen.stdin and popen.stdout

        def kill() -> None:
            with suppress(psutil.Error):
                for descendant in psutil.Process(popen.pid).children(recursive=True):
                    descendant.kill()
            popen.kill()

        return Process(popen.pid, popen.stdin, popen.stdout, kill, popen.wait)


class Guarding(Trusting):
    """Forks of one process that has the libraries loaded. Make it early, and it loads them during other work."""

    guarded = True

    def __init__(self, hidden: Sequence[Path]) -> None:
        if sys.platform != "linux":
            raise NoGuards("the guards are those of Linux")
        super().__init__()
        self._lock = threading.Lock()
        self._ended: list[int] = []
        self._control, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        with theirs:
            self._server = subprocess.Popen(
                _python("fork_server", theirs.fileno(), self.home, *(path.resolve() for path in hidden)),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                env=_environment(),
                cwd=self.home,
                start_new_session=True,
            )

    def _launch(self, scratch: Path) -> Process:
        (their_orders, orders), (replies, their_replies) = os.pipe(), os.pipe()
        ours = os.fdopen(orders, "wb"), os.fdopen(replies, "rb")
        try:
            with self._lock:
                # A child is reaped only now, so that its pid cannot pass to another process while it is in use.
                reap = [self._ended.pop() for _ in range(len(self._ended))]
                order = json.dumps({"scratch": str(scratch), "reap": reap}).encode()
                socket.send_fds(self._control, [order], [their_orders, their_replies])
                pid = int(self._control.recv(32))
        except (OSError, ValueError):
            raise self._failure() from None
        finally:
            os.close(their_orders)
            os.close(their_replies)

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)

        return Process(pid, *ours, kill, lambda: self._ended.append(pid))

    def _failure(self) -> UserError:
        if self.closed:
            return super()._failure()
        self._log.seek(0)
        cause = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
        return NoGuards(cause) if "seccomp" in cause else UserError(f"{super()._failure()} {cause}".strip())

    def close(self) -> None:
        super().close()
        self._server.kill()
        self._server.wait()
        self._control.close()
        self._log.close()


Launcher = Trusting
