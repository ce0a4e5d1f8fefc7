"""Drawing a question's probes, and working out what is right on each."""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from grader.authoring.domains import Dice, Domain
from grader.authoring.questions import Between, Checked, Edge, Formula, Simulator
from grader.compare.key import Band, Probe, Value
from grader.compare.patience import hushed
from grader.compare.probing import argument_from
from grader.compare.values import close, numbers, plain, show_inputs
from grader.errors import UserError

# A right simulator may fail one check in a million. Half of that is shared equally among the tails of its
# statistics, which bounds the chance that any is hit whatever their dependence; half is left for `Between`.
FALSE_ALARM = 5e-7
TRIES = 300
GROUP = 4  # probes that differ in a question's variables alone


def variables_of(question: Checked) -> list[str]:
    names = getattr(question, "density_of", ()) or getattr(question, "up_to_constant_in", ())
    return [names] if isinstance(names, str) else list(names)


def by_name(rule: Callable[..., Any], inputs: Mapping[str, Any]) -> Any:
    parameters = inspect.signature(rule).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return rule(**inputs)
    if unknown := [p.name for p in parameters if p.name not in inputs and p.default is p.empty]:
        raise UserError(f"`where` or `statistics` takes {unknown[0]}, which is not among the inputs")
    return rule(**{parameter.name: inputs[parameter.name] for parameter in parameters if parameter.name in inputs})


def value_of(formula: Formula, inputs: Mapping[str, Any], apparatus: ModuleType | None, *rng: Any) -> Value:
    try:
        with hushed():
            return plain(formula(*(argument_from(value, apparatus) for value in inputs.values()), *rng))
    except Exception as error:
        error.add_note(f"(at {show_inputs(inputs)})")
        raise


def value_or_undefined(formula: Formula, inputs: Mapping[str, Any], apparatus: ModuleType | None) -> Value:
    try:
        return value_of(formula, inputs, apparatus)
    except (ArithmeticError, ValueError):
        return "undefined"


def domain_fingerprint(question: Checked) -> str:
    dice = Dice("fingerprint")
    edges = [*[Edge()] * question.probes, *question.edges]
    samples = [(dice.inputs({**question.inputs, **edge.inputs}, {}), edge.note) for edge in edges]
    return hashlib.sha256(repr((samples, variables_of(question))).encode()).hexdigest()[:12]


def draw_probes(question: Checked, seed: str, apparatus: ModuleType | None) -> Iterator[Probe]:
    dice = Dice(seed)
    variables = variables_of(question)
    size = GROUP if variables else 1
    groups = [(Edge(), size)] * -(-question.probes // size)
    groups += [(edge, size if getattr(question, "up_to_constant_in", ()) else 1) for edge in question.edges]
    for edge, count in groups:
        for _ in range(TRIES):
            group = [dice.inputs({**question.inputs, **edge.inputs}, {})]
            shared = {name: value for name, value in group[0].items() if name not in variables}
            group += [dice.inputs({**question.inputs, **edge.inputs}, shared) for _ in range(count - 1)]
            fault = next(filter(None, (fault_of(question, inputs, apparatus) for inputs in group)), "")
            if not fault and (edge.inputs or not any(_coincidence(question, inputs) for inputs in group)):
                break
        else:
            fault = fault or "two inputs are equal"
            raise UserError(f"no good probe turned up in {TRIES} draws. At {show_inputs(group[0])}, {fault}")
        for inputs in group:
            rng = dice.random.getrandbits(32) if isinstance(question, Simulator) else None
            yield Probe(inputs, note=edge.note, seed=rng)


def _coincidence(question: Checked, inputs: Mapping[str, Any]) -> bool:
    """Equal inputs, or a real one that is exactly 1, are where mistakes hide."""
    scalars = [v for name, v in inputs.items() if isinstance(question.inputs[name], Domain) and np.isscalar(v)]
    return len(set(scalars)) < len(scalars) or any(isinstance(value, float) and value == 1 for value in scalars)


def fault_of(question: Checked, inputs: Mapping[str, Any], apparatus: ModuleType | None) -> str:
    """Why these inputs make no fair probe, or nothing if they do."""
    if question.where and not by_name(question.where, inputs):
        return "`where` is false"
    if isinstance(question, Simulator) or not question.also_right:
        return ""
    right = value_of(question.formula, inputs, apparatus)
    for other in question.also_right:
        value = value_or_undefined(other, inputs, apparatus)
        got, wanted = numbers(value), numbers(right)
        comparable = got is not None and wanted is not None and got.shape == wanted.shape
        if value != right and not (comparable and close(got, wanted, question.rtol / 100, question.atol / 100).all()):  # type: ignore[arg-type]
            return f"the right answer {other.__name__} differs from the closed form"
    return ""


def with_right_values(question: Checked, probes: list[Probe], apparatus: ModuleType | None) -> list[Probe]:
    if not isinstance(question, Simulator):
        return [replace(probe, expected=value_of(question.formula, probe.inputs, apparatus)) for probe in probes]
    statistics = [by_name(question.statistics, probe.inputs) for probe in probes]
    tail = FALSE_ALARM / (2 * sum(map(len, statistics)))

    def band(statistic: Any) -> Band:
        if isinstance(statistic, Between):
            return Band(float(statistic.low), float(statistic.high), statistic.advice)
        low, high = sorted(float(statistic.transform(end(tail))) for end in (statistic.law.ppf, statistic.law.isf))
        # A count on the very edge of its band must not fall out by the rounding of a division.
        return Band(low - 1e-12 * abs(low), high + 1e-12 * abs(high), statistic.advice)

    return [
        replace(probe, bands={label: band(statistic) for label, statistic in laws.items()})
        for probe, laws in zip(probes, statistics, strict=True)
    ]
