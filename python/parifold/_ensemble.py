from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._arguments import (
    MOST_UINT64,
    PathLike,
    path_bytes,
    real,
    text,
    whole,
    whole_or_none,
    wrong_type,
)
from ._code import Code, as_code, code_of_handle
from ._errors import InputError
from ._matrices import index_array

NOISES = ("sigma", "ebn0", "crossover", "erasure")


class Ensemble:
    """A family of LDPC codes: a degree distribution, a protograph or a multi-edge-type ensemble.

    Args:
        lam: The share of the edges that end at variables of each degree. This is known as lambda.
        rho: The share of the edges that end at checks of each degree.

    Raises:
        InputError: The shares do not sum to 1, or they leave no message.

    Examples:
        >>> regular = Ensemble({3: 1}, {6: 1})
        >>> round(regular.threshold("sigma"), 3), round(regular.threshold("erasure"), 3)
        (0.881, 0.429)
    """

    def __init__(self, lam: Mapping[int, float], rho: Mapping[int, float]) -> None:
        self._handle = _native.Ensemble.from_text(
            f"lambda: {_terms('lam', lam)}\nrho: {_terms('rho', rho)}"
        )

    @staticmethod
    def read(path: PathLike) -> Ensemble:
        """Read an ensemble file, which may have several types of edges."""
        return _wrapped(_native.Ensemble.read(path_bytes("path", path)))

    @staticmethod
    def from_protograph(edges: Any, *, punctured: Iterable[int] = ()) -> Ensemble:
        """Return the ensemble of a protograph.

        Args:
            edges: A matrix of the number of edges between each check and each variable.
            punctured: The columns that are not sent.

        Examples:
            >>> ar4ja = [[1, 2, 0, 0, 0], [0, 3, 1, 1, 1], [0, 1, 2, 2, 1]]
            >>> Ensemble.from_protograph(ar4ja, punctured=[1]).rate
            0.5
        """
        table = np.asarray(edges, object)
        if table.ndim != 2 or table.size == 0:
            raise InputError(f"a protograph has rows and columns, not the shape {table.shape}")
        entries = [whole("a protograph's entry", entry) for entry in table.flat]
        return _wrapped(
            _native.Ensemble.from_protograph(
                np.array(entries, np.uint32).reshape(table.shape),
                index_array("punctured", punctured),
            )
        )

    @staticmethod
    def of(code: Code | PathLike) -> Ensemble:
        """Return a code's protograph if it has at most 1000 circulants, or else its degrees.

        Raises:
            InputError: The code has no matrix. Or it has no such protograph, and has punctured
                variables or many of degree 1, so that its degrees would mislead.
        """
        return _wrapped(_native.Ensemble.of_code(as_code(code)._handle))

    @property
    def rate(self) -> float:
        """The design rate, which assumes that no check is redundant."""
        return self._handle.rate()

    def threshold(self, noise: str = "sigma") -> float:
        """Return the most noise at which sum-product decodes an endless code of this ensemble.

        Args:
            noise: The measure of noise: "sigma" or "ebn0" for BPSK in Gaussian noise, "crossover"
                or "erasure".
        """
        if text("noise", noise) not in NOISES:
            raise InputError(f"noise must be one of {', '.join(NOISES)}, not {noise!r}")
        if noise != "ebn0":
            return self._handle.threshold(noise)
        with np.errstate(divide="ignore"):
            return float(-10 * np.log10(2 * self.rate * self._handle.threshold("sigma") ** 2))


def make_code(
    ensemble: Ensemble | PathLike, n: int, *, z: int | None = None, seed: int = 1
) -> Code:
    """Build a quasi-cyclic matrix by progressive edge growth, as `parifold make-code` does.

    Args:
        ensemble: An `Ensemble`, or the path of an ensemble file.
        n: The approximate number of variables, including the punctured ones.
        z: The size of the circulants. By default, there are one or two thousand block columns.
        seed: The random seed.

    Examples:
        >>> code = make_code(Ensemble({3: 1}, {6: 1}), 1200, z=50)
        >>> code.n, code.m, code.girth >= 6
        (1200, 600, True)
    """
    own = ensemble if isinstance(ensemble, Ensemble) else Ensemble.read(ensemble)
    handle = own._handle.make_code(
        whole("n", n), whole_or_none("z", z), whole("seed", seed, MOST_UINT64)
    )
    return code_of_handle(handle)


def _terms(name: str, shares: Mapping[int, float]) -> str:
    if not isinstance(shares, Mapping):
        raise wrong_type(name, "a dict from degrees to shares of the edges", shares)
    return " ".join(
        f"{whole('a degree', degree)}: {real('a share', share)!r}"
        for degree, share in shares.items()
    )


def _wrapped(handle: _native.Ensemble) -> Ensemble:
    ensemble = object.__new__(Ensemble)
    ensemble._handle = handle
    return ensemble
