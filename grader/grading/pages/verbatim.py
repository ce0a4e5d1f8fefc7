"""Text that is shown as it was typed or printed: code, streams and tracebacks."""

import html
import re
from functools import lru_cache

from markupsafe import Markup
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

MOST_LINES = 120
MOST_CHARACTERS = 20_000
LONGEST_HIGHLIGHTED = 8000
LONGEST_CODE = 200_000

_ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))?")
_LEXER = PythonLexer(ensurenl=False)
_CLASSES = [(Comment, "c"), (Keyword, "k"), (Operator.Word, "k"), (String, "s"), (Number, "n"), (Name.Function, "f")]


def without_colour(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text)


def verbatim(text: str) -> Markup:
    """Return text as a terminal would leave it, with the middle of a long one left out."""
    if len(text) > MOST_CHARACTERS:
        half = MOST_CHARACTERS // 2
        text = f"{text[:half]}\n[… left out …]\n{text[-half:]}"
    # A progress bar redraws its line after each carriage return.
    lines = [line.rstrip("\r").rpartition("\r")[2] for line in without_colour(text).strip("\n").split("\n")]
    if len(lines) > MOST_LINES:
        lines[MOST_LINES // 2 : -MOST_LINES // 2] = ["[… left out …]"]
    return Markup("<pre>{}</pre>").format("\n".join(lines))


def code(source: str) -> Markup:
    if len(source) <= LONGEST_HIGHLIGHTED:
        return _highlighted(source)
    return Markup("<pre>{}</pre>").format(source) if len(source) <= LONGEST_CODE else verbatim(source)


@lru_cache(maxsize=1024)
def _highlighted(source: str) -> Markup:
    pieces = []
    for token, text in _LEXER.get_tokens(source):
        name, escaped = _class_of(token), html.escape(text, quote=False)
        pieces.append(f'<span class="{name}">{escaped}</span>' if name else escaped)
    return Markup(f"<pre>{''.join(pieces)}</pre>")


@lru_cache
def _class_of(token: tuple[str, ...]) -> str:
    return next((name for family, name in _CLASSES if token in family), "")
