"""The one loader of an exercise's Python files, which gives each a name of its own."""

import hashlib
import importlib
import sys
from pathlib import Path
from types import ModuleType


def load(folder: Path, name: str) -> ModuleType:
    """Import `name`.py as part of a package made for its folder, so that `from . import closed_forms` works."""
    folder = folder.resolve()
    package = f"exercise_{folder.name.replace('.', '_')}_{hashlib.sha256(bytes(folder)).hexdigest()[:8]}"
    if package not in sys.modules:
        sys.modules[package] = ModuleType(package)
        sys.modules[package].__path__ = [str(folder)]
    return importlib.import_module(f"{package}.{name}")


def load_apparatus(folder: Path) -> ModuleType | None:
    """What an exercise's checks hand to an answer, or measure in its result. Most exercises need none."""
    return load(folder, "apparatus") if (folder / "apparatus.py").exists() else None
