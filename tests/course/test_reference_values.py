"""values.json holds each quantity worked out from its definition in 60-digit arithmetic."""

import json
from math import inf
from pathlib import Path

import pytest

from checkout import NAMES, side_file

QUANTITIES = json.loads(Path(__file__).with_name("values.json").read_text())["quantities"]


def with_infinities(value):
    return [with_infinities(item) for item in value] if isinstance(value, list) else inf if value is None else value


@pytest.mark.parametrize("name", QUANTITIES)
def test_closed_form_agrees_with_the_reference(name):
    modules = [side_file(exercise, "closed_forms") for exercise in NAMES]
    function = next(getattr(module, name) for module in modules if hasattr(module, name))
    absolute = 1e-5 if name == "crossing_probability" else 1e-8 if name.startswith("log_") else 0
    for case in QUANTITIES[name]["cases"]:
        value = function(**{argument: with_infinities(given) for argument, given in case["args"].items()})
        assert value == pytest.approx(with_infinities(case["value"]), rel=1e-8, abs=absolute), case["args"]
