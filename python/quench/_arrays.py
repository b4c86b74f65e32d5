"""Tells what Python's values are: arrays of real numbers, lists of sets, or tables. Others raise what NumPy would."""

from __future__ import annotations

from collections.abc import Collection, Mapping, ValuesView
from collections.abc import Set as AbstractSet
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

# From here on a whole number has 16 digits, which a float64 may round.
LONG_INTEGER = 10**15


def listed_rows(value: Any) -> Any:
    """Return a list where rows come in another container: a dict's values, a Series, or an array of objects."""
    if isinstance(value, ValuesView):
        return list(value)
    holds_objects = getattr(getattr(value, "dtype", None), "kind", "") == "O" and np.ndim(value) == 1
    if holds_objects and all(isinstance(row, Collection) and not isinstance(row, str) for row in value):
        return list(value)
    return value


def is_list_of_sets(value: object) -> bool:
    """Tell lists that no array can hold: of sets, or of rows that differ in length."""
    if not isinstance(value, list | tuple) or not value:
        return False
    if not all(isinstance(row, AbstractSet | list | tuple | range) or np.ndim(row) == 1 for row in value):
        return False
    return any(isinstance(row, AbstractSet) or len(row) != len(value[0]) for row in value)


def real_array(value: Any) -> NDArray[Any]:
    """Return a value as an array of real numbers, in whatever type and layout it has."""
    if hasattr(value, "toarray"):  # sparse
        value = value.toarray()
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):  # what lies under a mask is no data
        return np.where(value.mask, np.nan, real_array(np.asarray(value)))
    if isinstance(value, list | tuple) and any(isinstance(row, np.ndarray) and hasattr(row, "mask") for row in value):
        value = [real_array(row) for row in value]
    array = np.asarray(value)
    if array.dtype.kind in "biuf":
        return array
    if array.dtype.kind != "O":
        raise TypeError(f"it holds {array.dtype}, and must hold real numbers")
    for element in array.flat:
        if not _is_real(element):
            verb = "holds" if array.ndim else "is"
            raise TypeError(f"it {verb} {kind_of(element)}, where a number, an array or a path is needed")
    return array.astype(np.float64)


def kind_of(value: object) -> str:
    return "None" if value is None else f"a value of type {type(value).__name__}"


def _is_real(value: object) -> bool:
    return isinstance(value, Number | np.bool_) and not isinstance(value, complex)


class Column(NamedTuple):
    """A column of a table."""

    name: str
    numbers: NDArray[Any] | None
    words: list[str] | None
    missing: int | None  # the first row that has no value


def columns_of(value: Any) -> list[Column] | None:
    """Return the columns of a dict, a list of dicts, a data frame or a structured array, and None for any other value."""
    if isinstance(value, list | tuple) and value and all(isinstance(row, Mapping) for row in value):
        keys = dict.fromkeys(key for row in value for key in row)
        value = {key: [row.get(key) for row in value] for key in keys}
    if isinstance(value, np.ndarray):
        names = value.dtype.names
    elif isinstance(value, Mapping):
        names = tuple(value)
    else:
        names = getattr(value, "columns", None)
    if names is None:
        return None
    pairs = value.items() if hasattr(value, "items") else ((name, value[name]) for name in names)
    return [_column(str(name), cells) for name, cells in pairs]


def _column(name: str, given: Any) -> Column:
    # NumPy would write the NaN in a list of words as the word "nan".
    cells = np.array(given, object) if isinstance(given, list | tuple) else np.asarray(given)
    if cells.ndim != 1:
        raise ValueError(f"the column {name} must be a list of numbers or words, one for each row")
    if cells.dtype.kind in "biuf":
        numbers = real_array(given)
        return Column(name, numbers, _long_integers(numbers, given), _first(np.isnan(numbers)))
    if cells.dtype.kind == "M":
        return Column(name, None, list(np.datetime_as_string(cells, "auto")), _first(np.isnat(cells)))
    if cells.dtype.kind == "m":  # as numbers they would be in a unit that nobody chose
        return Column(name, None, [str(cell) for cell in given], _first(np.isnat(cells)))
    words = cells.tolist()
    if set(map(type, words)) == {str}:  # the usual case, with no loop in Python
        return Column(name, None, words, words.index("") if "" in words else None)
    gaps = np.array([_is_gap(cell) for cell in cells], bool)
    if all(map(_is_real, cells[~gaps])):
        numbers = real_array(np.where(gaps, np.nan, cells.astype(object)))
        return Column(name, numbers, _long_integers(numbers, cells), _first(gaps))
    return Column(name, None, [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in cells], _first(gaps))


def _long_integers(numbers: NDArray[Any], cells: Any) -> list[str] | None:
    """Return a column's digits if float64 would round them, as it does long identifiers."""
    if not (np.abs(numbers, dtype=np.float64) >= LONG_INTEGER).any():
        return None
    return [str(cell) for cell in cells]


def _is_gap(cell: object) -> bool:
    """Tell None, the empty text, and what does not equal itself: NaN, NaT and the NA of pandas."""
    if isinstance(cell, str):
        return not cell
    is_itself = cell == cell
    return cell is None or not (isinstance(is_itself, bool | np.bool_) and is_itself)


def _first(rows: NDArray[np.bool_]) -> int | None:
    return int(rows.argmax()) if rows.any() else None
