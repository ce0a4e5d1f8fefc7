"""An explorer's figure and controls, driven by `ipywidgets.interact` for comparison."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import ipywidgets
import matplotlib.pyplot as plt
from IPython.core.pylabtools import print_figure
from IPython.display import Image, display

from grader.student.explorer import Explorer, Scene, style


def stock_interact(explorer: Explorer, answers: Mapping[str, Any]) -> tuple[ipywidgets.interactive, dict[str, Any]]:
    kept: dict[Any, Callable[[], Any]] = {}

    class KeepsDraws(Scene):
        def random(self, sample: Any, seed: int | None = 1) -> Callable[[], Any]:
            return kept.setdefault(getattr(sample, "__code__", sample), cache(super().random(sample, seed)))

    def plot(**values: Any) -> None:
        figure = plt.figure()
        scene = KeepsDraws(explorer, answers, figure)
        scene.update(values)
        with scene.styled():
            # As the inline backend does at the end of a callback, with as many pixels as the explorer has.
            display(Image(print_figure(figure, "png"), width=round(style.WIDTH * style.SCREEN_DPI)))
        plt.close(figure)

    controls = {name: control.widget(control.start) for name, control in explorer.controls.items()}
    return ipywidgets.interactive(plot, **controls), controls
