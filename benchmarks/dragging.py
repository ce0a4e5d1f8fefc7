"""From a drag to the new picture in Chromium, for every explorer, against `interact` showing the same figure.

The clock starts at the browser's mouse event and stops when the new picture has loaded. Both sides run in one
kernel under `grader lab`, with the master's answers. The last row is what Jupyter and the browser alone cost.
"""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import nbformat

from common import CHOSEN, checkout, teaching

# isort: split
from chromium import chromium
from grader.authoring.masters import KERNEL
from lab import Lab, new_tab, serving

POSITIONS = 5  # on each slider
FIRST_CELL = """\
import sys
sys.path.append({here!r})
import grader
from common import checkout
from stock_interact import stock_interact
answers, explorers = checkout.master_answers({exercise!r}), checkout.explorers({exercise!r})"""
OURS = 'grader.explore("{0}", **{{name: answers[name] for name in explorers["{0}"].answers}})'
THEIRS = 'stock_interact(explorers["{0}"], answers)[0]'
FLOOR = """\
import io, ipywidgets, PIL.Image
def dot(shade):
    PIL.Image.new("L", (1, 1), shade).save(file := io.BytesIO(), "png")
    return file.getvalue()
slider, picture = ipywidgets.IntSlider(50), ipywidgets.Image(value=dot(50))
slider.observe(lambda change: setattr(picture, "value", dot(change.new)), "value")
ipywidgets.VBox([slider, picture])"""
STOPWATCH = """(output, event) => { window.lap = new Promise(done => {
    addEventListener(event, move => {
        output.addEventListener("load", () => done(performance.now() - move.timeStamp), {capture: true, once: true});
    }, {capture: true, once: true}) }) }"""
# A move that leaves the picture as it was loads nothing, and is not counted.
LAP = "Promise.race([lap, new Promise(done => setTimeout(done, 3000))])"


def notebook_of(exercise: str) -> nbformat.NotebookNode:
    sources = [FIRST_CELL.format(here=str(Path(__file__).resolve().parent), exercise=exercise), FLOOR]
    sources += [side.format(title) for title in checkout.explorers(exercise) for side in (OURS, THEIRS)]
    cells = [nbformat.v4.new_code_cell(source) for source in sources]
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL})


def laps(notebook: Any, source: str) -> list[float]:
    """Run a cell, and give the milliseconds for each move of its sliders, or of its first menu if it has none."""
    output, mouse, times = notebook.run(source), notebook.tab.mouse, []
    output.locator("img").first.wait_for()

    def lap(event: str, move: Callable[[], None]) -> None:
        output.evaluate(STOPWATCH, event)
        move()
        times.append(notebook.tab.evaluate(LAP))
        notebook.wait_for_kernel()

    for slider in output.locator(".noUi-base").all():
        slider.get_by_role("slider").hover()
        track = slider.bounding_box()
        mouse.down()
        for step in range(POSITIONS):
            lap("mousemove", partial(mouse.move, track["x"] + track["width"] * step / (POSITIONS - 1), track["y"]))
        mouse.up()
    if not times:
        menu = output.locator("select").first
        for step in range(1, POSITIONS + 1):
            lap("input", partial(menu.select_option, index=step % menu.locator("option").count()))
    return [time for time in times if time]


def measure(lab: Any, exercise: str) -> None:
    notebook = lab.open(f"{exercise}.ipynb")
    notebook.run("import sys")
    for title in checkout.explorers(exercise):
        ours, theirs = laps(notebook, OURS.format(title)), median(laps(notebook, THEIRS.format(title)))
        row = f"{median(ours):.0f} | {max(ours):.0f} | {theirs:.0f} | {theirs / median(ours):.1f}"
        print(f"| {exercise[:2]} {title} | {row} |", flush=True)
    if exercise == CHOSEN[-1]:
        floor = [time for _ in range(4) for time in laps(notebook, FLOOR)]
        print(f"| one pixel, nothing drawn | {median(floor):.0f} | {max(floor):.0f} | | |")
    notebook.close()


with tempfile.TemporaryDirectory() as folder:
    course = Path(folder)
    teaching.grader(course, "init", ".")
    (course / "work").mkdir()
    for name in CHOSEN:
        nbformat.write(notebook_of(name), course / "work" / f"{name}.ipynb")
    print("| explorer | median, ms | slowest, ms | interact, ms | ratio |\n|:--|--:|--:|--:|--:|")
    with chromium() as browser, serving(course) as address:
        opened = Lab(new_tab(browser), address)
        for name in CHOSEN:
            measure(opened, name)
