import base64
import io

import nbformat
import numpy as np
from PIL import Image

from checkout import release
from teaching import FIRST, grader, hand_in, new_course, with_cell

PLOTS = {
    "plain": "plt.plot([0, 1], color='red');",
    "shown": "%matplotlib widget\nplt.plot([0, 1], color='red')\nplt.tight_layout()\nplt.show()",
    "bare": "figure = plt.Figure(figsize=(3.33, 2.77), facecolor='none')\nfigure.subplots().plot([0, 1], 'r')\nfigure",
    "constrained": "plt.subplots(2, layout='constrained')[1][0].plot([0, 1], 'r');",
    "outside": "plt.plot([], color='red', label='a long label ' * 4)\nplt.legend(loc=(1.02, 0.5));",
}


def test_a_students_plots_are_stored_whole(tmp_path):
    course = new_course(tmp_path, FIRST)
    for name, source in PLOTS.items():
        hand_in(course / "in" / name, with_cell(release(FIRST), f"import matplotlib.pyplot as plt\n{source}", at=99))
    grader(course, "grade", "in")
    for name in PLOTS:
        [output] = nbformat.read(course / "autograded" / name / FIRST / f"{FIRST}.ipynb", 4).cells[-1].outputs
        pixels = np.array(Image.open(io.BytesIO(base64.b64decode(output.data["image/png"]))).convert("RGB"))
        assert (pixels == (255, 0, 0)).all(axis=2).any(), name
        assert (pixels[[0, -1]] == 255).all() and (pixels[:, [0, -1]] == 255).all(), name
        assert output.data["image/png"][:200] in (course / f"results/feedback/{name}.html").read_text()
