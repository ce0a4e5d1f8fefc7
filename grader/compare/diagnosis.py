"""Saying what is wrong with the values of a function or an expression."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from grader.compare.comparison import Comparison
from grader.compare.key import KnownMistake, QuestionKey, Value
from grader.compare.values import close, numbers, show

LOOSE = 1e-4  # a mistake is recognised even when it is computed with less care than a right answer needs


@dataclass(frozen=True)
class Diagnosis:
    name: str
    advice: str
    remark: str = ""  # continues the sentence "… gave 1.5"
    probe: int | None = None  # the probe to quote, if not the first that fails


def diagnoses(comparison: Comparison) -> Iterator[Diagnosis]:
    """Every diagnosis that fits, the most telling first."""
    for rule in RULES:
        with np.errstate(all="ignore"):
            diagnosis = rule(comparison)
        if diagnosis:
            yield diagnosis


def makes_mistake(question: QuestionKey, values: list[Value], mistake: KnownMistake) -> bool:
    known = mistake.values[: len(values)]
    # Where the mistake itself gives no number, another way of writing it may give anything.
    undefined = {
        place
        for place, value in enumerate(known)
        if isinstance(value, str) or ((array := numbers(value)) is not None and np.isnan(array).any())
    }
    differing = set(Comparison(question, values, known).failing(max(LOOSE, question.rtol))) - undefined
    return not differing and len(undefined) < len(values)


def listed_mistake(c: Comparison) -> Diagnosis | None:
    for mistake in c.question.mistakes:
        if makes_mistake(c.question, c.values, mistake):
            return Diagnosis(mistake.name, mistake.message)
    return None


def _no_return(c: Comparison) -> Diagnosis | None:
    silent = [place for place in c.misshapen if c.values[place] is None]
    if not silent or None in c.reference:
        return None
    where = "" if len(silent) == len(c.values) else " on every path through it"
    return Diagnosis(
        "no return", f"Does your function end in `return`{where}? Printing is not returning.", probe=silent[0]
    )


def _wrong_shape(c: Comparison) -> Diagnosis | None:
    for place in c.misshapen:
        if c.values[place] is not None and c.reference[place] is not None:
            wanted, got = _shape(c.reference[place]), _shape(c.values[place])
            remark = (
                f"which is {got}, where the question asks for {wanted}" if numbers(c.values[place]) is not None else ""
            )
            advice = "That is the wrong shape or type. Read again what the question asks you to return."
            if (wanted, got) == ("one number", "2 numbers"):
                advice += " If you used `quad`, it returns the integral and its error."
            return Diagnosis("wrong shape", advice, remark, place)
    return None


def _shape(value: Value) -> str:
    array = numbers(value)
    if array is None:
        return "not numbers"
    return "one number" if array.ndim == 0 else f"{' × '.join(map(str, array.shape))} numbers"


def _edge(c: Comparison) -> Diagnosis | None:
    failing = c.failing()
    if not all(c.question.probes[place].note for place in failing):
        return None
    note = c.question.probes[failing[0]].note
    return Diagnosis(
        "right in only part of the range", f"Your answer is right on ordinary inputs, but not here. {note}"
    )


def _nan(c: Comparison) -> Diagnosis | None:
    if not np.isnan(c.got).any():
        return None
    advice = "`nan` comes from 0/0, ∞ − ∞, 0 × ∞, or a function called outside its domain. Which step does that?"
    return Diagnosis("nan", advice, probe=int(c.owner[np.isnan(c.got)][0]))


def _swapped_ends(c: Comparison) -> Diagnosis | None:
    if c.pairs and c.equals(np.concatenate([right[::-1] for _, right in c.pairs.values()]), LOOSE):
        return Diagnosis("swapped ends", "The numbers are right, but the ends are swapped: they come in reverse order.")
    return None


def _nearly_right(c: Comparison) -> Diagnosis | None:
    if not c.equals(c.right, 1e-2):
        return None
    return Diagnosis(
        "nearly right",
        f"Nearly right: within 1%, where the check asks for a relative error below {c.question.rtol:g}. "
        "Look for a rounded number, a coarse grid or an approximation.",
    )


def _input_factor(c: Comparison) -> Diagnosis | None:
    for name in c.question.probes[0].inputs:
        column = c.input(name)
        if column is None:
            continue
        usable = np.isfinite(column) & (column != 0)
        for target, word in ((c.right * column, "multiplied"), (c.right / column, "divided")):
            if usable.any() and c.equals(np.where(usable, target, c.got), LOOSE):
                advice = f"Your answer is the right one {word} by `{name}`. Follow that factor through your working."
                if _is_density(c) and name not in c.question.variables:
                    advice += " As it stands, the density is not normalised."
                return Diagnosis(f"{word} by {name}", advice)
    return None


def _is_density(c: Comparison) -> bool:
    return bool(c.question.variables) and not c.question.up_to_constant


def _constant_factor(c: Comparison) -> Diagnosis | None:
    usable = np.isfinite(c.right) & (c.right != 0)
    if c.question.up_to_constant or usable.sum() < 2:
        return None
    factor = float(np.median(c.got[usable] / c.right[usable]))
    if factor == 0 or not np.isfinite(factor) or not c.equals(factor * c.right, LOOSE):
        return None
    if np.isclose(factor, -1):
        return Diagnosis("wrong sign", "Your answer is right but for its sign: a constant factor of −1.")
    cause = "The density is not normalised." if _is_density(c) else "Look for a number that was lost or doubled."
    return Diagnosis(
        "constant factor", f"Your answer is always the right one times a constant factor, {_named(factor)}. {cause}"
    )


def _named(factor: float) -> str:
    for unit, name in (
        (1.0, ""),
        (np.pi, "π"),
        (np.sqrt(2), "√2"),
        (np.sqrt(2 * np.pi), "√(2π)"),
        (np.log(10), "ln 10"),
    ):
        for power, form in ((1, "{ratio} × {name}"), (-1, "{ratio} / {name}")):
            ratio = Fraction(factor / unit**power).limit_denominator(4)
            if 0 < abs(ratio) <= 4 and np.isclose(float(ratio) * unit**power, factor, rtol=1e-5):
                return form.format(ratio=ratio, name=name).removeprefix("1 × ") if name else str(ratio)
    return show(factor)


def _not_normalised(c: Comparison) -> Diagnosis | None:
    if _is_density(c) and c.pairs and not c.misshapen and close(c.rescaled(c.right), c.right, LOOSE, 0).all():
        over = ", ".join(c.question.variables)
        advice = f"The shape in `{over}` is right, but it is not normalised: its total over `{over}` must be 1."
        return Diagnosis("not normalised", advice)
    return None


def _transformed(name: str, transform: Callable[[np.ndarray], np.ndarray], advice: str) -> "Rule":
    return lambda c: Diagnosis(name, advice) if c.equals(transform(c.right), LOOSE) else None


def _offset(c: Comparison) -> Diagnosis | None:
    usable = np.isfinite(c.right)
    if c.question.up_to_constant or usable.sum() < 2 or c.misshapen:
        return None
    offset = float(np.median(c.got[usable] - c.right[usable]))
    if not np.isfinite(offset) or not close(c.got - offset, c.right, LOOSE, 1e-9 * abs(offset)).all():
        return None
    word = "large" if offset > 0 else "small"
    return Diagnosis("constant offset", f"Your answer is always too {word} by {show(abs(offset))}.")


def _one_end(c: Comparison) -> Diagnosis | None:
    if c.misshapen or any(got.size != 2 for got, _ in c.pairs.values()):
        return None
    first, second = (end.all() for end in c.agreement(c.right).reshape(-1, 2).T)
    if first == second:
        return None
    good, bad = ("first", "second") if first else ("second", "first")
    return Diagnosis("one end wrong", f"The {good} of your two numbers is always right. Look again at the {bad}.")


def _part_of_range(c: Comparison) -> Diagnosis | None:
    failing = c.failing()
    # Agreeing on a 0, a 1 or a None is no sign of a right formula.
    passing = [p for p, (_, right) in c.pairs.items() if p not in failing and not np.isin(right, (0, 1, np.inf)).all()]
    if c.question.up_to_constant or len(passing) < 2:
        return None
    remark = f"although {len(c.values) - len(failing)} of the {len(c.values)} inputs gave the right value"
    for name in c.question.probes[0].inputs:
        if c.input(name) is not None:
            good, bad = ([c.question.probes[p].inputs[name] for p in places] for places in (passing, failing))
            if max(good) < min(bad):
                remark += f". It fails from `{name}={min(bad)}` up"
                break
            if max(bad) < min(good):
                remark += f". It fails from `{name}={max(bad)}` down"
                break
    advice = "Your answer is right in only part of the range. What fails here: a branch, an overflow, a coarse grid?"
    return Diagnosis("right in only part of the range", advice, remark)


Rule = Callable[[Comparison], Diagnosis | None]

RULES: list[Rule] = [
    listed_mistake,
    _no_return,
    _wrong_shape,
    _edge,
    _nan,
    _swapped_ends,
    _nearly_right,
    _input_factor,
    _constant_factor,
    _not_normalised,
    _transformed("reciprocal", np.reciprocal, "This is the reciprocal of the right answer. Is a ratio upside down?"),
    _transformed("complement", lambda right: 1 - right, "This is 1 minus the right answer. Which event did you count?"),
    _transformed("logarithm", np.log, "This is the logarithm of what the question asks for."),
    _transformed("exponential", np.exp, "The question asks for the logarithm of this."),
    _offset,
    _one_end,
    _part_of_range,
]
