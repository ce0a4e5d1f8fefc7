import nbformat
import pytest

from grader.authoring.masters import KERNEL
from lab import Lab, new_tab, serving
from teaching import FIRST, grader


@pytest.fixture(scope="session")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    grader(folder, "init", ".")
    return folder


@pytest.fixture(scope="module")
def lab(browser, course):
    with serving(course) as address, new_tab(browser) as tab:
        lab = Lab(tab, address)
        yield lab
        # Errors in the course's own script count. Those in Jupyter's bundles come and go with timing.
        assert [fault for fault in lab.faults if "/static/" not in fault] == []


@pytest.fixture(scope="module")
def blank(lab, course):
    cells = [nbformat.v4.new_code_cell(f'import grader\ngrader.start("{FIRST}")')]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}), course / "work/blank.ipynb")
    return "blank.ipynb"


@pytest.fixture
def notebook(lab, blank):
    """A notebook of the first exercise with only its first cell. Its kernel is kept from test to test."""
    notebook = lab.open(blank)
    notebook.keep_first_cell()
    notebook.run("import grader")
    return notebook
