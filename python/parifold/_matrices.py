"""Matrices and lists of positions, from NumPy and SciPy to what the library takes."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arguments import wrong_type
from ._errors import InputError

Indices = NDArray[np.uint32]
MOST_NODES = 1 << 26


def index_array(name: str, positions: Iterable[int]) -> Indices:
    if not isinstance(positions, Iterable):
        raise wrong_type(name, "a list of positions", positions)
    array = np.asarray(positions if isinstance(positions, np.ndarray) else list(positions))
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise wrong_type(name, "a list of positions", positions)
    if (wrong := array[(array < 0) | (array >= MOST_NODES)]).size:
        raise InputError(f"{name} has {wrong[0]}, which is not a valid variable index")
    return array.astype(np.uint32)


def _matrix_of(source: Any) -> Any:
    from scipy import sparse

    matrix: Any = source if sparse.issparse(source) else np.asarray(source)
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise wrong_type("a code", "a name, a path or a matrix of numbers", source)
    return matrix


def table_of(source: Any) -> NDArray[np.float64]:
    """Shifts or indices."""
    matrix = _matrix_of(source)
    if not isinstance(matrix, np.ndarray):
        raise InputError("shifts must be a dense array, as 0 is one of them")
    return np.ascontiguousarray(matrix, np.float64)


def ones_of(source: Any) -> tuple[int, Indices, Indices]:
    """The number of columns, where each row starts, and the columns of the ones."""
    matrix = _matrix_of(source)
    shape = matrix.shape
    if not 1 <= min(shape) <= max(shape) <= MOST_NODES:
        raise InputError(f"a matrix has 1 to {MOST_NODES} rows and columns, not {tuple(shape)}")
    rows, columns = _ones(matrix)
    starts = np.concatenate([[0], np.bincount(rows, minlength=shape[0]).cumsum()])
    in_rows = columns[np.argsort(rows, kind="stable")]
    return shape[1], starts.astype(np.uint32), in_rows.astype(np.uint32)


def model_arrays(
    variables: int, priors: Any, observables: Any
) -> tuple[NDArray[np.float64], Indices, Indices]:
    """The priors, and the rows of the observables as `ones_of` gives them. Both may be None."""
    nothing = np.empty(0, np.uint32)
    if priors is None and observables is not None:
        raise InputError("observables need priors")
    array = np.asarray(() if priors is None else priors, np.float64)
    if priors is not None and array.shape not in ((), (variables,)):
        raise InputError(f"priors must be one number or {variables}, not of shape {array.shape}")
    array = np.full(variables, array) if priors is not None else array
    if observables is not None and np.ndim(observables) == 1:
        observables = np.asarray(observables)[None]
    if observables is None or _matrix_of(observables).shape[0] == 0:
        return array, nothing, nothing
    columns, starts, ones = ones_of(observables)
    if columns != variables:
        raise InputError(f"observables has {columns} columns, but the matrix has {variables}")
    return array, starts, ones


def _ones(matrix: Any) -> tuple[NDArray[Any], NDArray[Any]]:
    if isinstance(matrix, np.ndarray):
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    else:
        # An entry that is given twice stays so, and is refused.
        entries = matrix.tocoo()
        rows, columns, values = (
            x[entries.data != 0] for x in (entries.row, entries.col, entries.data)
        )
    if (wrong := np.flatnonzero(values != 1)).size:
        raise InputError(
            f"row {rows[wrong[0]]}, column {columns[wrong[0]]} holds {values[wrong[0]]}; "
            "a matrix is binary, unless z says that these are shifts"
        )
    return rows, columns
