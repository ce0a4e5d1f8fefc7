"""Plan, run and judge one notebook."""

import hashlib
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from grader.compare.verdict import Verdict
from grader.grading.engine import notes, stored
from grader.grading.engine.examining import Examination, examine
from grader.grading.engine.plan import Plan, Slot, plan_for
from grader.grading.engine.reading import Notebook
from grader.grading.engine.scheme import Release, Scheme
from grader.grading.running.launch import Launcher
from grader.grading.running.limits import TimeLimits
from grader.grading.running.outputs import printable
from grader.grading.running.run import Outcome, Run
from grader.sources import defined_in


@dataclass(frozen=True)
class Score:
    """For one graded cell."""

    points: float | None  # None for an answer that is marked by hand
    verdict: str
    mistake: str = ""
    words: str = ""
    response: str = ""  # a digest of an answer that is marked by hand


@dataclass(frozen=True)
class Graded:
    notebook: dict[str, Any]
    scores: dict[str, Score]  # by grade id
    blanks: list[str]  # the answer cells with no response
    repairs: list[str]
    remarks: list[str]
    doubts: list[str]  # each a reason to take a look


def grade_notebook(
    notebook: Notebook,
    release: Release,
    scheme: Scheme,
    launcher: Launcher,
    limits: TimeLimits,
    own_files: Mapping[Path, Path] | None = None,
) -> Graded:
    plan = plan_for(notebook.cells, release.parts, scheme.answers)
    running = [slot for slot in plan.slots if slot.step]
    files = {**(own_files or {}), **{name: scheme.folder / name for name in scheme.side_files}}
    steps = [slot.step for slot in running if slot.step]
    with closing(Run(steps, files, launcher, limits, forgiving=bool(scheme.key))) as run:
        ran = list(zip(running, run.cells(), strict=True))
        examinations = examine(run, scheme) if scheme.key else {}

    outcomes = {id(slot): outcome for slot, outcome in ran}
    cells, scores = [], {}
    doubts = [doubt for examination in examinations.values() for doubt in notes.doubts_about(examination)]
    for number, slot in enumerate(slot for slot in plan.slots if slot.shown):
        cell = stored.stored_cell(slot, stored.outputs_of(outcomes.get(id(slot), Outcome())), release, number)
        cells.append(cell)
        if not (slot.part and slot.part.has_points):
            continue
        name = slot.part.grade_id
        if slot.part.by_hand:
            scores[name] = _by_hand(slot, plan)
        elif name in examinations:
            verdict = _verdict(examinations[name], ran)
            cell["outputs"] = [stored.verdict_output(verdict)]
            scores[name] = Score(verdict.score, verdict.status, verdict.mistake, printable(verdict.words))
        else:
            scores[name] = _by_nbgrader(cell, doubts)
    blanks = [slot.part.grade_id for slot in plan.slots if slot.part and slot.blank]
    failed = [name for name, score in scores.items() if score.verdict == "error"]
    unbound = [n for n in scheme.answers if scores[n].verdict == "not attempted" and f"{n}-answer" not in blanks]
    if not doubts and (failed or unbound):
        doubts += [*notes.hindrances_in(ran), *notes.bystanders_in(ran, failed)]
    doubts += notes.left_in_prose(plan.slots, [n for n in scheme.answers if scores[n].verdict == "not attempted"])

    repairs = [*plan.repairs, *notes.repairs_in(ran)]
    if notebook.had_mark:
        repairs.append("A byte-order mark was dropped.")
    if notebook.kernel and notebook.kernel != release.kernel.get("name", notebook.kernel):
        repairs.append(f"It was run on the course's kernel, not on '{notebook.kernel[:40]}'.")
    return Graded(stored.stored_notebook(cells, release), scores, blanks, repairs, list(notes.cuts_in(ran)), doubts)


def _by_hand(slot: Slot, plan: Plan) -> Score:
    # An answer cell that is gone, or empty while the student wrote elsewhere, is no proof of no answer.
    elsewhere = [other for other in plan.slots if other.own_prose and slot.blank and slot.kind == "markdown"]
    # An answer may go on in the cells beside it.
    at = next(index for index, other in enumerate(plan.slots) if other is slot)
    sides = plan.slots[:at][::-1], plan.slots[at + 1 :]
    beside = [
        other for side in sides for other in takewhile(lambda other: other.place is None, side) if other.own_prose
    ]
    text = " ".join(
        f"{each.source} {each.attachments or ''}" for each in (elsewhere if slot.blank else [slot, *beside])
    )
    response = hashlib.sha256(" ".join(text.split()).encode()).hexdigest()[:16]
    if slot.blank and slot.number and not elsewhere:
        return Score(0.0, "not attempted", response=response)
    return Score(None, "needs marking", response=response)


def _verdict(examination: Examination, ran: notes.Ran) -> Verdict:
    question = examination.question
    if examination.verdict and examination.verdict.status != "not attempted":
        return examination.verdict
    for slot, outcome in ran:
        errors = [output for output in stored.outputs_of(outcome) if output["output_type"] == "error"]
        if (
            errors
            and not slot.blank
            and question.id in defined_in(slot.source)
            and errors[0]["ename"] != "NotImplementedError"
        ):
            report = "\n".join(errors[0]["traceback"]).replace("```", "'''")
            evidence = f"The cell that defines your answer fails.\n\n```\n{report}\n```"
            return Verdict(question.id, "error", question.points, evidence, mistake="its cell fails")
    return examination.verdict or Verdict(question.id, "not attempted", question.points)


def _by_nbgrader(cell: dict[str, Any], doubts: list[str]) -> Score:
    """A test cell of an ordinary assignment, by nbgrader's own rule."""
    from nbformat import from_dict
    from nbgrader.utils import determine_grade

    try:
        points, most = determine_grade(from_dict(cell))
    except (ValueError, KeyError):
        doubts.append(f"{cell['metadata']['nbgrader']['grade_id']} gave no usable score.")
        return Score(0.0, "error")
    errors = [output["ename"] for output in cell["outputs"] if output["output_type"] == "error"]
    by_error = {"AssertionError": "wrong", "NotImplementedError": "not attempted"}
    verdict = by_error.get(errors[0], "error") if errors else "right" if points == most else "wrong"
    return Score(float(points or 0), verdict)
