"""For the author of an exercise: what questions.py is written with, and the keys, build and hand-out made from it."""

from grader.authoring.domains import apparatus, choice, drawn, given, integers, log_uniform, uniform
from grader.authoring.questions import Between, Edge, Expression, Function, Mistake, Simulator, Statistic, Written
from grader.compare.key import Prediction
from grader.compare.side_files import load

__all__ = [
    "Between",
    "Edge",
    "Expression",
    "Function",
    "Mistake",
    "Prediction",
    "Simulator",
    "Statistic",
    "Written",
    "apparatus",
    "choice",
    "drawn",
    "given",
    "integers",
    "load",
    "log_uniform",
    "uniform",
]
