"""S_n is the sum of n standard normal draws, and Z_n = |S_n|/√n. A run crosses c at the first look with Z_n ≥ c."""

from functools import cache, lru_cache

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import optimize, special

PROPAGATED = 512  # looks; later ones follow from the asymptotic series
DEGREE = 7  # of that series

_quadrature = cache(special.roots_sh_legendre)


def running_significance(x: np.ndarray) -> np.ndarray:
    return np.abs(np.cumsum(x)) / np.sqrt(np.arange(1, len(x) + 1))


def first_crossing(z: np.ndarray, threshold: float, every: int) -> int | None:
    return next((n for n in range(every, len(z) + 1, every) if z[n - 1] >= threshold), None)


def look_correlation(m: int, n: int) -> float:
    """Between S_m/√m and S_n/√n, for m ≤ n."""
    return float(np.sqrt(m / n))


def log_survival(c: float, looks: int) -> np.ndarray:
    """ln P(no crossing so far) after each look, from the density of |S_n| among the runs that have not crossed.

    What leaves at each look is added up from Gaussian tails. One minus what stays would lose a small probability.
    """
    sums, shares = np.zeros(1), np.ones(1)
    steps = np.empty(looks)
    for n in range(1, looks + 1):
        edge = c * np.sqrt(n)
        leaving = shares @ (special.ndtr(sums - edge) + special.ndtr(-sums - edge))
        steps[n - 1] = np.log1p(-leaving)
        # Two nodes to a step's standard deviation resolve it to rounding error.
        nodes, weights = _quadrature(16 * int(edge / 8 + 2))
        after = edge * nodes
        density = _bell(after[:, None] - sums) @ shares
        near_zero = sums < 10  # only these can change sign in one step
        density += _bell(after[:, None] + sums[near_zero]) @ shares[near_zero]
        sums, shares = after, weights * density / (weights @ density)
    return np.cumsum(steps)


def _bell(step: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(step**2 / 2, 200))  # an exponential that underflows is slow


def survival_exponent(c: float) -> float:
    """The θ with which the chance of no crossing falls as n^(−θ): the first zero of ₁F₁(−θ; ½; c²/2).

    A walk with no pull towards zero has θ = π²/(8c²), which lies between the first zero and the second.
    """
    top = np.pi**2 / (8 * c**2)
    return float(optimize.brentq(lambda theta: special.hyp1f1(-theta, 0.5, c**2 / 2), 0, top, xtol=1e-300))


@lru_cache(maxsize=64)
def _asymptote(c: float) -> tuple[float, Chebyshev]:
    """θ, and ln P(no crossing in n looks) + θ ln n as a polynomial in 1/√n."""
    theta, n = survival_exponent(c), np.arange(1, PROPAGATED + 1)
    rest, late = log_survival(c, PROPAGATED) + theta * np.log(n), n >= PROPAGATED / 8
    return theta, Chebyshev.fit(n[late] ** -0.5, rest[late], DEGREE)


def crossing_probability(c: float, looks: float) -> float:
    """The probability that Z_n ≥ c at one or more of `looks` equally spaced looks."""
    if looks < 1:
        return 0.0
    if c <= 0:
        return 1.0
    if looks <= PROPAGATED:
        return float(-np.expm1(log_survival(c, int(looks))[-1]))
    theta, rest = _asymptote(c)
    return float(-np.expm1(rest(looks**-0.5) - theta * np.log(float(looks))))


def pocock_threshold(alpha: float, looks: int) -> float:
    """It lies between the threshold for one look and Bonferroni's for them all."""
    low, high = -special.ndtri([alpha / 2, alpha / (2 * looks)])
    return float(optimize.brentq(lambda c: crossing_probability(c, looks) - alpha, 0.99 * low, 1.01 * high))
