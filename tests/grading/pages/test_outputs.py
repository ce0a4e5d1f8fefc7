"""A student's outputs are shown as Jupyter would show them, whatever state they are in."""

import copy

import pytest


def display(**bundle):
    return {"output_type": "display_data", "data": {key.replace("_", "/"): value for key, value in bundle.items()}}


def stream(text):
    return {"output_type": "stream", "name": "stdout", "text": text}


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        (display(image_png="QUJD\n", text_plain="<Figure>"), 'src="data:image/png;base64,QUJD"'),
        (display(image_jpeg="QUJD"), 'src="data:image/jpeg;base64,QUJD"'),
        (display(**{"image_svg+xml": ["<svg", "/>"]}), 'src="data:image/svg+xml;base64,PHN2Zy8+"'),
        (display(image_png='" onload="x', text_plain="<Figure>"), "&lt;Figure&gt;"),
        (display(text_html="<table><tr><td>7</td></tr></table>", text_plain="7"), "<td>7</td>"),
        (display(text_html="<div></div>\n<script>draw()</script>", text_plain="A chart"), "A chart"),
        (display(text_latex=r"$\displaystyle \frac{1}{2}$", text_plain="1/2"), "<mfrac>"),
        (display(text_markdown="**bold**"), "<strong>bold</strong>"),
        ({"output_type": "error", "traceback": ["\x1b[0;31mNameError\x1b[0m: <x>"]}, "<pre>NameError: &lt;x&gt;</pre>"),
        (stream(["10%\r", "100%\r\n", "done\n"]), "<pre>100%\ndone</pre>"),
    ],
)
def test_an_output_is_shown_in_its_richest_safe_form(cell, feedback, output, expected):
    assert expected in feedback([cell("code", "x", output)])


def test_a_flood_of_output_keeps_its_beginning_and_its_end(cell, feedback):
    flood = [stream("first\n"), stream("line\n" * 1_000_000), stream("last\n"), *[display(text_plain="x")] * 5000]
    page = feedback([cell("code", "x", *flood)])
    assert all(text in page for text in ("first", "left out", "last", "5001 outputs"))
    assert len(page) < 10_000


def test_an_attached_picture_is_embedded(cell, feedback):
    attachments = {"my sums.png": {"image/png": "QUJD"}}
    page = feedback([cell("markdown", "![sums](attachment:my%20sums.png)", attachments=attachments)])
    assert 'src="data:image/png;base64,QUJD"' in page


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, child in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(child, (*path, key))


@pytest.mark.parametrize("junk", [None, 7, "\ud800\x00", [[], None], {"a": 1}], ids=ascii)
def test_junk_anywhere_in_a_cell_spares_the_rest_of_the_page(cell, feedback, junk):
    outputs = [stream(["a"]), {"output_type": "error", "traceback": ["a"], "ename": "E"}, display(text_html="a")]
    outputs += [display(image_png="QUJD") | {"metadata": {"image/png": {"width": 3}}}, display(text_latex="$a$")]
    cells = [
        cell("code", "grader.x", grade_id="q") | {"outputs": outputs},
        cell("markdown", "![](attachment:a)", attachments={"a": {"image/png": "QUJD"}}),
    ]
    for *parents, last in list(places(cells))[1:]:
        spoilt = target = copy.deepcopy(cells)
        for key in parents:
            target = target[key]
        target[last] = junk
        assert "The end" in feedback([*spoilt, cell("markdown", "The end")])


def test_unclosed_formatting_cannot_multiply_into_a_huge_page(cell, feedback):
    fragment = "<p>" + "".join(f"<b id={number}>" for number in range(400)) + "<p>x" * 2000
    assert len(feedback([cell("code", "x", display(text_html=fragment))])) < 100_000
