"""TeX as MathML Core, which browsers draw with no script and no download.

latex2mathml does the conversion. It aims at MathML 3 and lacks some of amsmath, so the TeX is reworded on the way in
and the tree is adjusted on the way out. The result is not yet sanitised.
"""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

LONGEST_FORMULA = 5000

_REWORDINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<!\\)%.*", ""),
        (r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}|\\label\{[^{}]*\}|\\(?:nonumber|notag)\b", ""),
        (r"\\(begin|end)\{(?:aligned|align|eqnarray|split)\*?\}", r"\\\1{align*}"),
        (r"\\begin\{(?:gathered|gather|multline)\*?\}", r"\\begin{array}{c}"),
        (r"\\end\{(?:gathered|gather|multline)\*?\}", r"\\end{array}"),
        (r"\\\\\[-?[\d.]+[a-z]{2}\]", r"\\\\"),
        (r"\\tag\*?\{([^{}]*)\}", r"\\qquad\\text{(\1)}"),
        (r"\\operatorname\*", r"\\operatorname"),
        (r"\\mathrm\s*(?:\{([A-Za-z]+)\}|([A-Za-z]))", r"{\\text{\1\2}}"),
        (r"\{\\rm\s+([A-Za-z]+)\}", r"{\\text{\1}}"),
        (r"\{,\}", r"\\text{,}"),
        (r"\\sim(?![A-Za-z])", "∼"),
    ]
]
_TEXT = re.compile(r"\\text\{(?:[^{}]|\{[^{}]*\})*\}")
# A macro that calls itself twice would keep the converter busy for ever.
_DEFINES_MACRO = re.compile(r"\\(?:[egx]?def|let|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![A-Za-z])")

_SCRIPTED = {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
_WITH_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_TAKES_LIMITS = {"∑", "∏", "⋃", "⋂", "lim", "max", "min", "sup", "inf"}
_ROWS = {"math", "mrow", "mstyle", "mtd", "msqrt", "menclose"}
_OPENING, _CLOSING = set("([{⟨⌊⌈"), set(")]}⟩⌋⌉")
_BARS = set("|∣‖∥")
_ORDINARY = set("∞∂∇…⋯/|‖!′″.")
_UPRIGHT = set("ΓΔΘΛΞΠΣΥΦΨΩ")


def mathml(tex: str, display: bool) -> str:
    """Return the formula as MathML, or as its source where it cannot be converted."""
    converted = _convert(tex, display) if len(tex) <= LONGEST_FORMULA else None
    return converted or f"<code>{html.escape(tex)}</code>"


@lru_cache(maxsize=2048)
def _convert(tex: str, display: bool) -> str | None:
    tex = _TEXT.sub(lambda text: re.sub(r"(?<!\\)\$([^$]+)\$", r"}\1\\text{", text[0]).replace(r"\text{}", ""), tex)
    for pattern, replacement in _REWORDINGS:
        tex = pattern.sub(replacement, tex)
    if _DEFINES_MACRO.search(tex):
        return None
    if "\\\\" in tex and not re.search(r"\\begin|\\substack", tex):
        tex = rf"\begin{{array}}{{c}}{tex}\end{{array}}"
    try:
        formula = convert_to_element(tex, display="block" if display else "inline")
        _adjust(formula)
        return tostring(formula, encoding="unicode", short_empty_elements=False)
    except Exception:  # On bad TeX the converter raises IndexError and StopIteration as well as its own errors.
        return None


def _adjust(element: Element) -> None:
    for child in element:
        _adjust(child)
    if element.text:
        _adjust_symbol(element, html.unescape(element.text))
    elif element.tag in _WITH_LIMITS and element[0].text in _TAKES_LIMITS:
        element.tag = _WITH_LIMITS[element.tag]
        element[0].tag = "mo"
        element[0].set("movablelimits", "true")
    elif element.tag in _SCRIPTED and len(element) and "minsize" in element[0].attrib:
        # Chromium misplaces a sized bracket that carries a script, as in \bigr)^2, unless it is part of a row.
        row = Element("mrow")
        row.extend([Element("mi"), element[0]])
        element[0] = row
    elif element.tag == "msup" and element[-1].text in ("′", "″"):
        element.tag = "mrow"  # The glyph of a prime is raised already.
    elif element.tag == "mover" and len(element) == 2 and element[1].text in set("^¯~˙¨→―ˇ"):
        element.set("accent", "true")
    elif element.tag in _ROWS:
        _group_brackets(element)
        _space_row(element)


def _adjust_symbol(symbol: Element, text: str) -> None:
    symbol.text = text
    if text in ("∼", "∣"):
        symbol.tag = "mo"
        symbol.attrib = {"lspace": "0.28em", "rspace": "0.28em"} | symbol.attrib
    elif text in _UPRIGHT:
        symbol.attrib.setdefault("mathvariant", "normal")
    elif symbol.tag == "mo" and (text in _ORDINARY or _is_name(symbol)):
        symbol.attrib.update(lspace="0", rspace="0")
    if "minsize" in symbol.attrib:
        symbol.attrib.update(stretchy="true", symmetric="true")
    elif symbol.tag == "mo" and text in _OPENING | _CLOSING | _BARS:
        symbol.attrib.setdefault("stretchy", "false")


def _group_brackets(row: Element) -> None:
    """Make the brackets of a binomial or a matrix fit it, and not the tallest thing on the line."""
    for index in range(len(row) - 3, -1, -1):
        group = row[index : index + 3]
        if len(group) < 3 or group[0].text not in _OPENING | _BARS or group[2].text not in _CLOSING | _BARS:
            continue
        if group[1].tag == "mtable" or group[1].get("linethickness") == "0":
            for bracket in (group[0], group[2]):
                bracket.attrib = {"stretchy": "true", "lspace": "0", "rspace": "0"}
            bracketed = Element("mrow")
            bracketed.extend(group)
            row[index : index + 3] = [bracketed]


def _space_row(row: Element) -> None:
    """Space as TeX does: `2 ln x` has thin spaces, and the minus of `= −b` is a sign."""
    spaced: list[Element] = []
    for item in row:
        if spaced:
            before, after = _base(spaced[-1]), _base(item)
            if (_is_name(before) and _starts_operand(after)) or (_is_name(after) and _ends_operand(before)):
                spaced.append(Element("mspace", width="0.17em"))
            elif item.text in ("−", "+", "±") and before.tag == "mo" and not _ends_operand(before):
                item.set("form", "prefix")
        spaced.append(item)
    row[:] = spaced


def _base(element: Element) -> Element:
    return element[0] if element.tag in _SCRIPTED and len(element) else element


def _is_name(element: Element) -> bool:
    text = element.text or ""
    return element.tag in ("mi", "mo") and len(text) > 1 and text.isalpha()


def _starts_operand(element: Element) -> bool:
    while element.tag == "mrow" and len(element):
        element = element[0]
    return element.tag not in ("mo", "mspace") or _is_name(element)


def _ends_operand(element: Element) -> bool:
    return element.tag not in ("mo", "mspace") or element.text in _CLOSING or element.text in set("|!′∞")
