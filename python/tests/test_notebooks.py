"""Real kernels: Python's with cards and %%quench, and quench's under papermill."""

import subprocess
import sys
from pathlib import Path
from typing import Any

import nbformat
from conftest import GLASS, POTTS
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell, new_notebook


def outputs(*cells: str) -> list[list[Any]]:
    notebook = new_notebook(cells=[new_code_cell(cell) for cell in cells])
    NotebookClient(notebook, kernel_name="python3", allow_errors=True, timeout=60).execute()
    return [cell.outputs for cell in notebook.cells]


def test_a_python_notebook() -> None:
    _, cell, result, model, used, wrong, unusable, long, interrupted, after = outputs(
        "import numpy as np, quench\ncost = np.random.default_rng(0).normal(size=(40, 40, 2))\nweight = 0.25\nx = print",
        f"%%quench\n{POTTS}\nsolve potts(lambda = 2 * weight) with maxflow as r",
        "r",
        "potts",
        "quench._child.current().kill()\nprint(potts.solve({'cost': cost, 'lambda': 0.5}, start=r).energy == r.energy)",
        "%%quench\nsolve potts(lambda = wieght) as r",
        "%%quench\nsolve potts(cost = x) as r",
        f"glass = quench.Model({GLASS!r})\n_ = glass.solve(None, 'anneal', time=1.2)",
        "import os, signal, threading\nthreading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "get_ipython().run_cell_magic('quench', '', 'solve glass with anneal(time = 50s) as best')",
        "print(r.status, best.stopped)",
    )
    assert "optimal" in cell[-1].data["text/html"]
    assert "data:image/png" in cell[-1].data["text/html"]
    assert result[0].data["text/html"] == cell[-1].data["text/html"]
    assert "smooth" in model[0].data["text/markdown"]
    assert used[0].text == "True\n"
    assert wrong[0].traceback[0].startswith("cell:2:22: ")
    assert "did you mean weight?" in wrong[0].evalue
    assert "param cost: it is a value of type builtin_function_or_method" in unusable[0].evalue
    assert [output.data["text/plain"] for output in long] == [""]  # the progress came, and went
    assert interrupted[-1].ename == "KeyboardInterrupt"
    assert after[0].text == "optimal interrupted\n"


def test_papermill_sets_parameters_of_their_own_types() -> None:
    subprocess.run(["quench", "install"], check=True)
    declared = 'weight := 0.5 // of the edges\nvar limit time.Duration = time.Second\ntitle, n := "http://a", 1'
    cells = [
        new_code_cell(declared, metadata={"tags": ["parameters"]}),
        new_code_cell('fmt.Printf("%T %v %v %s %v", weight, weight, limit, title, n)'),
    ]
    metadata = {"kernelspec": {"name": "quench", "display_name": "quench", "language": "go"}}
    nbformat.write(new_notebook(cells=cells, metadata=metadata), "in.ipynb")
    title = 'a "b"\n\\ é 😀'
    command = [sys.executable, "-m", "papermill", "in.ipynb", "out.ipynb", "-p", "weight", "2", "-p", "limit", "5s"]
    done = subprocess.run([*command, "-p", "title", title, "-y", "n: 3"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "unknown parameter" not in done.stderr
    assert nbformat.read(Path("out.ipynb"), 4).cells[-1].outputs[0].text == f"float64 2 5s {title} 3"
