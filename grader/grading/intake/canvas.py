"""Canvas: `name_[LATE_]userid_attachmentid_file`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from grader.grading.intake.claims import Claim, Claims
from grader.grading.intake.files import File
from grader.grading.records import Student

_NAME = re.compile(
    r"""(?: (?P<anonymous_late>LATE_)? (?P<code>anon_[A-Za-z0-9]+)
          | (?P<name>.*?) (?P<late>(?:^|_)(?:LATE|late))? _(?P<user>[1-9]\d*) )
        _(?: (?P<attachment>[1-9]\d*)_.+ | (?:text|link)\.html )""",
    re.X,
)


def recognise(files: Sequence[File]) -> Claims:
    claims = {}
    names = defaultdict(set)
    for file, depth, match in _named(files):
        student = Student(match["code"] or match["user"], match["name"] or "", "canvas")
        names[student.id].add(student.name)
        claims[file] = Claim(
            (student,),
            depth,
            late=bool(match["late"] or match["anonymous_late"]),
            attempt=(float(match["attachment"] or 0),),  # Canvas numbers uploads as they arrive
            return_as=re.sub(r"(\.\w+)?$", ".html", match[0], count=1) if match["attachment"] else "",
        )
    # In `ada_2026_10_05.ipynb` and `bob_2026_10_05.ipynb` the number is nobody's id.
    shared = {user for user, seen in names.items() if len(seen) > 1}
    return {} if 2 * len(shared) > len(names) else claims


def _named(files: Sequence[File]) -> Iterator[tuple[File, int, re.Match[str]]]:
    """Each file with the outermost part of its path that Canvas named.

    A folder such as `phys_201_2026_week3` fits by chance, so one counts only beside other students' uploads.
    Blackboard's `gradebook_…zip` can fit too.
    """
    fits = {
        file: [(depth, match) for depth, part in enumerate(file.parts) if (match := _NAME.fullmatch(part))]
        for file in files
    }
    neighbours = defaultdict(set)
    for file, matches in fits.items():
        for depth, match in matches:
            neighbours[file.parts[:depth]].add(match["code"] or match["user"])
    for file, matches in fits.items():
        for depth, match in matches:
            is_upload = depth == len(file.parts) - 1 or (match[0].endswith(".zip") and match["name"] != "gradebook")
            if is_upload or len(neighbours[file.parts[:depth]]) > 1:
                yield file, depth, match
                break
