"""Problems whose evidence is known, to try a sampler on. Each log-likelihood takes a point of the unit cube."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

LogLikelihood = Callable[[Any], Any]

EVENTS, BACKGROUND, CUTOFF = 8, 2.0, 30.0
SHELLS_LOG_Z = -1.75  # Feroz, Hobson and Bridges (2009)
SHELLS_REACH, SHELLS_CENTRE, SHELLS_RADIUS, SHELLS_WIDTH = 6.0, 3.5, 2.0, 0.1


def of_points(formula: Callable[..., float]) -> LogLikelihood:
    """From a function of coordinates, one of a point, or of several points in rows."""

    def log_likelihood(point: Any) -> Any:
        point = np.asarray(point)
        if point.ndim == 1:
            return formula(*point.tolist())
        if point.ndim == 2:
            return np.array([formula(*row) for row in point.tolist()])
        raise ValueError("log_likelihood takes a point, which is an array of n_dim numbers")

    return log_likelihood


def likelihood(s: Any, n: int = EVENTS, b: float = BACKGROUND) -> Any:
    return np.exp(special.xlogy(n, s + b) - (s + b) - special.gammaln(n + 1))


def marginal_likelihood(n: int, b: float, s_max: float) -> float:
    """The counting experiment's m1, by quadrature."""
    s = np.linspace(0, min(s_max, 2 * n + 60), 20001)
    return float(np.trapezoid(likelihood(s, n, b), s) / s_max)


@of_points
def counting(u: float) -> float:
    mean = CUTOFF * u + BACKGROUND
    return EVENTS * math.log(mean) - mean - math.lgamma(EVENTS + 1) if 0 <= u <= 1 else -math.inf


@of_points
def two_shells(u: float, v: float) -> float:
    x, y = SHELLS_REACH * (2 * u - 1), SHELLS_REACH * (2 * v - 1)
    # The shells are 30 widths apart, so the further one adds nothing.
    off = (math.hypot(abs(x) - SHELLS_CENTRE, y) - SHELLS_RADIUS) / SHELLS_WIDTH
    return -off * off / 2 - math.log(SHELLS_WIDTH * math.sqrt(2 * math.pi))
