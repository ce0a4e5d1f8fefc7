"""An answer's values laid beside the key's, and the tests that diagnoses are made of."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grader.compare.key import QuestionKey, Value
from grader.compare.values import close, numbers


@dataclass(frozen=True)
class Comparison:
    question: QuestionKey
    values: list[Value]
    reference: list[Value]

    @classmethod
    def with_key(cls, question: QuestionKey, values: list[Value]) -> "Comparison":
        return cls(question, values, [probe.expected for probe in question.probes[: len(values)]])

    @cached_property
    def pairs(self) -> dict[int, tuple[np.ndarray, np.ndarray]]:
        """By probe, where both sides are numbers of one shape."""
        both = enumerate(zip(map(numbers, self.values), map(numbers, self.reference), strict=True))
        return {
            place: (got.ravel(), right.ravel())
            for place, (got, right) in both
            if got is not None and right is not None and got.shape == right.shape
        }

    @cached_property
    def got(self) -> np.ndarray:
        return np.concatenate([got for got, _ in self.pairs.values()] or [np.empty(0)])

    @cached_property
    def right(self) -> np.ndarray:
        return np.concatenate([right for _, right in self.pairs.values()] or [np.empty(0)])

    @cached_property
    def owner(self) -> np.ndarray:
        """The probe that each entry of `got` and `right` came from."""
        return np.array([place for place, (got, _) in self.pairs.items() for _ in got], dtype=int)

    @cached_property
    def misshapen(self) -> list[int]:
        both_none = [got is None and right is None for got, right in zip(self.values, self.reference, strict=True)]
        return [place for place, fine in enumerate(both_none) if not fine and place not in self.pairs]

    @cached_property
    def groups(self) -> list[np.ndarray]:
        """Masks of the entries that share every input but the question's variables."""
        parameters = [
            repr([value for name, value in probe.inputs.items() if name not in self.question.variables])
            for probe in self.question.probes
        ]
        labels = np.array(parameters)[self.owner]
        return [labels == label for label in dict.fromkeys(labels)]

    def rescaled(self, target: np.ndarray) -> np.ndarray:
        """`got`, multiplied in each group by the constant that puts its first entry on `target`."""
        scaled = self.got.copy()
        for group in self.groups:
            anchors = np.flatnonzero(group & np.isfinite(target) & (target != 0))
            if anchors.size:
                with np.errstate(all="ignore"):
                    scaled[group] = self.got[group] / self.got[anchors[0]] * target[anchors[0]]
        return scaled

    def agreement(self, target: np.ndarray, rtol: float | None = None) -> np.ndarray:
        got = self.rescaled(target) if self.question.up_to_constant else self.got
        return close(got, target, self.question.rtol if rtol is None else rtol, self.question.atol)

    def equals(self, target: np.ndarray, rtol: float | None = None) -> bool:
        return bool(self.pairs) and not self.misshapen and bool(self.agreement(target, rtol).all())

    def failing(self, rtol: float | None = None) -> list[int]:
        return sorted({*self.misshapen, *self.owner[~self.agreement(self.right, rtol)].tolist()})

    def input(self, name: str) -> np.ndarray | None:
        """One input at each entry, if it is a plain number."""
        column = [probe.inputs[name] for probe in self.question.probes]
        plain = all(isinstance(value, int | float) for value in column)
        return np.array(column, dtype=float)[self.owner] if plain else None
