"""How nbgrader turns a master into the students' notebook."""

import copy
import re
from typing import Any

from nbconvert.preprocessors import TagRemovePreprocessor
from nbformat import NotebookNode
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.preprocessors import ClearSolutions, SaveCells
from traitlets.config import Config

from grader.authoring.course import LITTER, Course
from grader.authoring.masters import BEGIN, END, SOLUTION_TAG, defined_in

_TOP_LEVEL_REGION = re.compile(rf"^#.*{BEGIN}.*\n((?:.*\n)*?).*{END}.*$", re.M)


class Stubs(ClearSolutions):
    """Leaves `name = ...` for an expression, where nbgrader's own stub would raise and stop Run All."""

    def preprocess_cell(self, cell: NotebookNode, resources: Any, cell_index: int) -> tuple[NotebookNode, Any]:
        name, _, role = cell.metadata.get("nbgrader", {}).get("grade_id", "").rpartition("-")
        region = _TOP_LEVEL_REGION.search(cell.source)
        if role == "answer" and region and name in defined_in(region[1]):
            cell.source = cell.source.replace(region[0], f"# YOUR CODE HERE\n{name} = ...")
            if BEGIN not in cell.source:
                return cell, resources
        return super().preprocess_cell(cell, resources, cell_index)


def configure_release(config: Config, course: Course) -> None:
    config.CourseDirectory.root = str(course.root)
    config.CourseDirectory.source_directory = course.solutions.name
    config.CourseDirectory.release_directory = course.notebooks.name
    private = {path.name for exercise in course.exercises() for path in exercise.private_files()}
    config.CourseDirectory.ignore = sorted({*CourseDirectory.ignore.default(), *LITTER, *private})

    stock = GenerateAssignment.preprocessors.default()
    config.GenerateAssignment.preprocessors = [
        TagRemovePreprocessor,
        *(Stubs if p is ClearSolutions else p for p in stock),
    ]
    config.TagRemovePreprocessor.remove_cell_tags = {SOLUTION_TAG}
    config.TagRemovePreprocessor.enabled = True
    # notebooks/ is committed, and nbgrader passes over an exercise that is already there, leaving the gradebook empty.
    config.GenerateAssignment.force = True


def release_of(master: NotebookNode, course: Course, *, for_students: bool = True) -> NotebookNode:
    """What `nbgrader generate_assignment` makes of a master, without touching the gradebook.

    With `for_students` false, it is the notebook as the gradebook records it, which still has its hidden tests.
    """
    config = Config()
    configure_release(config, course)
    steps = config.GenerateAssignment.preprocessors
    steps = [step for step in steps if step is not SaveCells] if for_students else steps[: steps.index(SaveCells)]
    notebook, resources = copy.deepcopy(master), {"nbgrader": {}, "metadata": {"path": str(course.root)}}
    for step in steps:
        notebook, resources = step(config=config).preprocess(notebook, resources)
    return notebook
