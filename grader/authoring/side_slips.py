"""An author's slips in how a master fits its questions and side files. Only the build looks for these."""

import re
from collections.abc import Generator, Iterator

from nbformat import NotebookNode

from grader.authoring.declarations import explain
from grader.authoring.masters import SOLUTION_TAG
from grader.authoring.slips import REGION
from grader.compare.key import Key
from grader.course import Exercise
from grader.errors import UserError

TELLING = 20  # characters, without spaces, above which a line of a solution is not repeated by chance


def slips_around(master: NotebookNode, key: Key, exercise: Exercise) -> Iterator[str]:
    cells = [cell for cell in master.cells if SOLUTION_TAG not in cell.metadata.get("tags", [])]
    public = {f"cell {master.cells.index(cell) + 1}": REGION.sub("", cell.source) for cell in cells}
    modules = {
        name.as_posix(): (exercise.folder / name).read_text(encoding="utf-8")
        for name in exercise.side_files()
        if name.suffix == ".py"
    }
    explorers = yield from _explorers(exercise, key)
    known = {"start": [exercise.name], "hint": key.questions, "predict": key.predictions, "explore": explorers}
    for place, text in public.items():
        for call, name in re.findall(rf"""^grader\.({"|".join(known)})\(\s*["']([^"']+)["']""", text, re.M):
            if name not in known[call]:
                yield f'{place} calls grader.{call}("{name}"). It can take: {", ".join(known[call]) or "nothing"}'
        for name, points in re.findall(r"`(\w+)` \(([\d.]+) points?\b", text):
            if name in key.questions and float(points) != key.questions[name].points:
                yield f"{place} gives {name} {points} points, and questions.py {key.questions[name].points:g}"

    private = [path.stem for path in exercise.private_files() if path.suffix == ".py"]
    regions = [region for cell in cells if cell.cell_type == "code" for region in REGION.findall(cell.source)]
    lines = {"".join(line.split()) for region in regions for line in region.splitlines() if not _is_common(line)}
    for place, text in (public | modules).items():
        for name in private:
            if re.search(rf"^\s*(from|import) [^#\n]*\b{re.escape(name)}\b", text, re.M):
                yield f"{place} imports {name}.py, which students do not get"
        for line in text.splitlines():
            if "".join(line.split()) in lines:
                yield f"{place} repeats a line of a solution outside its markers: {line.strip()}"


def _is_common(line: str) -> bool:
    return len("".join(line.split())) <= TELLING or line.split()[0] in (
        "#",
        "import",
        "from",
        "for",
        "def",
        "if",
        "while",
    )


def _explorers(exercise: Exercise, key: Key) -> Generator[str, None, list[str]]:
    """Draws each explorer once, as an untouched notebook would, and returns their names."""
    if not (exercise.folder / "explorers.py").exists():
        return []
    from grader.student.explorer.scene import Scene, explorers_in

    try:
        explorers = explorers_in(exercise.folder)
        for name, explorer in explorers.items():
            for answer in set(explorer.answers) - key.questions.keys():
                yield f"the explorer {name} draws {answer}, which is not a question"
            scene = Scene(explorer, dict.fromkeys(explorer.answers, ...))
            scene.update({name: control.start for name, control in explorer.controls.items()})
    except Exception as error:
        raise UserError(f"{exercise.name}: an explorer fails: {explain(exercise, error)}") from error
    return list(explorers)
