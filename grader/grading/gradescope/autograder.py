"""What run_autograder runs: one submission from submission/ to results/results.json."""

import json
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from grader.compare.key import KEY_FILE, read_key
from grader.files import write_file
from grader.grading.choosing import Work, sort_files
from grader.grading.engine.identity import Identifier
from grader.grading.engine.scheme import Part, Release, Scheme
from grader.grading.marking import Marked, mark_work
from grader.grading.records import Receipt, Student, Submission
from grader.grading.running.launch import Guarding, Launcher, NoGuards, Trusting
from grader.grading.running.limits import TimeLimits

NOBODY = 65534


def read_scheme(private: Path) -> Scheme:
    data = json.loads((private / "release.json").read_bytes())
    release = Release(data["name"], [Part(**part) for part in data["parts"]], data["kernel"])
    folder, key = private / "exercise", read_key(private / "grading_key.json")
    side_files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    practice = read_key(folder / KEY_FILE) if (folder / KEY_FILE).exists() else None
    return Scheme(key.exercise, [release], folder, side_files, key, practice)


def results_for(root: Path) -> dict[str, Any]:
    scheme = read_scheme(root / "source/private")
    [release] = scheme.releases
    folder = root / "submission"
    files = [path for path in folder.rglob("*") if path.is_file() and not path.is_symlink()]
    files = [path for path in files if not {"__MACOSX", ".ipynb_checkpoints"} & set(path.relative_to(folder).parts)]
    submissions = [
        Submission(Receipt(Student("student"), path.relative_to(folder).as_posix()), path)
        for path in [path for path in files if ".ipynb" in path.name.lower()] or files
    ]
    works, faulty = sort_files(submissions, Identifier({(scheme.exercise, release.name): release.untouched.cells}))
    if not works:
        causes = " ".join(f"{fault.submission.receipt.origin}: {fault.cause}" for fault in faulty[:5])
        return {"score": 0, "output": f"NOT GRADED. Hand in your {release.name}.ipynb again. {causes}".strip()}

    marked = _marked(works[scheme.exercise], scheme, root)
    scores = marked.graded[release.name].scores
    tests = [
        {
            "name": question.id,
            "score": scores[question.id].points,
            "max_score": question.points,
            "status": "passed" if scores[question.id].verdict == "right" else "failed",
            "output": f"{scores[question.id].verdict.capitalize()}. {scores[question.id].words}".strip(),
            "output_format": "text",
            "visibility": "visible",
        }
        for question in (scheme.key.checked if scheme.key else ())
    ]
    # A note that asks for a look may quote what the answer did with the grading probes, so only staff see it.
    note = " ".join(marked.entry.notes)
    print(note)
    said = "Part of your work could not be run here as you wrote it. Ask your instructor to take a look."
    return {"output": said if marked.entry.needs_look else note, "output_format": "text", "tests": tests}


def _marked(work: Work, scheme: Scheme, root: Path) -> Marked:
    """With the best protection that the container allows. What is printed here is shown to staff alone."""

    def marked_by(launcher: Launcher) -> Marked:
        with closing(launcher):
            return mark_work(work, scheme, launcher, TimeLimits(), None)

    private = [root / "source/private", root / "results"]
    with suppress(NoGuards):
        return marked_by(Guarding(private))
    for folder in private:
        folder.chmod(0o700)
    with suppress(PermissionError):
        marked = marked_by(Trusting(user=NOBODY))
        print("This container lacks the guards. The notebook ran as the user nobody, who cannot read the key.")
        return marked
    print("WARNING: this container has neither the guards nor a second user. The notebook could read the grading key.")
    return marked_by(Trusting())


if __name__ == "__main__":
    autograder = Path(sys.argv[1])
    (autograder / "results").mkdir(exist_ok=True)
    results = results_for(autograder) | {"stdout_visibility": "hidden"}
    write_file(autograder / "results/results.json", json.dumps(results).encode())
