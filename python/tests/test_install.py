import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import quench


def test_the_wheel_registers_its_own_program_as_the_kernel() -> None:
    assert subprocess.check_output(["quench", "version"], text=True).startswith(f"quench {quench.__version__}")
    subprocess.run(["quench", "install"], check=True)
    kernel = json.loads(Path(os.environ["JUPYTER_DATA_DIR"], "kernels/quench/kernel.json").read_text())
    assert Path(kernel["argv"][0]).samefile(Path(sys.prefix, "bin/quench"))


def test_installing_from_a_git_url(checkout: Path) -> None:
    if not (checkout / ".git").exists():
        pytest.skip("this is not a git checkout")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-cache-dir"]
    subprocess.run([*pip, "--target", "site", f"git+{checkout.as_uri()}"], check=True)
    code = "import quench; print(quench.Model('model m { var x in 3..5  unary: x }').solve(), quench._program.program())"
    printed = subprocess.check_output([sys.executable, "-c", code], env={"PYTHONPATH": "site"}, text=True)
    assert printed == f"energy 3 (optimal) {Path('site/bin/quench').resolve()}\n"
    assert list(Path("site").glob("*.dist-info/licenses/github.com/traefik/yaegi/LICENSE"))


def test_the_manual_runs(checkout: Path) -> None:
    blocks = re.findall(r"```python\n(.*?)```", (checkout / "docs/python.md").read_text(), re.DOTALL)
    assert blocks
    names: dict[str, object] = {}
    for block in blocks:
        exec(block, names)
