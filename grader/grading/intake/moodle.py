"""Moodle: `Name_participant_assignsubmission_file`, as a folder or as the start of a file's name."""

import re
from collections.abc import Sequence

from grader.grading.intake.claims import Claim, Claims, named_like
from grader.grading.intake.unpack import File
from grader.grading.records import Student

_NAME = re.compile(r"(?P<prefix>(?P<name>.*?)_(?P<participant>\d+)_assignsubmission_[a-z]+_?)(?P<file>.*)")


def recognise(files: Sequence[File]) -> Claims:
    return {
        file: Claim(
            (Student(match["participant"], match["name"], "moodle"),),
            depth,
            return_as=match["prefix"] + ("feedback.html" if match["file"] else "/feedback.html"),
        )
        for file, depth, match in named_like(_NAME, files)
    }
