"""From a declaration and a seed to a key that is known to be fair."""

from dataclasses import asdict, replace
from math import isclose
from types import ModuleType
from typing import Any

import numpy as np

from grader.authoring.declarations import declarations, explain
from grader.authoring.probes import (
    by_name,
    domain_fingerprint,
    draw_probes,
    value_of,
    value_or_undefined,
    variables_of,
    with_right_values,
)
from grader.authoring.questions import Checked, Expression, Formula, Mistake, Question, Simulator, Written
from grader.compare.judge import judge
from grader.compare.key import Key, KnownMistake, Probe, QuestionKey, Value
from grader.compare.probing import Record, Request, probe
from grader.compare.side_files import load_apparatus
from grader.compare.simulation import statistics_of
from grader.compare.verdict import Verdict
from grader.course import Exercise
from grader.errors import UserError

DRAWS = 12  # of a question's probes, before its declaration is blamed
REPEATS = 6  # runs of a mistaken simulator, to learn its typical results
CLEARANCE = 3.5  # spreads between a mistaken simulator's typical result and the band, so that it is seldom missed


def make_key(exercise: Exercise, seed: str, kept: Key | None = None) -> Key:
    """A question keeps its entry in `kept` if that is still true of it, so that a key differs on no two machines."""
    questions, predictions = declarations(exercise)
    apparatus = load_apparatus(exercise.folder)
    keys = {}
    for name, question in questions.items():
        old = kept.questions.get(name) if kept else None
        try:
            if old and _still_true(old, question, apparatus):
                keys[name] = old
            else:
                keys[name] = question_key(name, question, f"{seed}/{exercise.name}/{name}", apparatus)
        except UserError as problem:
            raise UserError(f"{exercise.name}: question {name}: {problem}.") from problem
        except Exception as error:
            raise UserError(f"{exercise.name}: question {name}: {explain(exercise, error)}") from error
    return Key(exercise.name, keys, predictions)


def question_key(name: str, question: Question, seed: str, apparatus: ModuleType | None) -> QuestionKey:
    if isinstance(question, Written):
        return QuestionKey(name, "written", question.points, list(question.hints))
    for draw in range(DRAWS):
        key = _on_probes(name, question, list(draw_probes(question, f"{seed}/{draw}", apparatus)), apparatus)
        key = replace(key, mistakes=[_known(mistake, key, apparatus) for mistake in question.mistakes])
        if not (unfairness := _unfairness(question, key, apparatus)):
            return key
    raise UserError(unfairness)


def _on_probes(name: str, question: Checked, probes: list[Probe], apparatus: ModuleType | None) -> QuestionKey:
    return QuestionKey(
        name,
        "simulator"
        if isinstance(question, Simulator)
        else "expression"
        if isinstance(question, Expression)
        else "function",
        question.points,
        list(question.hints),
        question.rtol,
        question.atol,
        variables_of(question),
        bool(getattr(question, "up_to_constant_in", ())),
        getattr(question, "measure", ""),
        domain_fingerprint(question),
        with_right_values(question, probes, apparatus),
    )


def _known(mistake: Mistake, key: QuestionKey, apparatus: ModuleType | None) -> KnownMistake:
    if mistake.label == "<lambda>":
        raise UserError('a mistake written as a lambda needs a name, as in name="no square root"')
    if key.kind == "simulator":
        values = [_typical(mistake.formula, key, probe, apparatus) for probe in key.probes]
    else:
        values = [value_or_undefined(mistake.formula, probe.inputs, apparatus) for probe in key.probes]
    return KnownMistake(mistake.label, mistake.message, values)


def _typical(simulate: Formula, key: QuestionKey, probe: Probe, apparatus: ModuleType | None) -> Value:
    rngs = np.random.default_rng(probe.seed).spawn(REPEATS)
    runs = [statistics_of(key, probe, value_of(simulate, probe.inputs, apparatus, rng), apparatus) for rng in rngs]
    typical = {}
    for label, band in probe.bands.items():
        values = [run[label] for run in runs]
        # So few runs can understate the spread. A band is about ten of a right simulator's spreads wide, and a
        # count that should be exactly 0 varies more the further off it is.
        floors = (band.high - band.low) / 10, max(band.low - np.mean(values), np.mean(values) - band.high) / 20
        spread = max(np.std(values, ddof=1), *filter(np.isfinite, floors))
        typical[label] = [float(f"{number:.6g}") for number in (np.mean(values), spread)]
    return typical


def verdict_on(formula: Formula, key: QuestionKey, apparatus: ModuleType | None) -> Verdict:
    """Judge one of the author's own formulas, which is a Python function whatever the kind of question."""

    def ask(request: Request) -> Record:
        if key.kind == "simulator":
            return probe(formula, request, apparatus)
        inputs = (dict(zip(request.names, arguments, strict=True)) for arguments in request.arguments)
        try:
            return Record([value_or_undefined(formula, each, apparatus) for each in inputs])
        except Exception:  # with two of its arguments swapped
            return Record(["undefined"] * len(request.arguments))

    return judge(key, ask, apparatus)


def _unfairness(question: Checked, key: QuestionKey, apparatus: ModuleType | None) -> str:
    for formula in (question.formula, *question.also_right):
        verdict = verdict_on(formula, key, apparatus)
        if verdict.status != "right":
            return f"the right answer {formula.__name__} fails its own key. {verdict.evidence}".rstrip(".")
    for mistake, known in zip(question.mistakes, key.mistakes, strict=True):
        verdict = verdict_on(mistake.formula, key, apparatus)
        if verdict.status == "right" or (key.kind == "simulator" and not _clear_of_bands(known, key)):
            return f'the mistake "{mistake.label}" cannot be told from the right answer'
        if verdict.mistake != mistake.label:
            return f'the mistake "{mistake.label}" cannot be told from "{verdict.mistake or verdict.status}"'
    return ""


def _clear_of_bands(mistake: KnownMistake, key: QuestionKey) -> bool:
    return any(
        max(probe.bands[label].low - centre, centre - probe.bands[label].high) > CLEARANCE * spread
        for probe, typical in zip(key.probes, mistake.values, strict=True)
        for label, (centre, spread) in typical.items()
    )


def _still_true(old: QuestionKey, question: Question, apparatus: ModuleType | None) -> bool:
    if isinstance(question, Written) or old.domain != domain_fingerprint(question):
        return False
    if question.where and not all(by_name(question.where, probe.inputs) for probe in old.probes):
        return False
    if [(m.name, m.message) for m in old.mistakes] != [(m.label, m.message) for m in question.mistakes]:
        return False
    # The mistakes' values are tested below, by whether each is still recognised.
    now = replace(_on_probes(old.id, question, old.probes, apparatus), mistakes=old.mistakes)
    return _alike(asdict(now), asdict(old), old.atol / 100) and not _unfairness(question, old, apparatus)


def _alike(first: Any, second: Any, atol: float) -> bool:
    if isinstance(first, dict) and isinstance(second, dict):
        return _alike(list(first.items()), list(second.items()), atol)
    if isinstance(first, list | tuple) and isinstance(second, list | tuple):
        return len(first) == len(second) and all(_alike(*pair, atol) for pair in zip(first, second, strict=True))
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=1e-8, abs_tol=atol) or repr(first) == repr(second)
    return bool(first == second)
