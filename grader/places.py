"""Where the package is, and where it keeps the course."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
SHIPPED = "shipped"  # the folder of an installed package that holds the solutions; pyproject.toml fills it
