"""`%%quench`, which runs a cell of the modelling language on a Python notebook's variables."""

from __future__ import annotations

from typing import Any

from . import _call, _frontend
from ._child import Frame, Header
from ._distribution import Distribution
from ._errors import Error
from ._model import declared
from ._request import Request
from ._result import Result


class CellError(Error):
    """A mistake in a cell. Its message has the place, and a traceback through IPython would only bury that."""

    def _render_traceback_(self) -> list[str]:
        return str(self).splitlines()


def load_ipython_extension(shell: Any) -> None:
    """Define `%%quench`. Importing this package in IPython does so, as does `%load_ext quench`."""

    def quench(line: str, cell: str) -> None:
        """Run model, solve and infer statements. They read the notebook's variables, and bind models and results to them."""
        names = [name for name in shell.user_ns if name not in shell.user_ns_hidden and not name.startswith("_")]
        try:
            _run(f"{line}\n{cell}", shell.user_ns, names)  # lines then count as the editor numbers them
        except Error as error:
            raise CellError(str(error)) from None

    shell.register_magic_function(quench, "cell")


def _run(source: str, variables: dict[str, Any], names: list[str]) -> None:
    def listen(call: _call.Call, frame: Frame) -> None:
        header = frame.header
        if header["event"] == "show":
            _frontend.show(header["card"])
        elif header["event"] == "ask":
            _answer(call, variables.get(header["name"]))
        elif "model" in header:
            variables[header["name"]] = declared(_call.Answer(call.child, frame))
        elif "distribution" in header:
            variables[header["name"]] = Distribution(call.child, frame)
        else:
            variables[header["name"]] = Result(call.child, frame)

    header = {"op": "cell", "text": source, "names": names}
    _call.call(lambda _: dict(header), progress=_frontend.progress(None), listener=listen)


def _answer(call: _call.Call, value: object) -> None:
    request = Request(call.child)
    answer: Header = {"op": "answer"}
    try:
        answer["value"] = request.describe(value)
    except (TypeError, ValueError, OverflowError, Error) as error:
        answer["text"] = str(error)
    call.send(answer, request.payload())
