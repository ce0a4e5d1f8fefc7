import os
import re
import stat
import struct
import unicodedata
from zipfile import ZipInfo

import pytest

from grader.errors import UserError
from grader.grading.intake import zip_limits


def faults(download):
    return {each.receipt.student.id: each.fault for each in download.submissions}


def with_first_entry(data, offset, layout, value):
    """The zip with one field of its table of contents changed."""
    data = bytearray(data)
    struct.pack_into(layout, data, data.index(b"PK\x01\x02") + offset, value)
    return bytes(data)


def test_safe_ids_are_kept_and_the_others_stay_distinct(take_in, zipped):
    safe = ["ada", "Zoë O'Test", "例", "a_b", "b.sample+1@example.org", "007"]
    unsafe = ["Ada", "a*b", "a?b", "a[b]", "a#b", "a%b", "<b>", "con", ".ada", "ada.", "é" * 200, "é" * 201]
    ids = list(faults(take_in(zipped(*(f"{name}/ps1.ipynb" for name in safe + unsafe)))))
    assert set(safe) < set(ids)
    assert len({each.casefold() for each in ids}) == len(safe + unsafe)
    assert not [each for each in ids if re.search(r"[*?\[\]#%<>]|^\.|\.$", each) or len(each.encode()) > 128]


@pytest.mark.parametrize(("form", "encoding"), [("NFC", "utf-8"), ("NFD", "utf-8"), ("NFC", "cp437")])
def test_a_name_reads_the_same_however_the_zip_spells_it(take_in, zipped, form, encoding):
    name = unicodedata.normalize(form, "Zoë").encode(encoding)
    data = zipped("Q" * len(name) + "/ps1.ipynb").replace(b"Q" * len(name) + b"/", name + b"/")
    assert list(faults(take_in(data))) == ["Zoë"]


def test_a_bad_inner_zip_affects_only_its_student(take_in, zipped):
    good = deep = zipped("ps1.ipynb")
    for _ in range(4):
        deep = zipped(("again.zip", deep))
    inner = {
        "good": good,
        "cut": good[:40],
        "locked": with_first_entry(good, 8, "<H", 1),
        "huge": with_first_entry(good, 24, "<L", 4 * 10**9),
        "garbled": with_first_entry(good, 16, "<L", 0),
        "deep": deep,
        "pdf": zipped(("ps1.pdf", b"%PDF")),
    }
    found = faults(take_in(zipped(*((f"{name}.zip", data) for name, data in inner.items()))))
    causes = {"cut": "cut short", "locked": "password", "huge": "limit", "garbled": "damaged", "deep": "inside 3"}
    assert found.pop("good") == ""
    assert found.pop("pdf") == "The zip holds no notebook."
    assert {name: causes[name] in fault for name, fault in found.items()} == dict.fromkeys(causes, True)


def test_entries_that_point_outside_stay_in_staging(take_in, zipped, tmp_path):
    names = ["week/ada/../../../x.ipynb", "week/bo\\ps1.ipynb", "../../cy.ipynb", "/di.ipynb"]
    found = take_in(zipped(*names))
    assert sorted(faults(found)) == ["ada", "bo", "cy", "di"]
    assert all(each.path.resolve().relative_to(tmp_path).parts[0].startswith("staging") for each in found.submissions)


def test_two_entries_of_one_name_are_both_kept(take_in, zipped):
    found = take_in(zipped(("ada/ps1.ipynb", b"one"), ("ada/ps1.ipynb", b"two"), "bo/ps1.ipynb"))
    assert [each.path.read_bytes() for each in found.submissions[:2]] == [b"one", b"two"]


def test_links_and_pipes_in_a_folder_are_not_opened(take_in, tmp_path):
    (tmp_path / "private").mkdir()
    (tmp_path / "private" / "master.ipynb").write_text("private")
    for student in ("ada", "bo", "cy"):
        (tmp_path / "submitted" / student / "ps1").mkdir(parents=True)
    (tmp_path / "submitted/ada/ps1/ps1.ipynb").symlink_to(tmp_path / "private" / "master.ipynb")
    (tmp_path / "submitted/bo/ps1/ps1.ipynb").write_text("own")
    (tmp_path / "submitted/bo/ps1/data").symlink_to(tmp_path / "private")
    os.mkfifo(tmp_path / "submitted/cy/ps1/ps1.ipynb")
    ada, bo, cy = take_in(tmp_path / "submitted").submissions
    assert "link" in ada.fault
    assert ada.path.read_text() == cy.path.read_text() == ""
    assert [path.name for path in bo.side_files.iterdir()] == ["ps1.ipynb"]


def test_a_link_in_a_zip_is_not_made(take_in, zipped):
    link = ZipInfo("ada/ps1.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    (submission,) = take_in(zipped((link, b"../../master.ipynb"))).submissions
    assert "link" in submission.fault
    assert not submission.path.is_symlink()


def test_a_zip_that_would_unpack_to_too_much_is_refused_before_any_is_written(take_in, zipped, tmp_path):
    with pytest.raises(UserError, match="4,000 MB, over the limit"):
        take_in(with_first_entry(zipped("ada.ipynb", "bo.ipynb"), 24, "<L", 4 * 10**9))
    assert not list(tmp_path.glob("staging*/*"))


def test_a_zip_with_too_many_entries_is_refused(take_in, zipped):
    entries = ((ZipInfo(str(count)), b"") for count in range(zip_limits.MAX_ENTRIES + 1))
    with pytest.raises(UserError, match="100,001 entries"):
        take_in(zipped(*entries))


def test_one_oversized_notebook_does_not_stop_the_class(take_in, zipped):
    found = faults(take_in(with_first_entry(zipped("ada.ipynb", "bo.ipynb"), 24, "<L", 300 * 10**6)))
    assert "300 MB" in found["ada"]
    assert found["bo"] == ""


def test_a_download_that_is_cut_short_or_absent_says_so(take_in, zipped, tmp_path):
    with pytest.raises(UserError, match="cut short"):
        take_in(zipped("ada.ipynb")[:50])
    with pytest.raises(UserError, match="no file or folder"):
        take_in(tmp_path / "absent")


def test_a_file_may_share_its_name_with_a_folder(take_in, zipped):
    found = take_in(zipped(("week", b""), "week/ada.ipynb", "week/bo.ipynb"))
    assert (sorted(faults(found)), [each.origin for each in found.passed_over]) == (["ada", "bo"], ["week"])
