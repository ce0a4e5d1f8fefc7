"""What this notebook supplies: its problems, its spectra, and the bump hunt that runs on your functions."""

from .hunt import bump_hunt
from .problems import marginal_likelihood
from .pyramid_check import measure_run, pyramid
from .spectrum import BACKGROUND_SPECTRUM, SIGNAL_SPECTRUM, expected_counts

__all__ = [
    "BACKGROUND_SPECTRUM",
    "SIGNAL_SPECTRUM",
    "bump_hunt",
    "expected_counts",
    "marginal_likelihood",
    "measure_run",
    "pyramid",
]
