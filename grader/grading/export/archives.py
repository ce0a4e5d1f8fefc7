"""Feedback pages in the zips that Moodle and Canvas take back."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from grader.files import replacing
from grader.grading.export.folder import ARCHIVES
from grader.grading.records import Mark


def write_archives(marks: Sequence[Mark], pages: Mapping[str, Path], out: Path) -> list[str]:
    """Write a zip for each platform that these marks came from, and give the names."""
    written = []
    for platform, name in ARCHIVES.items():
        entries = {
            receipt.return_as: pages[receipt.student.id]
            for receipt in (mark.receipt for mark in marks)
            if receipt.student.platform == platform and receipt.return_as and receipt.student.id in pages
        }
        if entries:
            # Pages are mostly pictures, which harder compression does not shrink.
            with replacing(out / name) as draft, ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                for entry, page in entries.items():
                    archive.write(page, entry)
            written.append(name)
    return written
