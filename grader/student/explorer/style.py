"""The look that all explorers share."""

from typing import Any

# Okabe and Ito's palette, which stays distinct with any common colour blindness. Red is kept for the student.
BLUE, SKY, GREEN, ORANGE, RED, PURPLE = "#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00", "#CC79A7"
GREY, INK = "#8A8A8A", "#222222"

WIDTH = 8.2  # inches
SCREEN_DPI = 96
DENSITY = 2  # pixels drawn for each pixel of the page

STUDENT_LINE: dict[str, Any] = {
    "color": RED,
    "linestyle": (0, (3, 2)),
    "linewidth": 1.6,
    "marker": "o",
    "markersize": 4,
    "markerfacecolor": "white",
    "zorder": 10,
}

SETTINGS: dict[Any, Any] = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#555555",
    "text.color": INK,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
