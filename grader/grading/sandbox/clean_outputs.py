"""Making what a student wrote or printed safe to store. The formgrader shows it inside the instructor's own login."""

import re
from typing import Any

import nh3

Output = dict[str, Any]

PICTURES = ("image/png", "image/jpeg", "image/gif")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
# A link is left alone if it is plainly to a page, an attachment or a picture.
_OTHER_LINK = re.compile(
    r"\](?=\((?!https?://|attachment:|data:image/(png|jpeg|gif);|#|[\w./%-]*\))|:(?!\s*https?://))"
)


def printable(text: object) -> str:
    """Without the lone surrogates that JSON can carry and UTF-8 cannot."""
    return str(text).encode(errors="replace").decode()


def inert(markdown: str) -> str:
    """Markdown or LaTeX in which no tag is a tag. A space after < changes neither prose nor mathematics."""
    return _OTHER_LINK.sub("] ", re.sub(r"<(?=[A-Za-z/!?])", "< ", markdown)).replace(r"\href", r"\text")


def safe_data(bundle: Any) -> dict[str, str]:
    cleaners = {"text/plain": str, "text/html": nh3.clean, "text/latex": inert, "text/markdown": inert}
    items = bundle.items() if isinstance(bundle, dict) else ()
    texts = {mime: printable("".join(map(str, value)) if isinstance(value, list) else value) for mime, value in items}
    pictures = {mime: text for mime, text in texts.items() if mime in PICTURES and _BASE64.fullmatch(text)}
    return pictures | {mime: clean(texts[mime]) for mime, clean in cleaners.items() if mime in texts}  # type: ignore[operator]


def error_output(name: str, message: str, lines: list[str] | None = None) -> Output:
    traceback = [printable(line)[:600] for line in lines or [f"{name}: {message}"]]
    return {"output_type": "error", "ename": printable(name), "evalue": printable(message), "traceback": traceback}


def safe_outputs(outputs: Any, room: int) -> tuple[list[Output], bool]:
    """Valid nbformat outputs of at most `room` bytes, errors apart, and whether any were left out."""
    safe: list[Output] = []
    cut = False
    for given in outputs if isinstance(outputs, list) else ():
        match given:
            case {"output_type": "error", "ename": str(name), "evalue": str(message), "traceback": list(lines)}:
                if sum(output["output_type"] == "error" for output in safe) < 5:
                    safe.append(error_output(name[:80], message[:600], lines[:6]))
                continue
            case {"output_type": "stream", "name": "stdout" | "stderr" as name, "text": str(text)}:
                output: Output = {"output_type": "stream", "name": name, "text": printable(text)}
            case {"output_type": "display_data", "data": data}:
                output = {"output_type": "display_data", "data": safe_data(data), "metadata": {}}
            case {"output_type": "execute_result", "data": data}:
                data = {"text/plain": ""} | safe_data(data)
                output = {"output_type": "execute_result", "data": data, "metadata": {}, "execution_count": None}
            case _:
                continue
        size = len(str(output))
        # A short one always stays: in an nbgrader test cell it may be the score.
        if size <= room or (size < 300 and len(safe) < 3):
            safe.append(output)
            room -= size
        else:
            cut = True
    return safe, cut
