import os
import signal
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

import quench

COSTS = np.random.default_rng(0).normal(size=(2, 12, 12, 2))


def test_a_sweep_agrees_with_solves_and_resumes(potts: quench.Model) -> None:
    def run() -> quench.Runs:
        instances, vary = ({"cost": cost} for cost in COSTS), {"lambda": np.array([0.2, 1])}
        return quench.sweep(
            potts, instances=instances, vary=vary, solvers="maxflow", seeds=2, labels=True, journal="j.jsonl"
        )

    runs = run()
    assert [(r.instance, r.params["lambda"], r.seed) for r in runs] == [
        (i, weight, seed) for i in (0, 1) for weight in (0.2, 1) for seed in (0, 1)
    ]
    for r in runs:
        alone = potts.solve({"cost": COSTS[r.instance], **r.params})
        assert (r.file, r.energy, r["x"].tolist()) == ("potts", alone.energy, alone["x"].tolist())
    assert (runs.total, runs.reused, run().reused) == (8, 0, 8)
    runs.save("summary.csv")
    runs.save_plots(anytime="anytime.svg")
    assert Path("summary.csv").read_text() == runs.table("csv")
    assert "<svg" in Path("anytime.svg").read_text()


def test_the_rows_of_the_summary(potts: quench.Model) -> None:
    instances = [{"cost": COSTS[0]}, {"cost": COSTS[0, :5]}]
    runs = quench.sweep(potts, instances=instances, vary={"lambda": [1, 2]}, by="H", average="lambda")
    header, *rows = runs.table("csv").splitlines()
    assert ("H" in header.split(","), "lambda" in header, len(rows)) == (True, False, 2)


def test_failures_keep_the_other_runs(potts: quench.Model) -> None:
    with pytest.raises(quench.SweepError, match="1 of 2 runs failed") as caught:
        quench.sweep([potts], {"cost": COSTS[0]}, vary={"lambda": [1, -1]}, solvers=["maxflow"])
    (finished,) = caught.value.runs
    assert (finished.status, list(finished), caught.value.runs.failed) == ("optimal", [], 1)
    with pytest.raises(quench.Error, match="lambda needs a list"):
        quench.sweep(potts, vary={"lambda": 1})


def test_ctrl_c_keeps_the_finished_runs(script: Callable[[str], subprocess.Popen[str]]) -> None:
    with script("""
        runs = quench.sweep(glass, solvers=["icm", "anneal(time = 60s)"], threads=1, progress=True)
        print([r.solver for r in runs], runs.total)
    """) as program:
        seen = ""
        while "1 of 2 runs" not in seen and program.poll() is None:
            seen += program.stderr.read(1)
        os.killpg(program.pid, signal.SIGINT)
        assert program.communicate(timeout=60)[0] == "['icm'] 2\n"
