"""The controls of an explorer. Labels are plain Unicode text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
import numpy as np


def _look() -> dict[str, Any]:
    return {"style": {"description_width": "11.5em"}, "layout": {"width": "380px"}}


@dataclass(frozen=True)
class Slider:
    """Over whole numbers if `low`, `high` and `start` are all ints. A logarithmic slider's step is in decades."""

    label: str
    low: float
    high: float
    start: float
    step: float | None = None
    log: bool = False

    @property
    def whole(self) -> bool:
        return all(isinstance(number, int) for number in (self.low, self.high, self.start))

    def _round_numbers(self) -> list[float]:
        decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        steps = {round(digits * 10**decade) for decade in decades for digits in (1, 1.5, 2, 3, 5, 7)}
        return sorted({self.start, self.low, self.high} | {step for step in steps if self.low < step < self.high})

    def sweep(self, count: int) -> list[Any]:
        """Positions from one end to the other."""
        values = (np.geomspace if self.log else np.linspace)(self.low, self.high, count).tolist()
        if self.log and self.whole:
            values = [min(self._round_numbers(), key=lambda number: abs(number - value)) for value in values]
        return list(dict.fromkeys(map(round, values))) if self.whole else values

    def widget(self, value: Any) -> widgets.ValueWidget:
        common = {"description": self.label, "value": value, **_look()}
        if self.log and self.whole:
            return widgets.SelectionSlider(
                options=[(f"{n:,}", n) for n in sorted({value, *self._round_numbers()})], **common
            )
        if self.log:
            low, high = math.log10(self.low), math.log10(self.high)
            return widgets.FloatLogSlider(min=low, max=high, step=self.step or 0.05, readout_format=".3g", **common)
        if self.whole:
            return widgets.IntSlider(min=self.low, max=self.high, step=self.step or 1, **common)
        step = self.step or 10 ** math.floor(math.log10((self.high - self.low) / 40))
        digits = len(f"{step:g}".partition(".")[2])
        return widgets.FloatSlider(min=self.low, max=self.high, step=step, readout_format=f".{digits}f", **common)


@dataclass(frozen=True)
class Choice:
    """One of a few options. With `resets`, new data put it back to the first."""

    label: str
    options: Sequence[str]
    resets: bool = False

    @property
    def start(self) -> str:
        return self.options[0]

    def sweep(self, count: int) -> list[Any]:
        return list(self.options)

    def widget(self, value: Any) -> widgets.ValueWidget:
        return widgets.Dropdown(description=self.label, options=self.options, value=value, **_look())


@dataclass(frozen=True)
class Switch:
    label: str
    start: bool = False

    def sweep(self, count: int) -> list[Any]:
        return [self.start, not self.start]

    def widget(self, value: Any) -> widgets.ValueWidget:
        return widgets.Checkbox(description=self.label, value=value, **_look())


Control = Slider | Choice | Switch
