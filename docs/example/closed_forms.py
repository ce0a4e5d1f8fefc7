"""The mathematics, as plain functions. Students never get this file."""

from math import hypot, pi, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy import stats

Array = NDArray[np.float64]


def gravity(L: float, T: float) -> float:
    return 4 * pi**2 * L / T**2


def sigma_g(L: float, T: float, sigma_L: float, sigma_T: float) -> float:
    return gravity(L, T) * hypot(sigma_L / L, 2 * sigma_T / T)


def propagate(gradient: Array, covariance: Array) -> float:
    return sqrt(gradient @ covariance @ gradient)


def fraction_above(L: float, T: float, sigma_T: float, limit: float, runs: int, rng: np.random.Generator) -> float:
    periods = rng.normal(T, sigma_T, runs)
    return float(np.mean(4 * pi**2 * L / periods**2 > limit))


def chance_above(L: float, T: float, sigma_T: float, limit: float) -> float:
    """Return the exact chance that g exceeds the limit, which is that of a short enough period."""
    longest = 2 * pi * sqrt(L / limit)
    period = stats.norm(T, sigma_T)
    return float(period.cdf(longest) - period.cdf(-longest))
