"""Calling an answer on probes. This is the only part of a check that runs beside the student's code."""

import linecache
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Literal

import numpy as np

from grader.compare.key import Kind, Value
from grader.compare.patience import TooSlow, hushed, within
from grader.compare.values import plain

NOT_THE_STUDENTS = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]), "<frozen", "<lambdifygenerated")


@dataclass(frozen=True)
class Request:
    """The inputs of some probes, without their right values."""

    question: str
    kind: Kind
    names: list[str]
    arguments: list[list[Any]]
    seeds: list[int | None]
    up_to_constant: bool = False
    seconds: float | None = None  # for inputs outside the question's domain, on which an answer may never return


@dataclass(frozen=True)
class Failure:
    kind: Literal["not attempted", "unfit", "raised", "stopped"]
    name: str = ""  # the stub, the mistake, the exception's class or the limit
    message: str = ""
    lines: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Record:
    """What an answer returned, up to the probe on which it failed."""

    values: list[Value]
    failure: Failure | None = None


def probe(answer: Any, request: Request, apparatus: ModuleType | None) -> Record:
    if request.seconds:
        try:
            return within(request.seconds, partial(probe, answer, replace(request, seconds=None), apparatus))
        except TooSlow:
            return Record([], Failure("raised", "TimeoutError"))
    if answer is ...:
        return Record([], Failure("not attempted"))
    if request.kind == "expression":
        from grader.compare import expressions

        try:
            expression = expressions.finished(answer, request.names, request.up_to_constant)
        except expressions.Unfit as unfit:
            return Record([], Failure("unfit", unfit.mistake, str(unfit)))
        answer = partial(expressions.evaluate, expression, tuple(request.names))
    elif not callable(answer):
        message = f"This is a `{type(answer).__name__}`. Hand the check the function itself, without calling it."
        return Record([], Failure("unfit", "not a function", message))

    values = []
    with hushed():
        try:
            for arguments, seed in zip(request.arguments, request.seeds, strict=True):
                given = [argument_from(value, apparatus) for value in arguments]
                result = call(answer, given) if seed is None else answer(*given, np.random.default_rng(seed))
                values.append(plain(result))
        except (Exception, SystemExit) as error:
            return Record(values, failure_from(error))
    return Record(values)


def argument_from(value: Any, apparatus: ModuleType | None) -> Any:
    if isinstance(value, dict):
        return getattr(apparatus, value["apparatus"])(**value["with"])
    return np.array(value) if isinstance(value, list) else value


def call(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Call with plain numbers, or, for a function that takes only arrays, with arrays of one number."""
    try:
        return function(*arguments)
    except (TypeError, AttributeError, IndexError, ValueError):
        scalars = [place for place, value in enumerate(arguments) if isinstance(value, int | float)]
        for wrapped in [[place] for place in scalars] + [scalars] * (len(scalars) > 1):
            try:
                return function(*(np.array([v]) if place in wrapped else v for place, v in enumerate(arguments)))
            except Exception:
                continue
        raise


def _is_the_students(frame: FrameType) -> bool:
    path = frame.f_code.co_filename
    supplied = path.startswith(NOT_THE_STUDENTS) or {"apparatus", "apparatus.py", "explorers.py"} & {
        *Path(path).parts[-2:]
    }
    return frame.f_globals.get("__name__") == "__main__" or not supplied


def failure_from(error: BaseException) -> Failure:
    frames = [
        (frame.f_code.co_name, number, linecache.getline(frame.f_code.co_filename, number).strip())
        for frame, number in traceback.walk_tb(error.__traceback__)
        if _is_the_students(frame)
    ]
    if isinstance(error, NotImplementedError) and frames and "NotImplementedError" in (frames[-1][2] or repr(error)):
        return Failure("not attempted", frames[-1][0] if len(frames) > 1 else "")
    lines = [f"line {number}, in {name}:\n    {source}" for name, number, source in frames[-4:]]
    return Failure("raised", type(error).__name__, str(error)[:500], lines)
