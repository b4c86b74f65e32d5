"""Shows cards and progress, in a notebook or on a terminal."""

from __future__ import annotations

import importlib
import shutil
import sys
import threading
from typing import Any

# One thing in several forms, by MIME type.
Card = dict[str, str]


def shell() -> Any:
    """Return IPython's shell, if this is one."""
    get_ipython = getattr(sys.modules.get("IPython"), "get_ipython", None)
    return get_ipython() if get_ipython else None


def show(card: Card, **options: Any) -> Any:
    """Add a card to the outputs of IPython's cell."""
    return importlib.import_module("IPython.display").display(card, raw=True, **options)


class Line:
    """Progress as a line on standard error, which each report overwrites."""

    form = "line"

    def __init__(self) -> None:
        self._width = 0

    def update(self, card: Card) -> None:
        """Replace the report."""
        line = card["text/plain"].partition("\n")[0][: shutil.get_terminal_size().columns - 1]
        self._width = max(self._width, len(line))
        print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)

    def erase(self) -> None:
        """Remove the report, if there is one."""
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
        self._width = 0


class LiveCard:
    """Progress as an output of a notebook's cell, with the best labeling so far."""

    form = "card"

    def __init__(self) -> None:
        self._output: Any = None

    def update(self, card: Card) -> None:
        """Replace the report."""
        if self._output is None:
            self._output = show(card, display_id=True)
        else:
            self._output.update(card, raw=True)

    def erase(self) -> None:
        """Empty the report, if there is one. Jupyter cannot delete one output among others."""
        if self._output is not None:
            self._output.update({"text/plain": "", "text/html": ""}, raw=True)
        self._output = None


Progress = Line | LiveCard


def progress(wanted: bool | None) -> Progress | None:
    """Return where progress goes. Unless told, only the main thread shows it, and only to a person."""
    if wanted is None and threading.current_thread() is not threading.main_thread():
        return None
    if wanted is not None and not wanted:
        return None
    if hasattr(shell(), "kernel"):
        return LiveCard()
    if wanted or (hasattr(sys.stderr, "isatty") and sys.stderr.isatty()):
        return Line()
    return None
