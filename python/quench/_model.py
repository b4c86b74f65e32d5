"""Models, from text or from a file."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import NamedTuple

from . import _call, _frontend
from ._child import Child, Header
from ._errors import Error
from ._request import Args, Duration, Handle, Remote, Request, StrPath, path_text, settings, text
from ._result import Result


class _File(NamedTuple):
    """A model's file as it was when loaded."""

    path: str
    format: str
    stamp: tuple[int, int] | None

    @classmethod
    def at(cls, path: str, format: str) -> _File:
        try:
            status = os.stat(path)
        except (OSError, ValueError):  # the child says why
            return cls(path, format, None)
        return cls(path, format, (status.st_size, status.st_mtime_ns))

    def request(self) -> Header:
        return {"op": "load", "path": self.path, "text": self.format}


class Model(Remote):
    """An energy whose params are still open. Threads may share it, and it can be pickled."""

    name: str
    """The model's name, or its file's."""
    params: tuple[str, ...]
    """The names of its params, in the order declared."""

    def __init__(self, source: str) -> None:
        """Check a model in the modelling language. `quench.load` reads one from a file."""
        source = text(source, "a model")
        self._adopt(_call.call(lambda _: {"op": "compile", "text": source}), source)

    def _adopt(self, answer: _call.Answer, origin: str | _File) -> Model:
        header = answer.frame.header["model"]
        self._handle, self._origin = answer.handle("model"), origin
        self.name, self.params = header["name"], tuple(header.get("params", ()))
        return self

    def _restore(self, child: Child) -> Handle:
        if isinstance(self._origin, str):
            return _call.call_on(child, {"op": "compile", "text": self._origin}).handle("model")
        if _File.at(self._origin.path, self._origin.format) != self._origin:
            raise Error(f"{self._origin.path} has changed or gone since it was loaded, and a new process needs it")
        return _call.call_on(child, self._origin.request()).handle("model")

    def solve(
        self,
        args: Args | None = None,
        solver: str | None = None,
        *,
        time: Duration | None = None,
        steps: int | None = None,
        seed: int | None = None,
        threads: int | None = None,
        workers: int | None = None,
        start: object = None,
        fix: Mapping[str, object] | None = None,
        evidence: StrPath | None = None,
        progress: bool | None = None,
    ) -> Result:
        """Minimise the energy. Only the terms whose data has changed since the last call are compiled again.

        Args:
            args: The value of each param: a number, an array, a list of sets, or a path.
            solver: The text after `with`, such as "vcycle(inner = qpbo)". By default, the model file's own, or auto.
            time: A limit, in seconds. A solver that can go on improving uses all of it.
            steps: A limit. A result's steps, seed and workers repeat it exactly.
            seed: The source of all randomness; 0 by default.
            threads: The most cores to use.
            workers: How many searches run side by side. By default two, or the threads under a time limit.
            start: A result, an array of label values, a dict of those by variable, a dict like `Result.named`, or a path.
            fix: Labels to hold, by variable as the model spells it, as in {"smoker": "yes", "x[2, 3]": 1}.
            evidence: A UAI evidence file, whose variables are fixed.
            progress: Whether a long solve shows itself. By default it does in a notebook and on a terminal.

        Ctrl-C returns the best labeling so far, with `stopped == "interrupted"`.
        """

        def build(request: Request) -> Header:
            header = self._bound("solve", args, request)
            header["settings"] = settings(time, evidence, fix, steps=steps, seed=seed, threads=threads, workers=workers)
            if solver is not None:
                header["solver"] = text(solver, "solver")
            if start is not None:
                header["value"] = request.labeling(start, "start")
            return header

        return Result(*_call.call(build, in_place=True, progress=_frontend.progress(progress)))

    def evaluate(self, labeling: object, args: Args | None = None) -> Result:
        """Score any labeling that `start` takes: its energy term by term, and the model's reports."""

        def build(request: Request) -> Header:
            return {**self._bound("evaluate", args, request), "value": request.labeling(labeling, "labeling")}

        return Result(*_call.call(build, in_place=True))

    def export(self, path: StrPath, args: Args | None = None) -> None:
        """Write the model with its data in the format that the extension names, such as .uai or .wcsp."""
        _call.call(lambda request: {**self._bound("export", args, request), "path": path_text(path)}, in_place=True)

    def _bound(self, op: str, args: Args | None, request: Request) -> Header:
        return {"op": op, "handle": request.handle(self), "args": request.args(args)}

    def __repr__(self) -> str:
        return f"<quench.Model {self.name}({', '.join(self.params)})>"

    def _repr_mimebundle_(self, **_: object) -> _frontend.Card:
        return _call.card(self)


def load(path: StrPath, format: str = "") -> Model:
    """Read a .mrf file, or a model in another format, such as "uai", which need be given only if the name does not say.

    A solve statement in the file gives the defaults of `solve`.
    """
    name = path_text(path)
    # The model outlives any change of directory.
    file = _File.at(name if os.path.isabs(name) else os.path.join(os.getcwd(), name), text(format, "format"))
    return Model.__new__(Model)._adopt(_call.call(lambda _: file.request()), file)


def declared(answer: _call.Answer) -> Model:
    """Return the model that a cell has declared."""
    return Model.__new__(Model)._adopt(answer, answer.frame.header["model"]["source"])
