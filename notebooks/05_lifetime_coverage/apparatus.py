"""The interval rules that the check hands to `simulated_coverage`. Each takes one decay time or an array of them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

Rule = Callable[[ArrayLike], tuple[np.ndarray, np.ndarray]]


def multiples(a: float, b: float) -> Rule:
    """From a t to b t."""
    return lambda t: (np.multiply(a, t), np.multiply(b, t))


def error_bar(below: float, above: float) -> Rule:
    """From t - below to t + above, in seconds."""
    return lambda t: (np.subtract(t, below), np.add(t, above))
