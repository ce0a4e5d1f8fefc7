"""Decay times of density exp(-t/tau)/tau, of which n_decays add up to total_time. Intervals are equal-tailed.

All turns on x = total_time/tau. Over repeated experiments it is Gamma(n_decays); in the posterior from the prior
1/tau**p it is Gamma(n_decays + p - 1).
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special

NODES, WEIGHTS = special.roots_sh_legendre(12)


def _gamma_quantile(shape: float, tail: float, upper: bool = False) -> float:
    """The point with probability `tail` below it, or above it: 1 - tail would lose a small tail's digits."""
    if shape < 1e5:
        return float((special.gammainccinv if upper else special.gammaincinv)(shape, tail))
    # SciPy cuts its series short in the far lower tail of so large a shape. This is Cornish and Fisher's.
    z, root = special.ndtri(tail) * (-1 if upper else 1), np.sqrt(shape)
    skew = (z**2 - 1) / 3 + (z**3 - 7 * z) / (36 * root) - (3 * z**4 + 7 * z**2 - 16) / (810 * shape)
    return float(shape + z * root + skew)


def gamma_interval(shape: float, level: float) -> tuple[float, float]:
    return _gamma_quantile(shape, (1 - level) / 2), _gamma_quantile(shape, (1 - level) / 2, upper=True)


def _log_density_of_log(x: float, shape: float) -> float:
    """ln of x**shape exp(-x) / Gamma(shape), the density of ln x."""
    if shape < 1000 or x < shape / 2:
        return float(special.xlogy(shape, x) - x - special.gammaln(shape))
    # Stirling's series, in which the three large terms have cancelled on paper.
    excess = (x - shape) / shape
    return float(shape * (np.log1p(excess) - excess) + np.log(shape / (2 * np.pi)) / 2 - 1 / (12 * shape))


def _central_integral(integrand: Callable[[float], float], level: float) -> float:
    """Over the posterior probabilities that a narrow interval spans, where a difference of its ends cancels."""
    return float(level * WEIGHTS @ [integrand(0.5 + level * (node - 0.5)) for node in NODES])


def jeffreys_prior(tau: float) -> float:
    return 1 / tau


def lifetime_posterior(tau: float, n_decays: int, total_time: float) -> float:
    if tau <= 0:
        return 0.0
    return float(np.exp(_log_density_of_log(total_time / tau, n_decays) - np.log(tau)))


def jeffreys_posterior(tau: float, t: float) -> float:
    return lifetime_posterior(tau, 1, t)


def lifetime_interval(n_decays: int, total_time: float, level: float) -> tuple[float, float]:
    low, high = gamma_interval(n_decays, level)
    return total_time / high, total_time / low if low else np.inf


def jeffreys_interval(t: float, level: float) -> tuple[float, float]:
    return lifetime_interval(1, t, level)


def rule_coverage(a: float, b: float) -> float:
    """Of the interval (a t, b t), whatever the lifetime."""
    return float(np.exp(-1 / b) - np.exp(-1 / a))


def flat_prior_integral(n_decays: int, total_time: float) -> float:
    if n_decays <= 1:
        return np.inf
    return float(np.exp(special.gammaln(n_decays - 1) - (n_decays - 1) * np.log(total_time)))


def flat_prior_coverage(n_decays: int, level: float) -> float:
    """For n_decays >= 2: the probability that Gamma(n_decays) gives to the central interval of Gamma(n_decays - 1)."""
    shape = n_decays - 1
    if level < 0.1:
        return _central_integral(lambda q: _gamma_quantile(shape, q) / shape, level)
    # By parts, the two distribution functions differ by x**shape exp(-x) / shape!.
    low, high = (np.exp(_log_density_of_log(x, shape)) / shape for x in gamma_interval(shape, level))
    return float(level + low - high)


def _scaled_exp1(log_x: float) -> float:
    """exp(x) E1(x), from ln x. It stays in range where x or E1(x) would underflow."""
    if log_x < -40:
        return float(-np.euler_gamma - log_x)
    x = np.exp(log_x)
    if x < 500:
        return float(np.exp(x) * special.exp1(x))
    return float(np.polyval([-5040, 720, -120, 24, -6, 2, -1, 1], 1 / x) / x)


def _log_probability_below(log_x: float, ratio: float) -> float:
    """ln of E1(x)/E1(ratio x): the posterior probability below the true lifetime, after a decay at x lifetimes."""
    log_ratio = np.log(ratio)
    if ratio > 0.5:
        # The two logarithms nearly cancel, so integrate their derivative from one to the other.
        return float(log_ratio * WEIGHTS @ [1 / _scaled_exp1(log_x + node * log_ratio) for node in NODES])
    return float(np.log(_scaled_exp1(log_x) / _scaled_exp1(log_x + log_ratio)) - (1 - ratio) * np.exp(log_x))


def _log_time_at(log_probability: float, ratio: float) -> float:
    """The ln x at which that probability has a given value, within the range where exp(-x) and x are not 0."""

    def gap(log_x: float) -> float:
        return _log_probability_below(log_x, ratio) - log_probability

    first, last = -800.0, 7.0
    if gap(first) <= 0:
        return first
    return last if gap(last) >= 0 else float(optimize.brentq(gap, first, last, xtol=1e-15, rtol=1e-15))


def truncated_flat_coverage(ratio: float, level: float) -> float:
    """For one decay and a prior that is flat up to tau_max, where ratio = tau/tau_max.

    The posterior probability below the true lifetime falls steadily with the decay time, so the interval covers
    between the two times at which that probability is (1 ± level)/2.
    """
    if ratio >= 1:
        return 0.0

    def density(probability: float) -> float:
        log_x = _log_time_at(np.log(probability), ratio)
        slope = probability * (1 / _scaled_exp1(log_x) - 1 / _scaled_exp1(log_x + np.log(ratio)))
        height = np.exp(log_x - np.exp(log_x))
        return float(height / slope) if height else 0.0

    if level < 1e-3:
        return _central_integral(density, level)
    tail = (1 - level) / 2
    early, late = (np.exp(_log_time_at(target, ratio)) for target in (np.log1p(-tail), np.log(tail)))
    return float(np.exp(-early) * -np.expm1(early - late))
