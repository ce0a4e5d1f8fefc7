import io
import tempfile
import warnings
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from grader.grading.intake.download import collect

NOTEBOOK = b'{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}'


@pytest.fixture
def zipped():
    """The bytes of a zip. An entry is the name of a notebook, or a name and its content."""

    def zipped(*entries):
        data = io.BytesIO()
        with ZipFile(data, "w", ZIP_DEFLATED) as archive, warnings.catch_warnings(action="ignore"):
            for entry in entries:
                archive.writestr(*((entry, NOTEBOOK) if isinstance(entry, str) else entry))
        return data.getvalue()

    return zipped


@pytest.fixture
def take_in(tmp_path):
    """Collect from a path, or from the bytes of a zip."""

    def take_in(download):
        if isinstance(download, bytes):
            (tmp_path / "class.zip").write_bytes(download)
            download = tmp_path / "class.zip"
        return collect(download, Path(tempfile.mkdtemp(prefix="staging", dir=tmp_path)), ["ps1", "02_limits"])

    return take_in


@pytest.fixture(params=["zip", "wrapped zip", "folder", "wrapped folder", "zip in a zip"])
def download(request, tmp_path, zipped, take_in):
    """Collect the same entries in each form that a download comes in."""

    def download(*entries):
        wrap = "phys_201_2026_week 3/" if "wrapped" in request.param else ""
        entries = [(wrap + each, NOTEBOOK) if isinstance(each, str) else (wrap + each[0], each[1]) for each in entries]
        if "zip" in request.param:
            data = zipped(*entries)
            return take_in(zipped(("week 3.zip", data)) if request.param == "zip in a zip" else data)
        ZipFile(io.BytesIO(zipped(*entries))).extractall(tmp_path / "class")
        return take_in(tmp_path / "class")

    return download
