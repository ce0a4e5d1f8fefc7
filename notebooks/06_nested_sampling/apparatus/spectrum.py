"""The mass spectrum: a falling background in 30 bins, and perhaps a peak."""

from typing import Any

import numpy as np
from scipy import special

EDGES = np.linspace(100, 160, 31)  # GeV
SIGNAL_EVENTS, RESOLUTION = 50.0, 2.0
TOTAL, SLOPE = (1000.0, 50.0), (0.03, 0.003)  # mean and standard deviation
MU, MASS = (0.0, 3.0), (110.0, 150.0)
FIXED_MASS = 125.0

# fmt: off
SIGNAL_SPECTRUM = np.array([70, 61, 70, 59, 61, 48, 44, 37, 37, 46, 42, 48, 56, 46, 32,
                            31, 28, 31, 24, 25, 16, 15, 24, 15, 18, 20, 11, 9, 18, 13])
BACKGROUND_SPECTRUM = np.array([70, 61, 70, 59, 61, 48, 44, 37, 37, 46, 39, 36, 36, 31, 32,
                                30, 33, 25, 18, 25, 16, 15, 24, 15, 18, 20, 11, 9, 18, 13])
# fmt: on


def expected_counts(total: Any, slope: Any, mu: Any, mass: Any) -> np.ndarray:
    """The mean count in each of the 30 bins, background and signal together."""
    falling = np.exp(-slope * (EDGES - EDGES[0]))
    below = total * (1 - falling) / (1 - falling[..., -1:])
    below = below + SIGNAL_EVENTS * mu * special.ndtr((EDGES - mass) / RESOLUTION)
    return below[..., 1:] - below[..., :-1]
