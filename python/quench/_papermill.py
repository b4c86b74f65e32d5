"""Lets papermill, and Quarto through it, set the parameters of a quench notebook. papermill loads this by an entry point."""

from __future__ import annotations

import json
import re
from typing import Any

from papermill.engines import NBClientEngine
from papermill.exceptions import PapermillException
from papermill.models import Parameter
from papermill.translators import Translator, papermill_translators

# The entry point must name an engine, and the usual one runs our notebooks.
Engine = NBClientEngine

_DECLARATION = re.compile(
    r"""^(?:var\s+)?(?P<names>\w+(?:\s*,\s*\w+)*)(?:[ \t]+(?P<type>[^\s:=]+))?[ \t]*:?=[ \t]*
        (?P<value>(?:"(?:\\.|[^"\\\n])*"|`[^`]*`|[^\n])*?)[ \t]*(?://[ \t]*(?P<help>.*?))?\r?$""",
    re.MULTILINE | re.VERBOSE,
)


class QuenchTranslator(Translator):  # type: ignore[misc]  # papermill has no types
    """Writes the kernel's `%set`, which gives a value the type of the variable that it overrides."""

    @classmethod
    def codify(cls, parameters: dict[str, Any], comment: str = "Parameters") -> str:
        """Return the cell that is injected."""
        lines = [f"// {comment}"]
        for name, value in parameters.items():
            if not name.isidentifier():
                raise PapermillException(f"{name!r} cannot name a parameter")
            if value is None or isinstance(value, dict):
                raise PapermillException(f"the parameter {name} must be a number, a boolean, text or a list, not {value}")
            lines.append(f"%set {name}={json.dumps(value, ensure_ascii=False, default=_plain)}")
        return "\n".join(lines) + "\n"

    @classmethod
    def inspect(cls, parameters_cell: Any) -> list[Parameter]:
        """Return what the cell declares, for `--help-notebook` and for the warning about unknown parameters."""
        return [
            Parameter(name.strip(), found["type"] or "None", found["value"], found["help"] or "")
            for found in _DECLARATION.finditer(parameters_cell["source"])
            for name in found["names"].split(",")
        ]


def _plain(value: Any) -> Any:
    """Convert NumPy's values to Python's, and paths and dates to text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


papermill_translators.register("quench", QuenchTranslator)
