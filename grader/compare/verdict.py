"""What a check concludes."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["right", "wrong", "error", "not attempted"]


@dataclass(frozen=True)
class Verdict:
    question: str
    status: Status
    points: float
    evidence: str = ""  # what was called and what came back; never shown for the grading key
    advice: str = ""  # what to think about; says nothing of the probes
    mistake: str = ""  # the name of the listed mistake or general diagnosis

    @property
    def score(self) -> float:
        return float(self.points) if self.status == "right" else 0.0

    @property
    def words(self) -> str:
        return "\n\n".join(part for part in (self.evidence, self.advice) if part)
