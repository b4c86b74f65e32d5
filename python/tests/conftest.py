"""What the tests share. `.ci/python.sh` runs them on an installed wheel."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from textwrap import dedent

import pytest

import quench

POTTS = """model potts {
    param cost[H, W, K]
    param lambda = 1
    var x[H, W] in K
    unary data for p in x: cost[p, x[p]]
    pairwise smooth for p, q in grid4(x): lambda * (x[p] != x[q])
    report zeros = count(x == 0)
}"""

# No solver proves this one's optimum, so a solve uses all of its time.
GLASS = """model glass {
    var s[60, 60] in {-1, 1}
    pairwise for i, j in s: sin(i * i + 7 * j * j * j) * s[i, j] * s[(i + 1) % 60, (j * 7 + i) % 60]
    pairwise for p, q in grid8(s): sin(31 * p[0] * q[1] + p[1] * p[1]) * s[p] * s[q]
}"""


@pytest.fixture
def potts() -> quench.Model:
    return quench.Model(POTTS)


@pytest.fixture
def glass() -> quench.Model:
    return quench.Model(GLASS)


@pytest.fixture(scope="session")
def checkout() -> Path:
    return Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    for name in ("JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def script() -> Callable[[str], subprocess.Popen[str]]:
    """Start a program that has both models, in a process group of its own, as a shell would."""

    def start(code: str) -> subprocess.Popen[str]:
        # A test runner in the background ignores SIGINT, and its children would inherit that.
        preamble = (
            "import os, signal, sys, numpy as np, quench\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            f"potts, glass = quench.Model({POTTS!r}), quench.Model({GLASS!r})\n"
        )
        command = [sys.executable, "-u", "-W", "error::ResourceWarning", "-c", preamble + dedent(code)]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, start_new_session=True)

    return start
