"""From a key and a way to call the answer, to a verdict."""

import builtins
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from types import ModuleType

from grader.compare import simulation
from grader.compare.comparison import Comparison
from grader.compare.diagnosis import Diagnosis, diagnoses, listed_mistake
from grader.compare.key import QuestionKey
from grader.compare.probing import Failure, Record, Request
from grader.compare.values import show, show_inputs
from grader.compare.verdict import Verdict

Ask = Callable[[Request], Record]

SWAP_SECONDS = 0.15  # a probe, with two arguments swapped
UNEXPLAINED = "Try a case that you can work out by hand, or a limit in which you know what must come out."


def request_for(question: QuestionKey) -> Request:
    return Request(
        question.id,
        question.kind,
        list(question.probes[0].inputs),
        [list(probe.inputs.values()) for probe in question.probes],
        [probe.seed for probe in question.probes],
        question.up_to_constant,
    )


def judge(question: QuestionKey, ask: Ask, apparatus: ModuleType | None = None) -> Verdict:
    record = ask(request_for(question))
    if record.failure:
        raised = record.failure.kind == "raised" and question.kind != "simulator"
        if raised and (cause := _mistake_so_far(question, record) or _swapped_arguments(question, ask)):
            return Verdict(question.id, "wrong", question.points, "", cause.advice, cause.name)
        return _failed(question, record.failure, len(record.values))
    if question.kind == "simulator":
        return _judge_simulator(question, record, apparatus)

    comparison = Comparison.with_key(question, record.values)
    failing = comparison.failing()
    if not failing:
        scope = " up to a constant" if question.up_to_constant else ""
        advice = f"It agrees{scope} on all {len(question.probes)} test inputs."
        return Verdict(question.id, "right", question.points, advice=advice)
    diagnosis = next(diagnoses(comparison), None)
    if diagnosis is None or diagnosis.name in ("nan", "right in only part of the range"):
        diagnosis = _swapped_arguments(question, ask) or diagnosis or Diagnosis("", UNEXPLAINED)
    place = failing[0] if diagnosis.probe is None else diagnosis.probe
    if question.up_to_constant and diagnosis.probe is None:
        evidence = f"This is not proportional to the right answer as a function of `{', '.join(question.variables)}`."
    else:
        remark = f", {diagnosis.remark}" if diagnosis.remark else ""
        evidence = f"{_call(question, place)} gave {_quoted(show(record.values[place]))}{remark}."
    return Verdict(question.id, "wrong", question.points, evidence, diagnosis.advice, diagnosis.name)


def _judge_simulator(question: QuestionKey, record: Record, apparatus: ModuleType | None) -> Verdict:
    measured = []
    for place, (probe, value) in enumerate(zip(question.probes, record.values, strict=True)):
        try:
            measured.append(simulation.statistics_of(question, probe, value, apparatus))
        except ValueError as error:
            evidence = f"{_call(question, place)} gave {_quoted(show(value))}.\n\n{error}"
            name = "no return" if value is None else "wrong shape"
            return Verdict(question.id, "wrong", question.points, evidence, mistake=name)
    if not simulation.outside(question, measured):
        return Verdict(question.id, "right", question.points, advice="Its results agree with the exact distribution.")
    diagnosis = simulation.diagnose(question, measured)
    evidence = f"In {_call(question, diagnosis.probe or 0)}, {diagnosis.remark}."
    return Verdict(question.id, "wrong", question.points, evidence, diagnosis.advice, diagnosis.name)


def _failed(question: QuestionKey, failure: Failure, place: int) -> Verdict:
    verdict = Verdict(question.id, "error", question.points)
    if failure.kind == "not attempted":
        waiting = failure.name not in ("", question.id)
        evidence = f"It calls {_quoted(failure.name)}, which you have yet to write." if waiting else ""
        return replace(verdict, status="not attempted", evidence=evidence)
    if failure.kind == "unfit":
        return replace(verdict, status="wrong", evidence=failure.message, mistake=failure.name)
    if failure.kind == "stopped":
        return replace(verdict, advice=f"Your answer was stopped: {failure.message}.", mistake="stopped")
    report = "\n".join([*failure.lines, f"{failure.name}: {failure.message}"]).replace("```", "'''")
    evidence = f"{_call(question, place)} raised an exception.\n\n```\n{report}\n```"
    advice = question.probes[place].note
    if failure.name == "TypeError" and not failure.lines and question.kind != "expression":
        advice = f"The check passes these arguments, in this order: `{', '.join(_names(question))}`."
    # The class's name is the student's own text unless it is one of Python's.
    name = failure.name if hasattr(builtins, failure.name) else "an exception"
    return replace(verdict, evidence=evidence, advice=advice, mistake=f"raises {name}")


def _mistake_so_far(question: QuestionKey, record: Record) -> Diagnosis | None:
    """A listed mistake, in an answer that got through the ordinary probes and raised on an edge."""
    done = len(record.values)
    if done < 4 or not question.probes[done].note:
        return None
    comparison = Comparison.with_key(question, record.values)
    return listed_mistake(comparison) if comparison.failing() else None


def _swapped_arguments(question: QuestionKey, ask: Ask) -> Diagnosis | None:
    """Whether the answer is right once two of its inputs change places."""
    request = request_for(question)
    for first, second in combinations(range(len(request.names)), 2):
        order = list(range(len(request.names)))
        order[first], order[second] = second, first
        swapped = [[arguments[place] for place in order] for arguments in request.arguments]
        for count in (2, len(swapped)):
            record = ask(
                replace(request, arguments=swapped[:count], seeds=request.seeds[:count], seconds=count * SWAP_SECONDS)
            )
            if record.failure or Comparison.with_key(question, record.values).failing():
                break
        else:
            advice = f"Your answer would be right with `{request.names[first]}` and `{request.names[second]}` swapped."
            if question.kind == "function":
                advice += f" The check passes its arguments in this order: `{', '.join(request.names)}`."
            return Diagnosis("swapped arguments", advice)
    return None


def _names(question: QuestionKey) -> list[str]:
    return [*question.probes[0].inputs, *["rng"] * (question.kind == "simulator")]


def _call(question: QuestionKey, place: int) -> str:
    inputs = show_inputs(question.probes[place].inputs)
    if question.kind == "expression":
        return f"At `{inputs}` your expression"
    return f"`{question.id}({inputs}{', rng' if question.kind == 'simulator' else ''})`"


def _quoted(text: str) -> str:
    return "`" + text.replace("`", "'").replace("\n", " ") + "`"
