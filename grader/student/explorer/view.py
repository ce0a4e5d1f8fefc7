"""An explorer on the page: its controls, its picture and the sentence below."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import ipywidgets as widgets
from IPython import get_ipython
from IPython.display import display

from grader.errors import Problem
from grader.student.cards import markup
from grader.student.explorer import style
from grader.student.explorer.scene import Explorer, Scene, frame_of, still_of

# ipywidgets cannot set an image's alt text or a slider's accessible name, so a blank image does it as it loads.
_LABELLER = (
    '<img hidden alt="" src="data:image/svg+xml,%3Csvg xmlns=%22http://www.w3.org/2000/svg%22/%3E" onload="'
    "const label = (tries) => { const box = this.closest('.grader-explorer');"
    "const picture = box && box.querySelector('img.widget-image');"
    "if (!picture) return tries && setTimeout(label, 100, tries - 1);"
    "picture.alt = picture.title;"
    "for (const slider of box.querySelectorAll('.widget-slider')) slider.querySelector('[role=slider]')"
    "?.setAttribute('aria-label', slider.querySelector('label').textContent); }; label(50)"
    '">'
)


class View:
    """The browser sends a control's next value only when the kernel has dealt with the last, and drops those
    between. Drawing inside the callback therefore never builds a queue, and always ends on the last value."""

    def __init__(self, explorer: Explorer, given: Mapping[str, Any], starts: Mapping[str, Any]) -> None:
        self.explorer = explorer
        self.scene = Scene(explorer, given)
        self.controls = {
            name: control.widget(starts.get(name, control.start)) for name, control in explorer.controls.items()
        }
        self.width = round(style.WIDTH * style.SCREEN_DPI)
        # Both sizes are fixed, so that nothing on the page moves while a picture loads or a sentence wraps.
        frame = {"width": f"{self.width}px", "max_width": "100%"}
        self.picture = widgets.Image(
            format="jpeg",
            tooltip=explorer.caption,
            width=self.width,
            height=round(explorer.height * style.SCREEN_DPI),
            layout=frame | {"height": "auto", "margin": "4px 0"},
        )
        self.sentence = widgets.HTML(layout=frame | {"height": "6.2em", "overflow": "auto", "margin": "0"})
        row = list(self.controls.values())
        if self.scene.is_random:
            self.button = widgets.Button(description="New data", icon="refresh", tooltip="Draw new random data")
            self.button.on_click(self._new_data)
            row.append(self.button)
        panel = widgets.Box(row, layout=frame | {"flex_flow": "row wrap"})
        self.box = widgets.VBox([panel, self.picture, self.sentence, widgets.HTML(_LABELLER, layout={"height": "0"})])
        self.box.add_class("grader-explorer")
        self.redraw()
        for control in self.controls.values():
            control.observe(self.redraw, "value")

    def redraw(self, _change: Any = None) -> None:
        sentence, notes = self.scene.update({name: control.value for name, control in self.controls.items()})
        self.picture.value = frame_of(self.scene.paint())
        words = sentence + ("\n\n**ⓘ** " + " ".join(notes) if notes else "")
        self.sentence.value = f'<div style="line-height: 1.4">{markup(words)}</div>'

    def _new_data(self, _button: Any) -> None:
        for name, control in self.explorer.controls.items():
            if getattr(control, "resets", False):
                self.controls[name].value = control.start
        self.scene.new_data()
        self.redraw()

    def close(self) -> None:
        self.scene.new_data()  # which lets go of the old at once, where the collector might take its time
        for widget in list(_family(self.box)):
            widget.unobserve_all()
            widget.close()


def _family(widget: widgets.Widget) -> Iterator[widgets.Widget]:
    for child in getattr(widget, "children", ()):
        yield from _family(child)
    yield widget
    yield from (part for name in ("layout", "style") if (part := getattr(widget, name, None)))


_views: dict[tuple[str, str], View] = {}


def show(explorer: Explorer, answers: Sequence[Any], settings: Mapping[str, Any]) -> None:
    known = [*explorer.answers, *explorer.controls]
    if len(answers) > len(explorer.answers) or set(settings) - set(known):
        raise Problem(f"This explorer takes only {', '.join(known)}.")
    # Running a cell again replaces its explorer, whose widgets would otherwise live as long as the kernel.
    parent = getattr(get_ipython(), "parent_header", {})
    place = (explorer.set_up.__name__, parent.get("metadata", {}).get("cellId", ""))
    if place in _views:
        _views.pop(place).close()
    view = _views[place] = View(explorer, {**dict(zip(explorer.answers, answers, strict=False)), **settings}, settings)
    bundle = {
        **view.box._repr_mimebundle_(),
        "image/png": base64.b64encode(still_of(view.scene.paint())).decode(),
        "text/plain": explorer.caption,
    }
    display(bundle, metadata={"image/png": {"width": view.width, "alt": explorer.caption}}, raw=True)
