"""The `grader` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from grader.cli import authors, marking
from grader.errors import Problem


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See: {self.prog} --help\n")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = Parser(prog="grader", description="Teach, write and grade a course of Jupyter notebooks.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    marking.add_commands(commands)
    authors.add_commands(commands)
    args = parser.parse_args(arguments)
    # jsonschema, which nbformat uses, spends most of a second building this optional parser of web addresses.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    try:
        args.run(args)
    except Problem as problem:
        print(f"grader: {problem}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"grader: {error.filename or 'cannot go on'}: {error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("grader: interrupted. Run the same command again to finish.", file=sys.stderr)
        return 130
    return 0
