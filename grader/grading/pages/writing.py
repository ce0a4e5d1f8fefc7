"""Filling a template, and putting the page in place whole or not at all."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.files import write_file
from grader.grading.pages.outcomes import outcome, verdict_word
from grader.grading.pages.prose import words


def write_page(template: str, path: Path, **values: object) -> None:
    page = _environment().get_template(template).render(values)
    write_file(path, page.encode(errors="replace"), durable=False)


def _points(value: float | None) -> str:
    return "–" if value is None else f"{round(value, 2):g}"


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        points=_points,
        counted=_counted,
        percent="{:.0%}".format,
        words=words,
        outcome=outcome,
        verdict_word=verdict_word,
    )
    return environment
