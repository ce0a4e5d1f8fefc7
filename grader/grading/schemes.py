"""A course's marking schemes, made from its masters and its secret."""

import hashlib
import secrets
import threading
from dataclasses import replace
from functools import cached_property

from nbformat import NotebookNode

from grader.authoring.course import Course, Exercise
from grader.authoring.keys import make_key
from grader.authoring.masters import labelled, read_master
from grader.authoring.release import course_config, release_of
from grader.authoring.slips import refuse, slips_in
from grader.compare.key import KEY_FILE, Key, read_key
from grader.errors import Problem
from grader.files import replacing
from grader.grading.engine.identity import Identifier
from grader.grading.engine.reading import Unreadable, read_notebook
from grader.grading.engine.scheme import Part, Release, Scheme


def secret_of(course: Course) -> str:
    """Made on first use, under the course's lock."""
    path = course.state / "secret"
    if not path.exists():
        with replacing(path) as draft:
            draft.touch(0o600)
            draft.write_text(secrets.token_hex(32) + "\n")
    if not (secret := path.read_text().strip()):
        raise Problem(f"{path} is empty. Restore it, or delete it to have a new one made.")
    return secret


def scheme_of(course: Course, exercise: Exercise, key: Key | None, practice: Key | None) -> Scheme:
    config = course_config(course)
    releases = []
    for path in exercise.masters:
        master = read_master(path)
        if key:
            refuse(exercise.name, slips_in(master, key))
            master = labelled(master, key)
        kernel = master.metadata.get("kernelspec", {})
        if kernel.get("language", "python").lower() != "python":
            raise Problem(f"{exercise.name} is not in Python. Grade it with nbgrader's own executor.")
        cells = (release_of(master, exercise, config, for_students=flag).cells for flag in (True, False))
        releases.append(Release(path.stem, [_part(*pair) for pair in zip(*cells, strict=True)], dict(kernel)))
    return Scheme(exercise.name, releases, exercise.folder, exercise.side_files(), key, practice)


def _part(given: NotebookNode, recorded: NotebookNode) -> Part:
    label = dict(recorded.metadata.get("nbgrader", {}))
    labelled = any(label.get(role) for role in ("grade", "solution", "locked", "task"))
    kind = "code" if given.cell_type == "code" else "markdown"
    return Part(kind, given.get("id", ""), given.source, recorded.source, label if labelled else {})


class Schemes:
    """Each is made when the first notebook of its exercise turns up."""

    def __init__(self, course: Course) -> None:
        self.course = course
        self.exercises = {exercise.name: exercise for exercise in course.exercises()}
        self.made: dict[str, Scheme] = {}
        self._lock = threading.Lock()

    @cached_property
    def identifier(self) -> Identifier:
        masters = {}
        for exercise in self.exercises.values():
            for path in exercise.masters:
                try:
                    masters[exercise.name, path.stem] = read_notebook(path).cells
                except Unreadable:
                    masters[exercise.name, path.stem] = []  # an unfinished exercise must not hold up the others
        return Identifier(masters)

    def __getitem__(self, name: str) -> Scheme:
        with self._lock:
            if name not in self.made:
                self.made[name] = self._make(self.exercises[name])
            return self.made[name]

    def _make(self, exercise: Exercise) -> Scheme:
        if not exercise.is_declared:
            return scheme_of(self.course, exercise, None, None)
        secret, practice = secret_of(self.course), exercise.folder / KEY_FILE
        key = make_key(exercise, secret)
        scheme = scheme_of(self.course, exercise, key, read_key(practice) if practice.exists() else None)
        # An exercise can load another's closed forms, which it then names.
        own = _private_bytes(exercise)
        others = [_private_bytes(other) for other in self.exercises.values() if other.name.encode() in own]
        return replace(scheme, key_source=hashlib.sha256(b"".join([secret.encode(), own, *others])).hexdigest())


def _private_bytes(exercise: Exercise) -> bytes:
    return b"".join((exercise.folder / name).read_bytes() for name in exercise.private_files())
