"""A student's figure as a PNG, drawn once where Jupyter's inline backend draws it twice."""

import io

from IPython.core.pylabtools import print_figure
from matplotlib.colors import to_hex, to_rgba
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

DPI = 100
MARGIN = 0.7  # inches around the figure in which labels and legends are looked for
PAD = 8  # pixels


def png_of(figure: Figure) -> bytes | None:
    if not figure.axes and not figure.lines:
        return None
    if not figure.get_constrained_layout():
        figure.set_layout_engine(None)  # tight_layout() leaves one behind that does nothing but ask for a first draw
    width, height = (round((inches + 2 * MARGIN) * DPI) for inches in figure.get_size_inches())
    area = Bbox.from_bounds(-MARGIN, -MARGIN, (width + 0.5) / DPI, (height + 0.5) / DPI)
    raw = io.BytesIO()
    figure.savefig(raw, format="raw", dpi=DPI, bbox_inches=area, transparent=False, facecolor="none")
    picture = Image.frombuffer("RGBA", (width, height), raw.getvalue(), "raw", "RGBA", 0, 1)
    left, top, right, bottom = picture.getbbox() or (0, 0, 0, 0)
    if min(left, top, width - right, height - bottom) < PAD:
        return print_figure(figure, "png")
    picture = picture.crop((left - PAD, top - PAD, right + PAD, bottom + PAD))
    page = Image.new("RGB", picture.size, to_hex(colour) if to_rgba(colour := figure.get_facecolor())[3] else "white")
    page.paste(picture, mask=picture)
    file = io.BytesIO()
    page.save(file, "png", compress_level=1)
    return file.getvalue()
