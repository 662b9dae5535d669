from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arguments import (
    MOST_UINT64,
    PathLike,
    path_bytes,
    real,
    real_or_none,
    text,
    whole,
    whole_or_none,
    wrong_type,
)
from ._errors import InputError
from ._matrices import index_array, model_arrays, ones_of, table_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class Code:
    """An LDPC code or a turbo code. A code is immutable.

    Args:
        source: A code's name, the path of a matrix file, a NumPy array or a SciPy sparse matrix.
            It may also be a `stim.DetectorErrorModel`, or the path of a `.dem` file.
        z: The size of the circulants. If it is given, each entry of the matrix is the shift of a
            `z` by `z` circulant, or -1 for a block of zeros.
        orientation: Whether a file lists its columns or its rows first: "auto", "columns-first" or
            "rows-first". It does not apply to an array.
        punctured: Variables of a matrix that are not sent.
        shortened: Variables of a matrix that are always 0 and are not sent.
        format: The matrix's format, such as "rows" or "shifts-mod". It is needed only if the
            numbers could be read in two ways.
        message_positions: The variable that holds each message bit. Give this if the sender's
            encoder places the message differently from Parifold's encoder.
        randomizer: The randomizer of a CCSDS code: 255, 131071 or "tc".
        priors: For a matrix, the probability that each variable is 1, or one for all. The code is
            then a detector error model, whose variables are faults and whose checks are detectors.
        observables: With `priors`, a matrix whose rows have the faults that flip each observable.

    Raises:
        InputError: The name or the matrix is invalid, or the file cannot be read.

    Examples:
        >>> code = Code("nr-ldpc:bg=2,z=64")
        >>> code.n, code.k, code.sent
        (3328, 640, 3200)
        >>> hamming = Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]])
        >>> hamming.k, hamming.H.shape
        (4, (3, 7))
    """

    def __init__(
        self,
        source: Any,
        *,
        z: int | None = None,
        orientation: str = "auto",
        punctured: Iterable[int] = (),
        shortened: Iterable[int] = (),
        format: str = "auto",
        message_positions: Iterable[int] = (),
        randomizer: int | str | None = None,
        priors: Any = None,
        observables: Any = None,
    ) -> None:
        marks = (
            index_array("punctured", punctured),
            index_array("shortened", shortened),
            index_array("message_positions", message_positions),
        )
        format = text("format", format)
        z = whole_or_none("z", z)
        self._rebuild: Callable[[], Code] | None = None
        is_named = isinstance(source, str | bytes | os.PathLike)
        is_stims = _is_stims(source)
        is_plain = z is None and format == "auto"
        if (priors is not None or observables is not None) and (
            is_named or is_stims or not is_plain
        ):
            raise InputError("priors and observables go only with a binary matrix, such as code.H")
        if is_named:
            name = path_bytes("the code's name", source)
            if b"\n" in name:
                raise InputError("this is a file's content; give its path, or Stim's model itself")
            self._handle = _native.Code.parse(
                name,
                text("orientation", orientation),
                z,
                format,
                "" if randomizer is None else str(randomizer),
                *marks,
            )
            if not os.path.exists(name):  # noqa: PTH110
                self._rebuild = partial(Code, source, randomizer=randomizer)
        elif randomizer is not None:
            raise InputError("a randomizer applies only to the CCSDS codes")
        elif orientation != "auto":
            raise InputError(f"orientation={orientation!r} is for a file; transpose an array")
        elif is_stims:
            if type(source).__name__ != "DetectorErrorModel":
                raise wrong_type("a code of Stim's", "a circuit's detector_error_model()", source)
            if not is_plain or any(map(len, marks)):
                raise InputError("a detector error model takes no other argument")
            self._handle = _native.Code.from_dem(str(source).encode())
        elif is_plain:
            ones = ones_of(source)
            model = model_arrays(ones[0], priors, observables)
            self._handle = _native.Code.from_rows(*ones, *marks, *model)
        else:
            self._handle = _native.Code.from_table(table_of(source), z, format, *marks)

    @staticmethod
    def for_channel(*, qber: float | None = None, snr: float | None = None, n: int = 2**20) -> Code:
        """Return a `long:` code of about the highest rate that rarely loses a frame on a channel.

        Give exactly one of `qber` and `snr`. A later release may pick a better code. To reconcile
        keys, use `parifold.reconcile`, which leaks less.

        Args:
            qber: The probability that a bit is flipped, from 0.001 to 0.25.
            snr: The signal-to-noise ratio of Gaussian samples, from 0.01 to 10, not in decibels.
            n: The approximate number of variables, from 10,000 to 4,194,304.

        Examples:
            >>> round(Code.for_channel(qber=0.03, n=100_000).rate, 2)
            0.78
        """
        handle = _native.Code.for_channel(
            real_or_none("qber", qber), real_or_none("snr", snr), whole("n", n)
        )
        return code_of_handle(handle, partial(Code.for_channel, qber=qber, snr=snr, n=n))

    def adapted(self, rate: float, *, seed: int = 1, positions: int | None = None) -> Code:
        """Return this code, punctured to a higher rate or shortened to a lower rate.

        Args:
            rate: The new rate, which must be above 0 and below 1.
            seed: The seed that chooses the punctured and shortened variables.
            positions: The total number of variables to puncture or shorten. The default is the
                fewest that reach the rate.

        Raises:
            InputError: `has_matrix` is false, the code is already adapted or shortened, or the rate
                cannot be reached.

        Examples:
            >>> Code("long:rate=0.7,n=100000").adapted(0.68).sent
            93750
        """
        handle = self._handle.adapted(
            real("rate", rate),
            whole("seed", seed, MOST_UINT64),
            whole_or_none("positions", positions),
        )
        rebuild = partial(Code.adapted, self, rate, seed=seed, positions=positions)
        return code_of_handle(handle, rebuild)

    @cached_property
    def name(self) -> str:
        """The code's name."""
        return os.fsdecode(self._handle.name())

    @cached_property
    def n(self) -> int:
        """The number of variables, including punctured and shortened variables."""
        return self._handle.n()

    @cached_property
    def k(self) -> int:
        """The number of message bits. For a matrix, this is n minus the rank. See `k_is_bound`."""
        return self._handle.k()

    @cached_property
    def m(self) -> int:
        """The number of checks, including redundant checks. For a turbo code, this is n - k."""
        return self._handle.m()

    @cached_property
    def sent(self) -> int:
        """The number of bits sent in a frame. The decoder takes one input value for each."""
        return self._handle.sent()

    @property
    def modulation(self) -> str | None:
        """The name of the constellation that the code's name fixes, or None if it fixes none."""
        return self._handle.modulation()

    @property
    def symbols(self) -> int:
        """The number of symbols in a frame. It exists only if the code has a constellation."""
        return _native.Constellation.of_code(self._handle, None).symbols(self.sent)

    @cached_property
    def _has_any_mode(self) -> bool:
        return self._handle.has_any_mode()

    @property
    def rate(self) -> float:
        """The code rate, `k / sent`."""
        return self.k / self.sent

    @property
    def edges(self) -> int:
        """The number of ones in the parity-check matrix, or 0 for a turbo code."""
        return self._handle.edges()

    @property
    def blocks(self) -> int:
        """The number of code blocks in a transport block, or 1 for any other code."""
        return self._handle.blocks()

    @cached_property
    def k_is_bound(self) -> bool:
        """Whether `k` is only the lower bound n - m.

        That is the case for a matrix of more than 65,536 variables. Such a code cannot encode
        messages, but it can compute syndromes.
        """
        return self._handle.k_is_bound()

    @property
    def has_matrix(self) -> bool:
        """Whether a parity-check matrix alone defines the code.

        This is false for a turbo code, and for a code with a CRC, fillers, rate matching or an
        outer code.
        """
        return self._handle.has_matrix()

    @property
    def H(self) -> csr_array[np.uint8]:
        """A copy of the m by n parity-check matrix. It exists only if `has_matrix` is true."""
        return _matrix(self._handle.rows(), self.n)

    @property
    def priors(self) -> NDArray[np.float64]:
        """Each fault's probability in a detector error model. For any other code, it is empty."""
        return np.frombuffer(self._handle.priors(), np.float64).copy()

    @property
    def observables(self) -> csr_array[np.uint8]:
        """A matrix with a row for each observable of a detector error model, and n columns."""
        return _matrix(self._handle.observable_rows(), self.n)

    @cached_property
    def _is_error_model(self) -> bool:
        return self._handle.is_error_model()

    @property
    def message_positions(self) -> NDArray[np.int32]:
        """The variable that holds each message bit. It is unavailable if `k_is_bound` is true."""
        return _indices(self._handle.message_positions())

    @property
    def punctured_positions(self) -> NDArray[np.int32]:
        """The variables that are not sent, and whose values are unknown, in increasing order.

        The array is empty if `has_matrix` is false.
        """
        return _indices(self._handle.punctured_positions())

    @property
    def shortened_positions(self) -> NDArray[np.int32]:
        """The variables that are not sent because they are always 0, in increasing order.

        The array is empty if `has_matrix` is false.
        """
        return _indices(self._handle.shortened_positions())

    @property
    def sent_positions(self) -> NDArray[np.int32]:
        """The variable behind each sent bit, in the order of sending.

        A variable that rate matching repeats comes more than once. Padding has the value n.
        """
        return _indices(self._handle.sent_positions())

    @cached_property
    def _short_cycles(self) -> tuple[int, dict[int, int]]:
        return _native.short_cycles(self._handle)

    @property
    def girth(self) -> int | None:
        """The number of edges in the shortest cycle of the matrix's graph, or None without one."""
        return self._short_cycles[0] or None

    @property
    def cycles(self) -> dict[int, int]:
        """The number of cycles of each of the shortest lengths.

        There are at most three lengths, all below twice the girth. A length that would take more
        than some seconds to count is left out.

        Examples:
            >>> Code([[1, 1, 0, 1, 1, 0, 0], [1, 0, 1, 1, 0, 1, 0], [0, 1, 1, 1, 0, 0, 1]]).cycles
            {4: 3, 6: 4}
        """
        return dict(self._short_cycles[1])

    @property
    def leaked_bits(self) -> int:
        """The most bits of information that one syndrome reveals about the sent bits.

        The count assumes that the punctured variables are random and secret.
        """
        return self._handle.leaked_bits()

    @property
    def fingerprint(self) -> str:
        """A hash of the code, as 16 hexadecimal digits.

        The hash covers the matrix, the punctured and shortened positions, any chosen message
        positions, and a model's priors and observables. For a turbo code, the string is empty.
        """
        return self._handle.fingerprint()

    def save(self, path: PathLike) -> None:
        """Write the matrix to a file that reads back as the same code.

        Args:
            path: A file name that ends in `.alist`, `.qc`, `.mtx` or `.npz`.

        Raises:
            InputError: `has_matrix` is false, or the file cannot be written.
        """
        self._handle.save(path_bytes("path", path))

    def __repr__(self) -> str:
        return f"<Code {self.name}: n={self.n}, sent={self.sent}>"

    def __reduce__(self) -> tuple[Callable[[], Code], tuple[()], dict[str, str]]:
        # A file may be gone or changed by then, so its matrix travels.
        rebuild = self._rebuild or partial(
            Code,
            self.H,
            punctured=self.punctured_positions,
            shortened=self.shortened_positions,
            message_positions=self.message_positions if self._handle.has_chosen_message() else (),
            priors=self.priors if self._is_error_model else None,
            observables=self.observables if self._is_error_model else None,
        )
        return rebuild, (), {"name": self.name}


def code_of_handle(handle: _native.Code, rebuild: Callable[[], Code] | None = None) -> Code:
    """A pickle of the code holds `rebuild`, or else the matrix."""
    code = object.__new__(Code)
    code._handle, code._rebuild = handle, rebuild
    return code


def _is_stims(source: object) -> bool:
    return type(source).__module__.partition(".")[0] == "stim"


def _indices(raw: bytes) -> NDArray[np.int32]:
    return np.frombuffer(raw, np.int32).copy()


def _matrix(rows: tuple[bytes, bytes], columns: int) -> csr_array[np.uint8]:
    from scipy.sparse import csr_array

    starts, ones = map(_indices, rows)
    return csr_array((np.ones(len(ones), np.uint8), ones, starts), (len(starts) - 1, columns))


def as_code(code: object) -> Code:
    """Wherever a Code is wanted, its name, its file or Stim's model will do."""
    if isinstance(code, Code):
        return code
    if isinstance(code, str | os.PathLike) or _is_stims(code):
        return Code(code)
    raise wrong_type("code", "a Code, such as Code(H), or the name of one", code)
