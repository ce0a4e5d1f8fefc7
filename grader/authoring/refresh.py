"""Running a master in a real kernel, to store its outputs."""

from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from grader.course import Exercise
from grader.errors import UserError


def refresh(master: NotebookNode, exercise: Exercise) -> None:
    client = NotebookClient(master, timeout=300, record_timing=False, store_widget_state=False, coalesce_streams=True)
    client.extra_arguments = ["--IPKernelApp.log_level=ERROR"]
    try:
        client.execute(cwd=str(exercise.folder))
    except CellExecutionError as error:
        raise UserError(f"{exercise.name}: the master fails in a kernel: {error.ename}: {error.evalue}") from error
