"""The problem that a sampler's check sets, and what it measures in the result.

The likelihood's contours are shrunken copies of the cube, so the prior mass inside each is known exactly.
"""

from itertools import count
from typing import Any

import numpy as np

from .problems import LogLikelihood, of_points

MOST_CALLS = 400_000  # drawing from the whole prior takes about 5000
MOST_REPEATED = 0.25  # a random walk may now and then refuse every move

OUTSIDE = "the share of points outside the unit cube"
DISORDER = "the share of steps at which the likelihood fell"
OVERTAKEN = "the share of live points below the last dead one"
REPEATED = "the share of points that repeat another"
DEPTH = "the true ln X of the last dead point"
SMALL_STEPS = "the share of steps that shrank X by less than the median step does"
INNER = "the share of live points in the inner half of the last contour"
LEFT = "the share of dead points to the left of the peak"
LOG_Z = "ln Z"


def pyramid(apex: float, core: float) -> LogLikelihood:
    """A peak with every coordinate at `apex`, which has fallen by a factor e where it encloses the mass `core`."""
    calls = count()

    @of_points
    def log_likelihood(*point: float) -> float:
        if next(calls) > MOST_CALLS:
            raise RuntimeError(
                f"the likelihood was asked for {MOST_CALLS:,} points, far more than are needed. "
                "Is it the worst live point that sets the threshold, and is each try a new point?"
            )
        size = max((max(point) - apex) / (1 - apex), (apex - min(point)) / apex)
        return -((size ** len(point) / core) ** 2)

    return log_likelihood


def _points(result: Any, n_dim: int, n_live: int, n_steps: int) -> tuple[np.ndarray, np.ndarray]:
    wanted = (
        f"Return two arrays of points, `dead, live`, of shapes `({n_steps}, {n_dim})` and `({n_live}, {n_dim})`. "
        "The check works out their likelihoods and ln Z itself."
    )
    try:
        dead, live = (np.array(part, dtype=float) for part in result)
    except (TypeError, ValueError):
        raise ValueError(wanted) from None
    if (dead.shape, live.shape) != ((n_steps, n_dim), (n_live, n_dim)):
        raise ValueError(f"Those have shapes `{dead.shape}` and `{live.shape}`. {wanted}")
    return dead, live


def measure_run(result: Any, log_likelihood: dict[str, Any], n_dim: int, n_live: int, n_steps: int) -> dict[str, Any]:
    dead, live = _points(result, n_dim, n_live, n_steps)
    apex, core = log_likelihood["with"]["apex"], log_likelihood["with"]["core"]
    points = np.vstack([dead, live])
    masses = np.maximum((points - apex) / (1 - apex), (apex - points) / apex).max(axis=1) ** n_dim
    of_dead, of_live = masses[:n_steps], masses[n_steps:]
    ratios = of_dead / np.r_[1, of_dead[:-1]]

    # Z in horizontal layers, from the chance that a draw from the prior outlasts each point in turn.
    rivals = np.r_[np.full(n_steps, n_live), np.arange(n_live, 0, -1)]
    heights = np.sort(np.exp(-((masses / core) ** 2)))
    evidence = np.trapezoid(np.r_[1, np.cumprod(rivals / (rivals + 1))], np.r_[0, heights])
    measured = {
        OUTSIDE: np.mean(~((points >= 0) & (points <= 1)).all(axis=1)),
        DISORDER: np.mean(ratios > 1 + 1e-9),
        OVERTAKEN: np.mean(of_live > of_dead[-1] * (1 + 1e-9)),
        REPEATED: 1 - len(np.unique(points, axis=0)) / len(points),
        DEPTH: np.log(max(of_dead[-1], 1e-300)),
        SMALL_STEPS: np.mean(ratios**n_live > 0.5),
        INNER: np.mean(of_live < of_dead[-1] / 2),
        LEFT: np.mean(dead[:, 0] < apex),
        LOG_Z: np.log(max(evidence, 1e-300)),
    }
    # These describe a run's shrinkage. In a broken run they are noise, which would hide what broke it.
    if measured[DISORDER] or measured[REPEATED] > MOST_REPEATED:
        measured |= dict.fromkeys([DEPTH, SMALL_STEPS, INNER, LEFT, LOG_Z], 0.0)
    if measured[DISORDER]:
        measured[OVERTAKEN] = 0.0
    return measured
