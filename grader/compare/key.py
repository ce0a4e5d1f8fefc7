"""A key: for each question the probes, the right values and the values of each mistake. It holds no formula."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from grader.errors import UserError

FORMAT = 1
KEY_FILE = "key.json"

Kind = Literal["function", "expression", "simulator", "written"]

# A number, nested lists of numbers, None, or a string that says what came in place of numbers.
Value = Any


@dataclass(frozen=True)
class Band:
    """Where one statistic of a right simulator falls."""

    low: float
    high: float
    advice: str = ""


@dataclass(frozen=True)
class Probe:
    inputs: dict[str, Any]
    expected: Value = None
    note: str = ""  # for an answer that fails here and passes the ordinary probes
    seed: int | None = None
    bands: dict[str, Band] = field(default_factory=dict)


@dataclass(frozen=True)
class KnownMistake:
    name: str
    message: str
    values: list[Value]  # one a probe; for a simulator, the centre and spread of each statistic


@dataclass(frozen=True)
class QuestionKey:
    id: str
    kind: Kind
    points: float
    hints: list[str] = field(default_factory=list)
    rtol: float = 1e-6
    atol: float = 0.0
    variables: list[str] = field(default_factory=list)  # what a density, or a shape up to a constant, is a function of
    up_to_constant: bool = False
    measure: str = ""
    domain: str = ""  # a fingerprint, by which the build tells that the probes need drawing again
    probes: list[Probe] = field(default_factory=list)
    mistakes: list[KnownMistake] = field(default_factory=list)


@dataclass(frozen=True)
class Prediction:
    """An ungraded choice. `choices` maps each choice to what the student reads after making it."""

    text: str
    choices: dict[str, str]


@dataclass(frozen=True)
class Key:
    exercise: str
    questions: dict[str, QuestionKey]
    predictions: dict[str, Prediction]

    @property
    def checked(self) -> list[QuestionKey]:
        return [question for question in self.questions.values() if question.kind != "written"]


def dump_key(key: Key) -> str:
    return _layout({"format": FORMAT, **asdict(key)}, depth=0) + "\n"


def _layout(node: Any, depth: int) -> str:
    """JSON with a probe or a mistake on each line, which keeps a key short and its diffs readable."""
    if depth > 3 or not isinstance(node, dict | list) or not node:
        return json.dumps(node, ensure_ascii=False)
    if isinstance(node, dict):
        ends, items = "{}", [f"{_layout(name, 4)}: {_layout(item, depth + 1)}" for name, item in node.items()]
    else:
        ends, items = "[]", [_layout(item, depth + 1) for item in node]
    indent = "\n" + " " * depth
    return ends[0] + ",".join(f"{indent} {item}" for item in items) + indent + ends[1]


def read_key(path: Path) -> Key:
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise UserError(f"{path} was written by a newer grader. Upgrade this one.")
        return Key(
            data["exercise"],
            {name: _question(question) for name, question in data["questions"].items()},
            {name: Prediction(**prediction) for name, prediction in data["predictions"].items()},
        )
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged. Replace it with a fresh copy.") from error


def _question(data: dict[str, Any]) -> QuestionKey:
    probes = [
        Probe(**probe | {"bands": {label: Band(**band) for label, band in probe["bands"].items()}})
        for probe in data["probes"]
    ]
    mistakes = [KnownMistake(**mistake) for mistake in data["mistakes"]]
    return replace(QuestionKey(**data), probes=probes, mistakes=mistakes)
