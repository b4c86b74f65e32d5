"""Builds wheels that hold the package and the program. It needs Go, and nothing beyond Python's standard library.

pip calls it as a PEP 517 backend. `make wheel` runs it as a script, which builds for every system. It reads the variables of
scripts/dist.sh: TARGETS, DIST, VERSION and BUILD_FLAGS.
"""

from __future__ import annotations

import base64
import csv
import hashlib
import io
import os
import platform
import re
import shlex
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DISTRIBUTION = "quench_mrf"

# The program is static, so one wheel serves every Linux. Go 1.26 needs macOS 12.
PLATFORMS = {
    "linux/amd64": "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64",
    "linux/arm64": "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64",
    "darwin/amd64": "macosx_12_0_x86_64",
    "darwin/arm64": "macosx_12_0_arm64",
    "windows/amd64": "win_amd64",
    "windows/arm64": "win_arm64",
}

METADATA = """\
Metadata-Version: 2.1
Name: quench-mrf
Version: {version}
Summary: Minimise discrete energies (Markov random fields) on NumPy arrays
Project-URL: Source, https://github.com/quench-mrf/quench
License: MIT
Classifier: Topic :: Scientific/Engineering
Classifier: Typing :: Typed
Requires-Python: >=3.10
Requires-Dist: numpy>=1.22
Description-Content-Type: text/markdown

{readme}"""

# papermill has no entry point for translators, but loads those for engines when it is imported.
ENTRY_POINTS = "[papermill.engine]\nquench = quench._papermill:Engine\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """Build the wheel for the Python that is running, and return its name."""
    system = {"win32": "windows"}.get(sys.platform, sys.platform)
    machine = platform.machine().lower()
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)
    return write_wheel(f"{system}/{architecture}", Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Pack the files that git tracks, and return the archive's name."""
    stem = f"{DISTRIBUTION}-{version()}"
    tracked = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    description = metadata()
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for name in os.fsdecode(tracked).split("\0")[:-1]:
            archive.add(ROOT / name, f"{stem}/{name}")
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(description)
        archive.addfile(entry, io.BytesIO(description))
    return f"{stem}.tar.gz"


def version() -> str:
    """Return the release, which the Go source states."""
    source = (ROOT / "runtime/quench/quench.go").read_text(encoding="utf-8")
    release = os.environ.get("VERSION") or re.findall(r'^var release = "(.*)"$', source, re.MULTILINE)[0]
    if not re.fullmatch(r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[a-z0-9.]+)?", release):
        sys.exit(f"{release!r} is not a version that a wheel can have, such as 1.2.0 or 1.2.0rc1")
    return release


def metadata() -> bytes:
    """Return what describes the distribution."""
    return METADATA.format(version=version(), readme=(ROOT / "README.md").read_text(encoding="utf-8")).encode()


def go(*arguments: str, system: str = "", architecture: str = "") -> None:
    """Run the go command in the checkout."""
    if shutil.which("go") is None:
        sys.exit("Building quench from source needs Go on the PATH: see https://go.dev/dl/. A wheel needs none.")
    environment = {**os.environ, "CGO_ENABLED": "0", "GOOS": system, "GOARCH": architecture}
    if subprocess.run(["go", *arguments], cwd=ROOT, env=environment, check=False).returncode:
        sys.exit(f"go {arguments[0]} failed")


def files_under(folder: Path, pattern: str, place: str) -> dict[str, bytes]:
    """Return the contents of files, by their names in the wheel."""
    paths = sorted(path for path in folder.rglob(pattern) if path.is_file())
    return {f"{place}/{path.relative_to(folder).as_posix()}": path.read_bytes() for path in paths}


def write_wheel(target: str, folder: Path) -> str:
    """Build the wheel for a system such as linux/amd64, and return its name."""
    if target not in PLATFORMS:
        sys.exit(f"quench does not build for {target}, only for {', '.join(PLATFORMS)}")
    system, architecture = target.split("/")
    stem = f"{DISTRIBUTION}-{version()}"
    info, scripts = f"{stem}.dist-info", f"{stem}.data/scripts"
    files = files_under(ROOT / "python/quench", "*.py", "quench") | {"quench/py.typed": b""}
    with tempfile.TemporaryDirectory() as stage:
        flags = shlex.split(os.environ.get("BUILD_FLAGS", "-trimpath"))
        flags += ["-ldflags", f"-s -w -X github.com/quench-mrf/quench/runtime/quench.release={version()}"]
        go("build", *flags, "-o", f"{stage}/program/", "./cmd/quench", system=system, architecture=architecture)
        go("run", "./scripts/licences", target, f"{stage}/licences")
        # As a script, the program itself lands on the PATH, and starts with no Python before it.
        files |= files_under(Path(stage, "program"), "*", scripts)
        files |= files_under(Path(stage, "licences"), "*", f"{info}/licenses")
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in PLATFORMS[target].split("."))
    files[f"{info}/licenses/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: quench\nRoot-Is-Purelib: false\n{tags}".encode()
    files[f"{info}/entry_points.txt"] = ENTRY_POINTS.encode()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")

    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # with a fixed date, so that a build can be repeated
            entry.external_attr = (stat.S_IFREG | (0o755 if name.startswith(scripts) else 0o644)) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    name = f"{stem}-py3-none-{PLATFORMS[target]}.whl"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(packed.getvalue())
    return name


def record(files: dict[str, bytes], own_name: str) -> bytes:
    """Return the list of a wheel's files, with their hashes and sizes."""
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
        rows.writerow([name, f"sha256={digest}", len(content)])
    rows.writerow([own_name, "", ""])
    return text.getvalue().encode()


if __name__ == "__main__":
    dist = Path(os.environ.get("DIST") or ROOT / "dist")
    for each in os.environ.get("TARGETS", "").split() or PLATFORMS:
        print("Built", dist / write_wheel(each, dist), flush=True)
