"""Writing into an out folder without harm to what else is there."""

import re
from pathlib import Path

from grader.errors import Problem
from grader.files import draft_of, write_file

MARKS, QUESTIONS, UPLOAD, REPORT, FEEDBACK = "marks.csv", "questions.csv", "upload.csv", "report.html", "feedback"
ARCHIVES = {"moodle": "feedback-moodle.zip", "canvas": "feedback-canvas.zip"}
_FILES = (MARKS, QUESTIONS, UPLOAD, REPORT, *ARCHIVES.values())
_OUR_HEADER = re.compile(rb"\W*student\W+exercise\W+score\W+max_score\W+status\W+note")


def check_folder(out: Path, roster: Path | None) -> None:
    """Refuse a folder where an output would replace the roster, or a file that grader did not write."""
    if not next(path for path in (out, *out.absolute().parents) if path.exists()).is_dir():
        raise Problem(f"{out} cannot be a folder, as a file has its name. Give --out another.")
    present = [out / name for name in _FILES if (out / name).exists()]
    if roster and roster.exists() and any(path.samefile(roster) for path in present):
        raise Problem(
            f"The roster {roster} would be overwritten. Copy it under another name, and give that to --roster."
        )
    present += (out / FEEDBACK).glob("*.html")
    if present and not _is_ours(out):
        raise Problem(f"{present[0]} was not written by grader, and would be replaced. Move it, or give --out another.")


def _is_ours(out: Path) -> bool:
    if (out / MARKS).is_file():
        return bool(_OUR_HEADER.match((out / MARKS).read_bytes()))
    return (out / ".gitignore").is_file() and (out / ".gitignore").read_bytes() == b"*\n"


def prepare_folder(out: Path) -> bool:
    """Make the folder, and say whether git is known to ignore the outputs in it."""
    out.mkdir(parents=True, exist_ok=True)
    ignore = out / ".gitignore"
    ours = "".join(f"/{name}\n" for name in (*_FILES, f"{FEEDBACK}/*.html")).encode()
    if not ignore.exists():
        write_file(ignore, ours if any(path != draft_of(ignore) for path in out.iterdir()) else b"*\n")
    return ignore.read_bytes() in (ours, b"*\n")
