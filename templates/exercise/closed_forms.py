"""The mathematics, as plain functions. Students never get this file."""

from math import sqrt


def standard_error(sigma: float, n: int) -> float:
    return sigma / sqrt(n)
