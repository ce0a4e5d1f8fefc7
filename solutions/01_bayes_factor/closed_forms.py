"""A count n ~ Poisson(s + b), with b known. H0: s = 0. H1: s is uniform on (0, s_max]."""

import numpy as np
from scipy import optimize, special, stats

NODES, WEIGHTS = special.roots_sh_legendre(64)


def _peak_and_width(n: int, b: float, s_max: float) -> tuple[float, float]:
    """Where the likelihood is largest inside the prior, and its integral over s divided by that largest value.

    The integral is a difference of incomplete gamma functions, which cancels when s_max is small or b far above n,
    and underflows when n is far above b + s_max. Relative to its peak the integrand does neither. Its logarithm
    is concave, so the slope and the curvature at the peak each bound the distance within which it falls by e⁻⁵⁰.
    """
    peak = min(max(n - b, 0.0), s_max)
    mean = max(peak + b, np.finfo(float).tiny)
    slope = abs(n / mean - 1)
    by_slope = 50 / slope if slope else np.inf
    below = min(peak, by_slope, 10 * mean / np.sqrt(max(n, 1)))
    above = min(s_max - peak, by_slope, 100 + 10 * np.sqrt(n))
    width = 0.0
    for reach in (-below, above):
        step = reach * NODES
        with np.errstate(over="ignore"):
            width += abs(reach) * WEIGHTS @ np.exp(special.xlog1py(n, step / mean) - step)
    return peak, float(width)


def log_likelihood_ratio(s: float, n: int, b: float) -> float:
    return float(special.xlog1py(n, s / b if b else np.inf) - s)


def log_marginal_likelihood(n: int, b: float, s_max: float) -> float:
    peak, width = _peak_and_width(n, b, s_max)
    return float(stats.poisson.logpmf(n, peak + b) + np.log(width / s_max))


def marginal_likelihood(n: int, b: float, s_max: float) -> float:
    return float(np.exp(log_marginal_likelihood(n, b, s_max)))


def log_bayes_factor(n: int, b: float, s_max: float) -> float:
    peak, width = _peak_and_width(n, b, s_max)
    return log_likelihood_ratio(peak, n, b) + float(np.log(width / s_max))


def bayes_factor(n: int, b: float, s_max: float) -> float:
    return float(np.exp(log_bayes_factor(n, b, s_max)))


def signal_posterior(s: float, n: int, b: float, s_max: float | None) -> float:
    """An `s_max` of inf, or None, gives the limit of no cut-off."""
    s_max = np.inf if s_max is None else s_max
    if not 0 <= s <= s_max:
        return 0.0
    peak, width = _peak_and_width(n, b, s_max)
    log_ratio = n * np.log((s + b) / (peak + b)) if n else 0.0
    return float(np.exp(log_ratio - (s - peak) - np.log(width)))


def posterior_probability_signal(n: int, b: float, s_max: float, prior_signal: float) -> float:
    return float(special.expit(log_bayes_factor(n, b, s_max) + special.logit(prior_signal)))


def best_cutoff(n: int, b: float) -> float:
    """For n > b. An average stops rising where the quantity averaged falls to meet it."""
    return float(
        optimize.brentq(
            lambda s: log_likelihood_ratio(s, n, b) - log_bayes_factor(n, b, s), n - b, n - b + 100 + 10 * np.sqrt(n)
        )
    )
