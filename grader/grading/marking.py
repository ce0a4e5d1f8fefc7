"""One student's work for one exercise, graded unless nothing that its marks depend on has changed."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from grader.authoring.course import LITTER
from grader.grading.choosing import Candidate, Work
from grader.grading.engine.grade import Graded, grade_notebook
from grader.grading.engine.reading import Notebook
from grader.grading.engine.scheme import Scheme
from grader.grading.gradebook.entries import Entry
from grader.grading.records import Receipt, Submission
from grader.grading.running.launch import Launcher
from grader.grading.running.limits import SCRATCH_BYTES, TimeLimits

CANDIDATES = 8  # for one notebook, with no record of their order
NOTE_SENTENCES = 12


@dataclass(frozen=True)
class Marked:
    entry: Entry
    graded: dict[str, Graded]  # by notebook; empty if the gradebook's marks stand


def mark_work(work: Work, scheme: Scheme, launcher: Launcher, limits: TimeLimits, before: Entry | None) -> Marked:
    everything = [candidate for candidates in work.candidates.values() for candidate in candidates]
    receipt = max((candidate.submission for candidate in everything), key=lambda submission: submission.attempt).receipt
    if before and before.status != "unreadable" and is_earlier(receipt, before.receipt):
        return Marked(replace(before, remarks=[f"The latest attempt stands, and not {receipt.origin}."]), {})

    own_files = {id(candidate): _own_files(candidate.submission) for candidate in everything}
    digest = hashlib.sha256(repr((scheme.digest, work.doubts, [c.notebook.digest for c in everything])).encode())
    for name, path in (pair for files in own_files.values() for pair in files.items()):
        digest.update(bytes(name) + path.read_bytes())
    # Marks that needed a look may have been held back by the limits or the guards, and depend on those too.
    digests = digest.hexdigest(), f"{digest.hexdigest()} {limits.cell:g} {launcher.guarded}"
    if before and before.digest in digests:
        receipt = next(
            (c.submission.receipt for c in everything if c.submission.receipt.origin == before.receipt.origin), receipt
        )
        return Marked(replace(before, receipt=receipt, remarks=work.remarks), {})

    graded, repairs, remarks, doubts = {}, [], [], list(work.doubts)
    for release in scheme.releases:
        candidates = list({c.notebook.digest: c for c in work.candidates.get(release.name, [])}.values())
        if not candidates:
            doubts.append(f"{release.name}.ipynb was not handed in, and scores 0.")
            blank = grade_notebook(Notebook([]), release, scheme, launcher, limits)
            scores = {name: replace(score, points=0.0, verdict="not attempted") for name, score in blank.scores.items()}
            graded[release.name] = replace(blank, scores=scores)
            continue
        if len(candidates) > CANDIDATES:
            doubts.append(f"Only the first {CANDIDATES} of {len(candidates)} notebooks were tried.")
        results = [
            (grade_notebook(c.notebook, release, scheme, launcher, limits, own_files[id(c)]), c)
            for c in candidates[:CANDIDATES]
        ]
        result, chosen = max(results, key=lambda pair: _merit(pair[0]))
        graded[release.name] = result
        receipt = chosen.submission.receipt if len(scheme.releases) == 1 else receipt
        prefix = f"{release.name}: " * (len(scheme.releases) > 1)
        repairs += [prefix + repair for repair in [*result.repairs, *_renaming(chosen, release.name)]]
        remarks += [prefix + remark for remark in result.remarks]
        doubts += [prefix + doubt for doubt in result.doubts]
        if (count := len(work.candidates[release.name])) > 1:
            origin = chosen.submission.receipt.origin
            remarks.append(f"Of {count} notebooks with no record of their order, the best, {origin}, was graded.")

    notes = [*_few(doubts), *["Please take a look."] * bool(doubts), *_few(repairs), *remarks]
    status = "repaired" if repairs else "graded"
    return Marked(
        Entry(receipt, scheme.exercise, status, notes, bool(doubts), work.remarks, digests[bool(doubts)]), graded
    )  # type: ignore[arg-type]


def is_earlier(first: Receipt, second: Receipt) -> bool:
    times = first.submitted_at, second.submitted_at
    return (
        isinstance(times[0], datetime)
        and isinstance(times[1], datetime)
        and times[0].timestamp() < times[1].timestamp()
    )


def _merit(graded: Graded) -> tuple[float, int]:
    return sum(score.points or 0 for score in graded.scores.values()), -len(graded.blanks)


def _renaming(candidate: Candidate, name: str) -> list[str]:
    file = candidate.submission.receipt.origin.rpartition("/")[2]
    return [] if name in file else [f"{file} was recognised by its content."]


def _few(sentences: list[str]) -> list[str]:
    sentences = list(dict.fromkeys(sentences))
    return sentences[:NOTE_SENTENCES] + [f"And {len(sentences) - NOTE_SENTENCES} more."] * (
        len(sentences) > NOTE_SENTENCES
    )


def _own_files(submission: Submission) -> dict[Path, Path]:
    """The student's own modules and data, smallest first, as far as they fit in the scratch folder."""
    if not (folder := submission.side_files):
        return {}
    files, room = {}, SCRATCH_BYTES
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink() and path.suffix != ".ipynb")
    for path in sorted(paths, key=lambda path: (path.stat().st_size, path)):
        name, room = path.relative_to(folder), room - path.stat().st_size
        if room >= 0 and not {*LITTER, "grader", "timestamp.txt"} & set(name.parts):
            files[name] = path
    return files
