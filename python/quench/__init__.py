"""Minimise discrete energies on NumPy arrays.

    model = quench.Model(text)                  # or quench.load("segment.mrf")
    result = model.solve({"cost": cost, "lambda": 2}, time=1.0)
    result.energy, result.status, result["x"]

This package is a thin client. The program `quench`, which comes with it, does the work in one child process.
"""

import importlib
from typing import Any

from . import _frontend
from ._distribution import Distribution, load_distribution
from ._errors import Error
from ._fit import Fit, FitErrors, load_fit
from ._magic import load_ipython_extension
from ._model import Model, load
from ._result import Result, Solution, load_result, replay
from ._sweep import Run, Runs, SweepError, sweep

__all__ = [
    "Distribution",
    "Error",
    "Fit",
    "FitErrors",
    "Model",
    "Result",
    "Run",
    "Runs",
    "Solution",
    "SweepError",
    "load",
    "load_distribution",
    "load_fit",
    "load_ipython_extension",
    "load_result",
    "replay",
    "sweep",
]

# Tracebacks and pickles then use the public names.
for _public in (Distribution, Error, Fit, FitErrors, Model, Result, Run, Runs, Solution, SweepError):
    _public.__module__ = __name__

if _frontend.shell() is not None:
    load_ipython_extension(_frontend.shell())


def __getattr__(name: str) -> Any:
    """Put off what is slow to import, or may be missing."""
    if name == "dimod":
        return importlib.import_module(".dimod", __name__)
    if name == "__version__":
        return str(importlib.import_module("importlib.metadata").version("quench-mrf"))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
