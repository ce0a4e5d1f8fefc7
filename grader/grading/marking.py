"""One student's work for one exercise, graded unless nothing that its marks depend on has changed."""

import hashlib
import os
import sysconfig
from dataclasses import dataclass, replace
from pathlib import Path

from grader.authoring.course import LITTER
from grader.grading.choosing import Candidate, Work
from grader.grading.engine.grade import Graded, grade_notebook
from grader.grading.engine.reading import Notebook
from grader.grading.engine.scheme import Release, Scheme
from grader.grading.gradebook.entries import Entry
from grader.grading.records import Receipt, Status
from grader.grading.running.launch import Launcher
from grader.grading.running.limits import SCRATCH_BYTES, TimeLimits

CANDIDATES = 8  # for one notebook, with no record of their order
NOTE_SENTENCES = 12
OWN_FILES = 1000


@dataclass(frozen=True)
class Marked:
    entry: Entry
    graded: dict[str, Graded]  # by notebook; empty if the gradebook's marks stand


def mark_work(work: Work, scheme: Scheme, launcher: Launcher, limits: TimeLimits, before: Entry | None) -> Marked:
    everything = [candidate for candidates in work.candidates.values() for candidate in candidates]
    receipt = max((candidate.submission for candidate in everything), key=lambda submission: submission.attempt).receipt
    if before and before.status != "unreadable" and is_earlier(receipt, before.receipt):
        return Marked(replace(before, remarks=[f"The latest attempt stands, and not {receipt.origin}."]), {})

    digest = _digest(everything, work, scheme)
    # Marks that needed a look may have been held back by a limit, a guard or a missing library.
    libraries = Path(sysconfig.get_path("purelib")).stat().st_mtime
    circumstances = f"{digest} {limits.cell:g} {launcher.guarded} {libraries}"
    if before and before.digest in (digest, circumstances):
        receipts = {candidate.submission.receipt.origin: candidate.submission.receipt for candidate in everything}
        return Marked(replace(before, receipt=receipts.get(before.receipt.origin, receipt), remarks=work.remarks), {})

    graded, doubts = {}, list(work.doubts)
    repairs: list[str] = []
    remarks: list[str] = []
    for release in scheme.releases:
        if candidates := work.candidates.get(release.name):
            result, chosen = _best(candidates, release, scheme, launcher, limits)
            receipt = chosen.submission.receipt if len(scheme.releases) == 1 else receipt
        else:
            result = _not_handed_in(grade_notebook(Notebook([]), release, scheme, launcher, limits), release)
        graded[release.name] = result
        prefix = f"{release.name}: " * (len(scheme.releases) > 1)
        for sentences, more in ((repairs, result.repairs), (remarks, result.remarks), (doubts, result.doubts)):
            sentences += [prefix + sentence for sentence in more]

    notes = [*_few(doubts), *["Please take a look."] * bool(doubts), *_few(repairs), *remarks]
    status: Status = "repaired" if repairs else "graded"
    entry = Entry(
        receipt, scheme.exercise, status, notes, bool(doubts), work.remarks, circumstances if doubts else digest
    )
    return Marked(replace(entry, work=" ".join(c.notebook.digest[:16] for c in everything)), graded)


def is_earlier(first: Receipt, second: Receipt) -> bool:
    if first.submitted_at is None or second.submitted_at is None:
        return False
    return first.submitted_at.timestamp() < second.submitted_at.timestamp()


def _digest(candidates: list[Candidate], work: Work, scheme: Scheme) -> str:
    digest = hashlib.sha256(repr((scheme.digest, work.doubts, [c.notebook.digest for c in candidates])).encode())
    for candidate in candidates:
        for name, path in _own_files(candidate, scheme).items():
            digest.update(bytes(name) + path.read_bytes())
    return digest.hexdigest()


def _best(
    candidates: list[Candidate], release: Release, scheme: Scheme, launcher: Launcher, limits: TimeLimits
) -> tuple[Graded, Candidate]:
    distinct = list({candidate.notebook.digest: candidate for candidate in candidates}.values())
    results = [
        (
            grade_notebook(candidate.notebook, release, scheme, launcher, limits, _own_files(candidate, scheme)),
            candidate,
        )
        for candidate in distinct[:CANDIDATES]
    ]
    best, chosen = max(
        results, key=lambda pair: (sum(s.points or 0 for s in pair[0].scores.values()), -len(pair[0].blanks))
    )
    origin = chosen.submission.receipt.origin
    if release.name not in (file := origin.rpartition("/")[2]):
        best.remarks.append(f"{file} was recognised by its content.")
    if len(candidates) > 1:
        best.remarks.append(
            f"Of {len(candidates)} notebooks with no record of their order, the best, {origin}, was graded."
        )
    if len(distinct) > CANDIDATES:
        best.doubts.append(f"Only the first {CANDIDATES} of {len(distinct)} notebooks were tried.")
    return best, chosen


def _not_handed_in(blank: Graded, release: Release) -> Graded:
    scores = {name: replace(score, points=0.0, verdict="not attempted") for name, score in blank.scores.items()}
    return replace(blank, scores=scores, repairs=[], doubts=[f"{release.name}.ipynb was not handed in, and scores 0."])


def _few(sentences: list[str]) -> list[str]:
    sentences = list(dict.fromkeys(sentences))
    more = len(sentences) - NOTE_SENTENCES
    return sentences[:NOTE_SENTENCES] + [f"And {more} more."] * (more > 0)


def _own_files(candidate: Candidate, scheme: Scheme) -> dict[Path, Path]:
    """The student's own modules and data, smallest first, as far as they fit beside the exercise's."""
    if not (folder := candidate.submission.side_files):
        return {}
    given = {*scheme.side_files}
    taken = given.union(*(name.parents for name in given))
    files, room = {}, SCRATCH_BYTES
    paths = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink() and path.suffix != ".ipynb")
    for path in sorted(paths, key=lambda path: (path.stat().st_size, path))[:OWN_FILES]:
        name, room = path.relative_to(folder), room - path.stat().st_size
        clashes = (
            name in taken or given.intersection(name.parents) or {*LITTER, "grader", "timestamp.txt"} & {*name.parts}
        )
        if room >= 0 and not clashes and os.access(path, os.R_OK):
            files[name] = path
    return files
