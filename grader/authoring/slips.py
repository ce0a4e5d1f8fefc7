"""An author's slips in a master that would make it unsafe to release or to grade."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from nbformat import NotebookNode

from grader.authoring.masters import BEGIN, END, SOLUTION_TAG
from grader.compare.key import Key
from grader.errors import UserError
from grader.sources import checked_in, defined_in

REGION = re.compile(rf"^.*{BEGIN}.*\n((?:.*\n)*?).*{END}.*$", re.M)
_NEAR_MARKER = re.compile(r"(#|<!--)\s*(begin|start|end)[ _-]*sol\w*", re.I)
_SOLUTION_HEADING = re.compile(
    r"^[#*>\s]*(worked solution|solution|model answer|answer|rubric)\s*([.:*]|$)", re.I | re.M
)


def refuse(exercise: str, slips: Iterable[str]) -> None:
    if lines := [f"{exercise}: {slip}." for slip in slips]:
        raise UserError("\n".join(lines))


def slips_in(master: NotebookNode, key: Key) -> Iterator[str]:
    cells = [(n, cell) for n, cell in enumerate(master.cells, 1) if SOLUTION_TAG not in cell.metadata.get("tags", [])]
    code = [(number, cell.source) for number, cell in cells if cell.cell_type == "code"]
    yield from _checks(code, key)
    yield from _leaks(cells, key)

    answers = sum(cell.cell_type == "markdown" and BEGIN in cell.source for _, cell in cells)
    declared = len(key.questions) - len(key.checked)
    if answers != declared:
        yield f"{answers} Markdown cells hold a model answer, but questions.py declares {declared} Written"


def _checks(code: list[tuple[int, str]], key: Key) -> Iterator[str]:
    counts = Counter(name for _, source in code for name in checked_in(source))
    declared = [question.id for question in key.checked]
    for name in counts.keys() - declared:
        yield f'the check of "{name}" has no question in questions.py'
    for name in declared:
        if counts[name] != 1:
            yield f"question {name} needs one check cell, and has {counts[name]}"
    for number, source in code:
        names = checked_in(source)
        # nbgrader gives full marks to a test cell that ends in anything but the score.
        if names and _statements(source) != [f"grader.check('{names[0]}', {names[0]})"]:
            yield f'cell {number} must hold grader.check("{names[0]}", {names[0]}) and nothing else'


def _statements(source: str) -> list[str]:
    try:
        return [] if source.rstrip().endswith(";") else [ast.unparse(node) for node in ast.parse(source).body]
    except SyntaxError:
        return []


def _leaks(cells: list[tuple[int, NotebookNode]], key: Key) -> Iterator[str]:
    marked = set()
    for number, cell in cells:
        public = REGION.sub("", cell.source)
        if _NEAR_MARKER.search(public) or BEGIN in public or END in public:
            yield f"cell {number} has a misspelt or unpaired marker. Write {BEGIN} and {END}, each on its own line"
        elif cell.cell_type == "markdown" and _SOLUTION_HEADING.search(public):
            yield f'cell {number} is a solution left outside its markers. Give the cell the tag "{SOLUTION_TAG}"'
        elif tags := [tag for tag in cell.metadata.get("tags", []) if re.search("solu|answer|rubric", tag, re.I)]:
            yield f'cell {number} has the tag "{tags[0]}". Only "{SOLUTION_TAG}" keeps a cell from students'
        elif cell.cell_type == "markdown" and END in cell.source and cell.source.rpartition(END)[2].strip("->= \n"):
            yield f"cell {number}: what follows {END} is left outside the markers, and students would get it"
        elif cell.cell_type == "code":
            for name in key.questions.keys() & defined_in(cell.source):
                marked.add(name)
                if _gives_away(public, name) or not any(map(_is_work, REGION.findall(cell.source))):
                    yield f"cell {number}: the solution to {name} is left outside its markers"
    for question in key.checked:
        if question.id not in marked:
            yield f"no cell defines the answer {question.id}"


def _gives_away(public: str, name: str) -> bool:
    """Whether what is left outside the markers still assigns the answer, or returns more than plain names."""
    body = re.search(rf"^def {name}\(.*\n((?:[ \t)].*\n|\n)*)", public + "\n", re.M)
    code = re.sub(r'(?s)""".*?"""', "", body[1]) if body else ""
    return bool(re.search(rf"^{name} *=", public, re.M) or re.search(r"^    return .*[-+*/]", code, re.M))


def _is_work(region: str) -> bool:
    """Whether what is between the markers does more than pass on a name."""
    return not re.fullmatch(r"\s*(pass|(return|\w+ *=) *[A-Za-z_]\w*)?\s*", region)
