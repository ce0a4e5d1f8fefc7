"""Hand-ins for the tests of a term. Exercise 01 has 11 automatic points of 14."""

from checkout import release
from teaching import FIRST, answered, with_cell

SECOND = "02_conditioning"
WRITTEN = "what_to_publish"

FULL = answered()
NINE = answered(best_cutoff="def best_cutoff(n, b):\n    return 1.0")
BLANK = release(FIRST)
WEEK_2 = answered(SECOND)
# With no essay, nothing waits for marking, and the mark can be uploaded at once.
ELEVEN = answered(**{WRITTEN: "YOUR ANSWER HERE"})


def without_essays(notebook, exercise):
    notebook, stubs = with_cell(notebook, ""), {cell.id: cell.source for cell in release(exercise).cells}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = stubs[cell.id]
    return notebook
