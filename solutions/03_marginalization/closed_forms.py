"""N ~ Poisson(mu nu) and K ~ Poisson(tau nu), with Jeffreys' priors for nu and for mu given nu."""

import numpy as np
from scipy import special, stats


def nuisance_prior(nu: float, tau: float) -> float:
    return (tau / nu) ** 0.5


def nuisance_posterior(nu: float, k: int, tau: float) -> float:
    power, mean = k - 0.5, tau * nu
    if nu < 0:
        return 0.0
    if k < 1000 or mean < power / 2:
        return float(tau * np.exp(special.xlogy(power, mean) - mean - special.gammaln(power + 1)))
    # The three terms above are large and nearly cancel. With Stirling's series they cancel on paper.
    excess = (mean - power) / power
    return float(tau * np.exp(power * (np.log1p(excess) - excess) - 1 / (12 * power)) / np.sqrt(2 * np.pi * power))


def signal_prior(mu: float, nu: float) -> float:
    return (nu / mu) ** 0.5


def joint_posterior(mu: float, nu: float, n: int, k: int, tau: float) -> float:
    """Not normalised."""
    return float(mu ** (n - 0.5) * nu ** (n + k) * np.exp(-(mu + tau) * nu))


def marginal_shape(mu: float, n: int, k: int, tau: float) -> float:
    return mu ** (n - 0.5) / (mu + tau) ** (n + k + 1)


def marginal_posterior(mu: float, n: int, k: int, tau: float) -> float:
    """p = mu / (mu + tau) follows Beta(n + ½, k + ½). SciPy gets the smaller of p and 1 − p, whose digits are sound."""
    if mu <= 0:
        return np.inf if mu == 0 and n == 0 else 0.0
    p, q = mu / (mu + tau), tau / (mu + tau)
    density = stats.beta.pdf(p, n + 0.5, k + 0.5) if p <= q else stats.beta.pdf(q, k + 0.5, n + 0.5)
    return float(density * q / (mu + tau))


def reference_prior(mu: float, m: int, tau: float) -> float:
    return (m * tau / mu) ** 0.5 / (mu + tau)


def marginal_interval(n: int, k: int, tau: float, level: float) -> tuple[float, float]:
    """mu / tau is p / (1 − p) for p ~ Beta(n + ½, k + ½). Each of the two is found from its own tail."""
    tail, a, b = (1 - level) / 2, n + 0.5, k + 0.5
    return (
        float(tau * special.betaincinv(a, b, tail) / special.betainccinv(b, a, tail)),
        float(tau * special.betainccinv(a, b, tail) / special.betaincinv(b, a, tail)),
    )
