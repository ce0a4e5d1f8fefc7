"""What the instructor is told of a run: repairs, limits that were passed, and when to take a look."""

from collections.abc import Iterable, Iterator

from grader.grading.engine.contents import stands_alone
from grader.grading.engine.examining import Examination
from grader.grading.engine.plan import Slot
from grader.grading.running.limits import CELL_TEXT, MB, OUTPUT_BYTES
from grader.grading.running.run import Outcome
from grader.sources import defined_in

# Exceptions that say more about where the code ran than about the code.
_GUARD = "a guard stopped it (no new processes, no network, no files outside its folder)"
CIRCUMSTANCES = {
    "PermissionError": _GUARD,
    "URLError": _GUARD,
    "gaierror": _GUARD,
    "ConnectionError": _GUARD,
    "BrokenProcessPool": _GUARD,
    "BlockingIOError": _GUARD,
    "OSError": "a guard or a limit may have stopped it",
    "ModuleNotFoundError": "it needs a library that is not installed here",
    "ImportError": "it needs a library that cannot be loaded here",
    "FileNotFoundError": "it needs a file that was not handed in",
    "EOFError": "it waits for input",
}

Ran = list[tuple[Slot, Outcome]]


def _cell(slot: Slot) -> str:
    return f"Cell {slot.number}" if slot.number else f"Cell {slot.part.grade_id}" if slot.part else "A set-up cell"


def _circumstance(name: str, message: str, lines: Iterable[str]) -> str:
    cause = "it passed the limit on threads or memory" if "start new thread" in message else CIRCUMSTANCES.get(name)
    source = [line.partition("\n")[2].strip() for line in lines if "\n" in line]
    return f"{cause}: {name}: {message[:120]}{f', at `{source[-1][:120]}`' if source else ''}" if cause else ""


def repairs_in(ran: Ran) -> Iterator[str]:
    for slot, outcome in ran:
        if outcome.stops:
            cause = next(iter(outcome.stops.values()))
            yield f"{_cell(slot)} was stopped, as {cause}, and the notebook run without it."
        elif outcome.retried:
            yield f"{_cell(slot)} needed a name from a later cell, and was run again at the end."
        elif outcome.went_on and slot.shown:
            error = outcome.errors[0]["ename"] if outcome.errors else "an error"
            yield f"{_cell(slot)} raised {error}, and its later definitions were still run."


def cuts_in(ran: Ran) -> Iterator[str]:
    if cut := [str(slot.number) for slot, outcome in ran if outcome.cut]:
        limits = f"{CELL_TEXT} characters a cell and {OUTPUT_BYTES // MB} MB a notebook"
        yield f"Output was cut at the limit of {limits} (cell {', '.join(cut[:5])})."


def hindrances_in(ran: Ran) -> Iterator[str]:
    """Cells that may have worked on the student's own machine."""
    for slot, outcome in ran:
        if outcome.stops:
            yield f"{_cell(slot)} did not finish."
        for error in outcome.errors[:1]:
            if cause := _circumstance(error["ename"], error["evalue"], error["traceback"]):
                yield f"{_cell(slot)} failed, as {cause}."


def bystanders_in(ran: Ran, failed: list[str]) -> Iterator[str]:
    """Answers that never ran because of other lines in their cell."""
    for slot, outcome in ran:
        if outcome.errors and outcome.errors[0]["ename"] in ("SyntaxError", "IndentationError", "TabError"):
            for name in (name for name in failed if stands_alone(name, slot.source)):
                yield f"{_cell(slot)} has a syntax error outside {name}, which was therefore not run."


def left_in_prose(slots: list[Slot], unanswered: list[str]) -> Iterator[str]:
    for slot in (slot for slot in slots if slot.own_prose and slot.kind == "markdown"):
        for name in sorted(set(unanswered) & set(defined_in(slot.source))):
            yield f"{_cell(slot)} has code for {name} amid prose, where it was not run."


def doubts_about(examination: Examination) -> Iterator[str]:
    name = examination.question.id
    if examination.verdict and examination.verdict.status == "right":
        return
    for failure in examination.failures:
        if failure.kind == "stopped":
            yield f"{name} was stopped, as {failure.message}."
            return
        if failure.kind == "raised" and (cause := _circumstance(failure.name, failure.message, failure.lines)):
            yield f"{name} failed, as {cause}."
            return
    if examination.only_practice:
        yield f"{name} passes the practice key and fails the grading key."
