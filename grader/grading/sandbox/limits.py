"""What one submission may use."""

from dataclasses import dataclass

MB = 2**20

NOTEBOOK_BYTES = 100 * MB
NOTEBOOK_CELLS = 2000
MOST_VERSIONS = 8  # of one notebook that came together, with no record of their order
MEMORY_BYTES = 2048 * MB  # beyond what the libraries take
SCRATCH_BYTES = 200 * MB
CELL_TEXT = 100_000  # characters printed
OUTPUT_BYTES = 20 * MB  # all of a notebook's outputs, pictures included


@dataclass(frozen=True)
class TimeLimits:
    """Seconds of processor time, so that a busy machine costs no marks. A sleep or a wait counts as work."""

    cell: float = 30.0  # also for one answer on all of its probes

    @property
    def notebook(self) -> float:
        return 10 * self.cell

    @property
    def wall(self) -> float:
        """For a cell, however little of the processor it got."""
        return 20 * self.cell

    @property
    def notebook_wall(self) -> float:
        return 100 * self.cell
