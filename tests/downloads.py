"""Downloads and rosters as each platform writes them."""

import csv
import io
import itertools
from zipfile import ZipFile, ZipInfo

from teaching import as_bytes

NAMES = {"ada": "Ada Example", "bo": "Bo Sample", "cy": "Cy Test", "di": "Di Mock"}
CANVAS_IDS = {"ada": "4101", "bo": "4102", "cy": "4103", "di": "4104"}
_minutes = itertools.count()


def write_zip(path, files):
    """Each is dated a minute after the one before."""
    hour, minute = divmod(next(_minutes), 60)
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            entry = ZipInfo(name, (2026, 3, 1 + hour // 24, hour % 24, minute, 0))
            archive.writestr(entry, content if isinstance(content, bytes) else as_bytes(content))
    return path


def sortable(student):
    return "".join(reversed(NAMES[student].lower().split()))


def canvas(student, upload, late=False, name=None):
    return f"{name or sortable(student)}_{'LATE_' if late else ''}{CANVAS_IDS[student]}_{upload}_work.ipynb"


def moodle(name, number):
    return f"{NAMES.get(name, name)}_{number}_assignsubmission_file/work.ipynb"


def blackboard(student, day):
    return f"Set 1_{student}_attempt_2026-03-{day:02}-12-00-00_work.ipynb"


def brightspace(student, day):
    return f"{CANVAS_IDS[student]}-8800 - {NAMES[student]} - Mar {day}, 2026 1200 PM/work.ipynb"


def canvas_roster(cell="", groups=None):
    header = ["Student", "ID", "SIS Login ID", *["Group"] * bool(groups), "Bayes factor (5501)", "Conditioning (5502)"]
    lines = [header, ["    Points Possible", "", "", *[""] * bool(groups), 14, 14]]
    for student, name in NAMES.items():
        group = [groups[student]] if groups else []
        lines.append([", ".join(reversed(name.split())), CANVAS_IDS[student], student, *group, cell, cell])
    return _csv(lines)


def worksheet(numbers, status=None, times=None, groups=None, maximum=14):
    header = ["Identifier", "Full name", "Email address", "Status", *["Group"] * bool(groups), "Grade"]
    lines = [[*header, "Maximum Grade", "Last modified (submission)", "Last modified (grade)"]]
    for student, number in numbers.items():
        state = (status or {}).get(student, "Submitted for grading")
        time = f"Monday, {(times or {}).get(student, 2)} March 2026, 12:00 PM"
        person = [f"Participant {number}", NAMES[student], f"{student}@example.org", state]
        lines.append([*person, *([groups[student]] if groups else []), "", f"{maximum:.2f}", time, "-"])
    return _csv(lines)


def _csv(lines):
    text = io.StringIO()
    csv.writer(text).writerows(lines)
    return text.getvalue()
