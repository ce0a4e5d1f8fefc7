"""The marking scheme: all that the engine knows of an exercise. It holds keys and no closed form."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from grader.compare.key import Key
from grader.compare.side_files import load_apparatus
from grader.grading.engine.reading import Cell, Notebook

RULES = 1  # raise this with any change to the engine that can change a mark, so that all are graded again


@dataclass(frozen=True)
class Part:
    """A cell of the release."""

    kind: str
    id: str
    source: str  # as students get it
    recorded: str  # as it is graded, with any hidden tests
    label: dict[str, Any] = field(default_factory=dict)  # nbgrader's metadata

    @property
    def grade_id(self) -> str:
        return str(self.label.get("grade_id", ""))

    @property
    def is_answer(self) -> bool:
        return bool(self.label.get("solution"))

    @property
    def is_locked(self) -> bool:
        return bool(self.label) and not self.is_answer

    @property
    def has_points(self) -> bool:
        return bool(self.label.get("grade") or self.label.get("task"))

    @property
    def by_hand(self) -> bool:
        return self.has_points and (self.is_answer or self.kind != "code")


@dataclass(frozen=True)
class Release:
    """One notebook of the exercise."""

    name: str
    parts: list[Part]
    kernel: dict[str, str]

    @property
    def untouched(self) -> Notebook:
        return Notebook([Cell(part.kind, part.source, part.id, part.grade_id) for part in self.parts])


@dataclass(frozen=True)
class Scheme:
    exercise: str
    releases: list[Release]
    folder: Path
    side_files: list[Path]
    key: Key | None = None  # an ordinary nbgrader assignment has none
    practice: Key | None = None
    key_source: str = ""  # a digest of what the key was made from; the key's own last digits differ between machines

    @property
    def answers(self) -> list[str]:
        return [question.id for question in self.key.checked] if self.key else []

    @property
    def max_score(self) -> float:
        return sum(part.label["points"] for release in self.releases for part in release.parts if part.has_points)

    @cached_property
    def apparatus(self) -> ModuleType | None:
        return load_apparatus(self.folder) if self.key else None

    @cached_property
    def digest(self) -> str:
        cells = [(r.name, part.recorded, sorted(part.label.items())) for r in self.releases for part in r.parts]
        digest = hashlib.sha256(repr((RULES, cells, self.key_source)).encode())
        for name in self.side_files:
            digest.update((self.folder / name).read_bytes())
        return digest.hexdigest()
