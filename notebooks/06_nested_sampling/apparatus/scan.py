"""A spectrum's Bayes factors by brute force, on a grid over all four parameters, for the figures."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from .spectrum import MASS, MU, SLOPE, TOTAL, expected_counts

MASSES = np.linspace(*MASS, 161)
_NODES, MU_PRIOR = special.roots_sh_legendre(24)
MUS = MU[1] * _NODES
PULLS = np.linspace(-4.2, 4.2, 13)  # of the total and the slope, in standard deviations of their priors


@dataclass(frozen=True)
class Scan:
    counts: np.ndarray
    background: np.ndarray  # the posterior mean under H0
    factors: np.ndarray  # B10 for each mass and strength

    @property
    def local(self) -> np.ndarray:
        return self.factors @ MU_PRIOR

    def over(self, mass_prior: np.ndarray) -> float:
        """B10 for a prior on the grid of masses and strengths."""
        prior = np.outer(mass_prior, MU_PRIOR)
        return float(np.vdot(prior, self.factors) / prior.sum())


def flat_between(low: float, high: float) -> np.ndarray:
    """How much of each grid mass's cell lies in the range."""
    half = (MASSES[1] - MASSES[0]) / 2
    return np.clip(np.minimum(MASSES + half, high) - np.maximum(MASSES - half, low), 0, None)


def scan(counts: np.ndarray) -> Scan:
    first, second = (pulls.reshape(-1, 1) for pulls in np.meshgrid(PULLS, PULLS))
    backgrounds = expected_counts(TOTAL[0] + TOTAL[1] * first, SLOPE[0] + SLOPE[1] * second, 0, 0)
    weights = special.softmax(-special.kl_div(counts, backgrounds).sum(axis=1) - (first**2 + second**2).ravel() / 2)
    factors = []
    for mass in MASSES:
        peak = expected_counts(0, SLOPE[0], 1, mass)
        near = peak > 1e-3
        signals = np.outer(MUS, peak[near])
        gains = np.log(1 + signals[:, None] / backgrounds[:, near]) @ counts[near].astype(float)
        factors.append(np.exp(gains - signals.sum(axis=1, keepdims=True)) @ weights)
    return Scan(counts, weights @ backgrounds, np.array(factors))
