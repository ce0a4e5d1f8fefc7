"""K ~ Poisson(tau nu) and M = N + K. Product model: N ~ Poisson(mu nu). Sum model: N ~ Poisson(mu + nu).

A probability near 1 has lost the digits of its complement, so nothing here computes 1 − p from such a p.
"""

import numpy as np
from scipy import special, stats


def success_probability_product(mu: float, nu: float, tau: float) -> float:
    return mu / (mu + tau)


def success_probability_sum(mu: float, nu: float, tau: float) -> float:
    return (mu + nu) / (mu + nu + tau * nu)


def _split(n: int, m: int, mean_n: float, mean_k: float) -> float:
    """The probability that m events divide into n and m − n, between counts whose means are in this ratio."""
    rarer = n if mean_n <= mean_k else m - n
    return float(stats.binom.pmf(rarer, m, min(mean_n, mean_k) / (mean_n + mean_k)))


def conditional_pmf_product(n: int, m: int, mu: float, tau: float) -> float:
    return _split(n, m, mu, tau)


def conditional_pmf_sum(n: int, m: int, mu: float, nu: float, tau: float) -> float:
    return _split(n, m, mu + nu, tau * nu)


def conditional_p_value(n: int, k: int, tau: float) -> float:
    """P(N ≥ n | M = n + k) in the sum model at mu = 0. A binomial tail is an incomplete beta function."""
    if n == 0:
        return 1.0
    if tau >= 1:
        return float(special.betainc(n, k + 1, 1 / (1 + tau)))
    return float(special.betaincc(k + 1, n, tau / (1 + tau)))


def odds_quantile(a: float, b: float, tail: float) -> float:
    """The value below which p / (1 − p) falls with probability `tail`, for p ~ Beta(a, b)."""
    return float(special.betaincinv(a, b, tail) / special.betainccinv(b, a, tail))


def clopper_pearson_interval(n: int, k: int, tau: float, level: float) -> tuple[float, float]:
    """For mu in the product model. Exchanging the counts inverts mu / tau, and turns one end into the other."""
    tail = (1 - level) / 2
    low = tau * odds_quantile(n, k + 1, tail) if n else 0.0
    high = tau / odds_quantile(k, n + 1, tail) if k else np.inf
    return low, high
