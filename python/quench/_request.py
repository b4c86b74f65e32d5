"""Turns Python's values into those of a request. What they may be used for is decided in Go."""

from __future__ import annotations

import abc
import functools
import numbers
import operator
import os
import weakref
from collections.abc import Callable, Mapping, Sequence
from collections.abc import Set as AbstractSet
from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Column, columns_of, is_list_of_sets, kind_of, listed_rows, real_array
from ._child import Child, Header
from ._errors import Error

Args = Mapping[str, object]
Duration = float | timedelta | str
StrPath = str | os.PathLike[str]

# Go's durations end at 292 years, and a limit of infinity is a fair thing to ask for.
CENTURY = 100 * 365 * 24 * 3600


class Handle:
    """The number by which one child knows an object, which it keeps for as long as this lives."""

    def __init__(self, child: Child, number: int, is_large: bool = False) -> None:
        """A large object is released at once. Others wait for the next call, since a frame each would slow a loop."""
        self._released = child.released
        self.number = number
        self._release: Callable[[], None] = functools.partial(child.released.append, number)
        if is_large:
            self._release = functools.partial(_release_at_once, weakref.ref(child), number)

    def belongs_to(self, child: Child) -> bool:
        """Tell whether this is the child that gave the number."""
        return self._released is child.released

    # Python drops a Ctrl-C that arrives while a finaliser runs its code. This one runs none for a small object.
    __del__ = property(operator.attrgetter("_release"))


def _release_at_once(reference: weakref.ref[Child], number: int) -> None:
    child = reference()
    if child is not None and not child.try_to_release(number):
        child.released.append(number)


class Remote(abc.ABC):
    """Stands for an object in the child, and makes it again in another: after a death, a fork or a pickle."""

    _handle: Handle | None = None

    @abc.abstractmethod
    def _restore(self, child: Child) -> Handle: ...

    def _handle_in(self, child: Child) -> Handle:
        handle = self._handle
        if handle is None or not handle.belongs_to(child):
            handle = self._handle = self._restore(child)
        return handle

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_handle": None}


class Request:
    """Gathers the arrays of a request, whose numbers follow each other in its payload as float64."""

    def __init__(self, child: Child) -> None:
        self.child = child
        self.count = 0
        self._arrays: list[NDArray[Any]] = []
        self._handles: list[Handle] = []  # kept, so that none is released before the child has read it

    def handle(self, remote: Remote) -> int:
        """Return the number by which the child knows a model, a result or a sweep."""
        self._handles.append(remote._handle_in(self.child))
        return self._handles[-1].number

    def args(self, args: Args | None, noun: str = "param") -> Header:
        """Describe values by name."""
        if args is None:
            return {}
        if not isinstance(args, Mapping):
            raise Error(f'params are given by name, as in {{"cost": cost}}, not as {kind_of(args)}')
        return {str(name): self.value(value, f"{noun} {name}") for name, value in args.items()}

    def labeling(self, labeling: object, role: str) -> Header:
        """Describe a start, or a labeling to evaluate."""
        if isinstance(labeling, Mapping):
            return {"kind": "named", "members": self.args(labeling, f"{role}: variable")}
        return self.value(labeling, role)

    def value(self, value: object, role: str) -> Header:
        """Describe one value. Its role starts the message of an error."""
        try:
            return self.describe(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise Error(f"{role}: {error}") from None

    def describe(self, value: object) -> Header:
        """Describe one value, or raise what NumPy would."""
        if type(value) in (int, float):
            return self._array(np.array(value, np.float64))
        if type(value) is np.ndarray and value.dtype.kind in "biuf":
            return self._array(real_array(value))
        if isinstance(value, str | os.PathLike):
            return {"kind": "text", "text": os.fsdecode(value)}
        if isinstance(value, Remote):
            return {"kind": "object", "handle": self.handle(value)}
        value = listed_rows(value)
        columns = columns_of(value)
        if columns is not None:
            return {"kind": "table", "columns": [self._column(column) for column in columns]}
        if is_list_of_sets(value):
            return self._sets(value)
        return self._array(real_array(value))

    def _array(self, array: NDArray[Any]) -> Header:
        description = {"kind": "array", "shape": array.shape, "at": self.count}
        self._arrays.append(array)
        self.count += array.size
        return description

    def _column(self, column: Column) -> Header:
        description: Header = {"name": column.name, "missing": column.missing}
        if column.words is not None:
            description["words"] = column.words
        if column.numbers is not None:
            description["numbers"] = self._array(column.numbers)
        return description

    def _sets(self, sets: Any) -> Header:
        rows = [real_array(sorted(row) if isinstance(row, AbstractSet) else row) for row in sets]
        if any(row.ndim != 1 for row in rows):
            raise ValueError("its rows differ in shape")
        members = self._array(np.concatenate(rows))
        return {"kind": "sets", "shape": [len(row) for row in rows], "at": members["at"]}

    def write(self, to: NDArray[np.float64]) -> None:
        """Convert each array into its place. This is the only copy that is made of it."""
        at = 0
        for array in self._arrays:
            to[at : at + array.size].reshape(array.shape)[...] = array
            at += array.size

    def payload(self) -> list[memoryview]:
        """Return the numbers for a pipe."""
        if not self.count:
            return []
        whole = np.empty(self.count)
        self.write(whole)
        return [whole.data.cast("B")]


def path_text(path: StrPath) -> str:
    """Return a path as text."""
    if not isinstance(path, str | os.PathLike):
        raise Error(f"a path is needed, not {kind_of(path)}")
    return os.fsdecode(path)


def text(value: object, role: str) -> str:
    """Check that a value is text."""
    if not isinstance(value, str):
        raise Error(f"{role} must be text, not {kind_of(value)}")
    return value


def whole_number(value: Any, role: str) -> int:
    """Check that a value is an integer, of Python's or of NumPy's."""
    try:
        return operator.index(value)
    except TypeError:
        raise Error(f"{role} must be a whole number, not {value!r}") from None


def settings(
    time: Duration | None = None, evidence: StrPath | None = None, fix: Args | None = None, **counts: int | None
) -> Header:
    """Describe the settings that every solver takes, but for those that are None."""
    given: Header = {name: whole_number(count, name) for name, count in counts.items() if count is not None}
    if evidence is not None:
        given["evidence"] = path_text(evidence)
    if fix is not None:
        if not isinstance(fix, Mapping):
            raise Error(f'fix takes labels by variable, as in {{"x[2, 3]": 1}}, not {kind_of(fix)}')
        given["fix"] = [(str(variable), _label_text(label)) for variable, label in fix.items()]
    if isinstance(time, np.timedelta64):
        time = time / np.timedelta64(1, "s")
    if isinstance(time, timedelta):
        time = time.total_seconds()
    if isinstance(time, numbers.Real):
        given["time"] = f"{min(float(time), CENTURY):.9f}s"
    elif time is not None:
        given["time"] = str(time)
    return given


def _label_text(label: object) -> str:
    """Spell 1.0 as 1, which is how an array of floats holds a label."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def listed(values: Any, single: Any) -> Sequence[Any]:
    """Return values as a list, where a lone one of the type `single` may stand for a list of one."""
    return [values] if isinstance(values, single) else list(values)


def temperature_of(value: float) -> float:
    """Return a temperature as a number that JSON can hold."""
    if not isinstance(value, numbers.Real) or not 0 < float(value) < float("inf"):
        raise Error(f"temperature must be positive and finite, not {value!r}")
    return float(value)
