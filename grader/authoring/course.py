"""A course folder and its exercises."""

import traceback
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.questions import Question
from grader.compare.key import KEY_FILE, Prediction
from grader.compare.side_files import load
from grader.errors import Problem
from grader.sources import defined_in

STUDENT_FILES = {"explorers.py", "apparatus.py", "apparatus", "data", KEY_FILE}
DATA_SUFFIXES = {".csv", ".tsv", ".dat", ".npy", ".npz", ".png", ".jpg", ".svg"}
LITTER = {".ipynb_checkpoints", "__pycache__", ".DS_Store"}


def files_in(folder: Path) -> list[Path]:
    """Every file but litter, relative to the folder."""
    paths = (path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file())
    return [path for path in paths if not LITTER.intersection(path.parts)]


@dataclass(frozen=True)
class Exercise:
    """One folder of solutions/. Without a questions.py it is an ordinary nbgrader assignment."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def is_declared(self) -> bool:
        return (self.folder / "questions.py").is_file()

    @property
    def masters(self) -> list[Path]:
        return [self.folder / f"{self.name}.ipynb"] if self.is_declared else sorted(self.folder.glob("*.ipynb"))

    def side_files(self) -> list[Path]:
        """What students get beside the notebook, relative to the folder. Any other file is private."""
        files = [path for path in files_in(self.folder) if path.suffix != ".ipynb"]
        if not self.is_declared:
            return files
        return [path for path in files if path.parts[0] in STUDENT_FILES or path.suffix in DATA_SUFFIXES]

    def private_files(self) -> list[Path]:
        public = set(self.side_files())
        return [path for path in files_in(self.folder) if path not in public and path.suffix != ".ipynb"]

    def declarations(self) -> tuple[dict[str, Question], dict[str, Prediction]]:
        try:
            names = vars(load(self.folder, "questions"))
        except Exception as error:
            raise Problem(f"{self.name}: {self.explain(error)}") from error
        counts = Counter(defined_in((self.folder / "questions.py").read_text(encoding="utf-8")))
        for name in (
            name for name, count in counts.items() if count > 1 and isinstance(names.get(name), Question | Prediction)
        ):
            raise Problem(f"{self.name}: questions.py declares {name} twice.")
        questions = {name: item for name, item in names.items() if isinstance(item, Question)}
        return questions, {name: item for name, item in names.items() if isinstance(item, Prediction)}

    def explain(self, error: Exception) -> str:
        """An error in the author's code, in one line that says where."""
        frames = [f for f in traceback.extract_tb(error.__traceback__) if self.folder in Path(f.filename).parents]
        place = f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: " if frames else ""
        notes = list(getattr(error, "__notes__", ()))
        if isinstance(error, ModuleNotFoundError) and (self.folder / f"{error.name}.py").exists():
            notes.append(f"(write: from . import {error.name})")
        return " ".join([f"{place}{type(error).__name__}: {error}", *notes])


@dataclass(frozen=True)
class Course:
    root: Path

    @classmethod
    def here(cls) -> "Course":
        for folder in (Path.cwd(), *Path.cwd().parents):
            if (folder / "solutions").is_dir() and (folder / "nbgrader_config.py").is_file():
                return cls(folder.resolve())
        raise Problem("This is not a course folder. Go to one, or make one with: grader init DIR")

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    @property
    def autograded(self) -> Path:
        return self.root / "autograded"

    @property
    def gradebook(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def state(self) -> Path:
        """The secret, the lock and what each out folder remembers."""
        return self.root / ".grader"

    def exercises(self, names: Sequence[str] = ()) -> list[Exercise]:
        """All of them, or those named. The start of a name will do, such as 03."""
        folders = sorted(path for path in self.solutions.iterdir() if path.is_dir() and path.name[0] not in "._")
        everything = [Exercise(folder) for folder in folders if any(folder.glob("*.ipynb")) or any(folder.glob("*.py"))]
        chosen = []
        for name in (Path(name).name for name in names):
            matches = [e for e in everything if e.name == name] or [e for e in everything if e.name.startswith(name)]
            if len(matches) != 1:
                raise Problem(f"No one exercise is called {name}. Choose from: {', '.join(e.name for e in everything)}")
            chosen += matches
        return list(dict.fromkeys(chosen)) or everything
