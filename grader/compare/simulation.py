"""The statistical test of a simulator: each statistic of its result must fall in the key's band."""

from types import ModuleType

import numpy as np

from grader.compare.diagnosis import Diagnosis
from grader.compare.key import Probe, QuestionKey, Value
from grader.compare.values import numbers

Statistics = dict[str, float]

RECOGNISED = 6.0  # spreads, within which a result is taken for a listed mistake's


def statistics_of(question: QuestionKey, probe: Probe, value: Value, apparatus: ModuleType | None) -> Statistics:
    """Raises ValueError, in words for the student, if the result cannot be measured."""
    if value is None:
        raise ValueError("Does your function end in `return`? Printing is not returning.")
    if not question.measure:
        array = numbers(value)
        if array is None or array.ndim:
            raise ValueError("That is the wrong shape: the question asks for one number.")
        return dict.fromkeys(probe.bands, float(array))
    try:
        with np.errstate(all="ignore"):
            measured = getattr(apparatus, question.measure)(value, **probe.inputs)
    except (TypeError, IndexError, KeyError, OverflowError) as error:
        raise ValueError("That is the wrong shape. Read again what the question asks you to return.") from error
    return {label: float(measured[label]) for label in probe.bands}


def outside(question: QuestionKey, measured: list[Statistics]) -> list[tuple[int, str]]:
    """The probe and the label of each statistic that misses its band."""
    return [
        (place, label)
        for place, (probe, statistics) in enumerate(zip(question.probes, measured, strict=True))
        for label, band in probe.bands.items()
        if not band.low <= statistics[label] <= band.high
    ]


def diagnose(question: QuestionKey, measured: list[Statistics]) -> Diagnosis:
    misses = outside(question, measured)
    place, label = misses[0]
    band, value = question.probes[place].bands[label], measured[place][label]
    wanted = f"between {band.low:.4g} and {band.high:.4g}" if band.low < band.high else f"{band.low:.4g}"
    remark = f"{label} came to {value:.4g}. For a right simulator it is {wanted}"

    def distances(centres: list[dict[str, list[float]]]) -> np.ndarray:
        return np.array(
            [
                0.0 if statistics[name] == centre else abs(statistics[name] - centre) / max(spread, 1e-12)
                for statistics, typical in zip(measured, centres, strict=True)
                for name, (centre, spread) in typical.items()
            ]
        )

    near = [(d, mistake) for mistake in question.mistakes if (d := distances(mistake.values)).max() <= RECOGNISED]
    if near:
        _, mistake = min(near, key=lambda pair: float(np.sum(pair[0] ** 2)))
        return Diagnosis(mistake.name, mistake.message, remark, place)
    if np.isnan(value):
        return Diagnosis("nan", "Look for a 0/0, or the mean of an empty array, which gives `nan`.", remark, place)
    advice = band.advice or "That is too far off to be bad luck. Trace one run by hand against the question's words."
    return Diagnosis("", advice, remark, place)
