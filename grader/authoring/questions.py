"""The declarations of an exercise's questions.py. A question's id is the name that it is given there.

Closed forms, other right answers and mistakes are all called as the student's answer is: with the inputs by
position, in the order of `inputs`, and for a simulator a NumPy generator after them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

Formula = Callable[..., Any]


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that the check recognises. The class report lists it by `name`, or else by its function's."""

    formula: Formula
    message: str
    name: str = ""

    @property
    def label(self) -> str:
        return self.name or self.formula.__name__.replace("_", " ").strip()


class Edge:
    """A probe that every key has, with some inputs replaced. `note` is for an answer that fails only on edges."""

    def __init__(self, note: str = "", /, **inputs: Any) -> None:
        self.note = note
        self.inputs = inputs


def _validate(points: float, **lists: object) -> None:
    if not points > 0:
        raise ValueError("points must be above 0")
    for name, value in lists.items():
        if not isinstance(value, list | tuple):
            raise ValueError(f"{name} must be a list, in square brackets")


@dataclass(frozen=True)
class Checked:
    formula: Formula
    _: KW_ONLY
    points: float
    inputs: Mapping[str, Any]
    hints: Sequence[str] = ()
    mistakes: Sequence[Mistake] = ()
    also_right: Sequence[Formula] = ()  # other right answers; no probe falls where rounding parts them
    where: Callable[..., bool] | None = None  # takes inputs by name, and says whether they make a good probe
    edges: Sequence[Edge] = ()
    probes: int = 12
    rtol: float = 1e-6
    atol: float = 0.0

    def __post_init__(self) -> None:
        _validate(self.points, hints=self.hints, mistakes=self.mistakes, also_right=self.also_right, edges=self.edges)
        for name, domain in self.inputs.items():
            if isinstance(domain, tuple):
                raise ValueError(f"the input {name} is a tuple. For a range, write uniform{domain} or integers{domain}")
        for formula in (self.formula, *self.also_right, *(mistake.formula for mistake in self.mistakes)):
            takes = list(getattr(getattr(formula, "__code__", None), "co_varnames", ()))[: len(self.inputs)]
            if takes != list(self.inputs) and sorted(takes) == sorted(self.inputs):
                raise ValueError(
                    f"{formula.__name__} takes {', '.join(takes)}, but inputs has {', '.join(self.inputs)}"
                )


@dataclass(frozen=True, kw_only=True)
class Function(Checked):
    density_of: Sequence[str] = ()  # the inputs over which the answer must be normalised


@dataclass(frozen=True, kw_only=True)
class Expression(Checked):
    """The student gives a SymPy expression, whose symbols have the names of the inputs."""

    density_of: Sequence[str] = ()
    up_to_constant_in: Sequence[str] = ()  # any factor free of these is allowed


@dataclass(frozen=True)
class Statistic:
    """A statistic whose exact distribution is that of `transform(X)`, for X from the SciPy distribution `law`."""

    law: Any
    advice: str = ""
    transform: Callable[[float], float] = float  # monotonic


@dataclass(frozen=True)
class Between:
    """A statistic with fixed limits. Those of one check must together fail a right answer under 5e-7 of the time."""

    low: float
    high: float
    advice: str = ""


@dataclass(frozen=True, kw_only=True)
class Simulator(Checked):
    """`statistics` takes inputs by name, and gives each statistic's distribution under a label such as "the mean".

    The statistic is the number that the answer returns. For any other result, `measure` names a function
    `measure(result, **inputs)` in apparatus.py that gives the value for each label.
    """

    statistics: Callable[..., Mapping[str, Statistic | Between]]
    measure: str = ""
    probes: int = 2


@dataclass(frozen=True)
class Written:
    """A question that the instructor marks."""

    points: float
    hints: Sequence[str] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        _validate(self.points, hints=self.hints)


Question = Checked | Written
