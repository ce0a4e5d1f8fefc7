"""What the instructor asks of one export."""

from dataclasses import dataclass
from pathlib import Path

DEFAULT_OUT = "results"


@dataclass(frozen=True)
class Options:
    """Where one is left out, the out folder's earlier choice holds. `auto_only` and `feedback` are for one run."""

    out: Path | None = None
    roster: Path | None = None
    columns: tuple[str, ...] = ()
    matches: tuple[tuple[str, str], ...] = ()  # (student id, roster id)
    due: str = ""
    late_penalty: float | None = None
    auto_only: bool = False
    feedback: bool = True
