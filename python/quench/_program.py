"""Finds the program that the wheel installed."""

import csv
import os
from pathlib import Path

from ._errors import Error

NAME = "quench.exe" if os.name == "nt" else "quench"


def program() -> str:
    """Return the path of the program. One on the PATH will not do, since it may be of another release."""
    chosen = os.environ.get("QUENCH_PROGRAM")
    if chosen:
        return chosen
    site = Path(__file__).absolute().parent.parent
    candidates = [site / "bin" / NAME]  # pip install --target puts it there, and records another place
    for record in site.glob("quench_mrf-*.dist-info/RECORD"):
        with record.open(encoding="utf-8", newline="") as rows:
            candidates += [site / row[0] for row in csv.reader(rows) if row and Path(row[0]).name == NAME]
    for candidate in candidates:
        if candidate.is_file():
            return str(candidate.resolve())
    raise Error(f"the program {NAME} was not installed with {site / 'quench'}: install the wheel, or set QUENCH_PROGRAM")
