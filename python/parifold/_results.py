import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._arguments import PathLike, path_bytes


@dataclass(frozen=True)
class Failures:
    """Frames in error, sorted by their wrong variables and their unsatisfied checks.

    Attributes:
        wrong_codewords: The frames that ended at another codeword, by their number of wrong
            variables.
        trapping_sets: The frames that ended with 1 to 16 unsatisfied checks, by their numbers of
            wrong variables and of those checks.
        others: The number of frames that ended further from a codeword.
    """

    wrong_codewords: dict[int, int]
    trapping_sets: dict[tuple[int, int], int]
    others: int


@dataclass(frozen=True, kw_only=True)
class Point:
    """The error counts of a simulation at one level of noise.

    Attributes:
        noise: The measure of noise: "ebn0", "esn0", "sigma", "crossover" or "erasure".
        value: The level of noise, in that measure.
        frames: The number of frames decoded.
        frame_errors: The number of frames with at least one wrong bit.
        bit_errors: The number of wrong bits in all frames.
        fer: The frame error rate.
        ber: The bit error rate.
        fer_low: The lower bound of the 95% confidence interval for `fer`.
        fer_high: The upper bound of the 95% confidence interval for `fer`.
        undetected: The number of wrong frames that the decoder reported as `ok`.
        above_tolerance: The number of frames with more wrong bits than `simulate`'s `tolerance`.
        most_errors: The largest number of wrong bits in one frame.
        mean_iterations: The mean number of iterations for a frame.
        seconds: The time spent simulating this point.
        settings: Every other setting on which the counts depend. The keys are the column names of a
            result file.
        failures: This run's frames in error, without those that a result file had. It is None
            unless the code is a plain matrix whose whole codeword is counted.
    """

    noise: str
    value: float
    frames: int
    frame_errors: int
    bit_errors: int
    fer: float
    ber: float
    fer_low: float = field(repr=False)
    fer_high: float = field(repr=False)
    undetected: int = field(repr=False)
    above_tolerance: int = field(repr=False)
    most_errors: int = field(repr=False)
    mean_iterations: float = field(repr=False)
    seconds: float = field(repr=False)
    settings: Mapping[str, str] = field(repr=False, hash=False)
    failures: Failures | None = field(default=None, repr=False, compare=False)


def point_from(raw: tuple[dict[str, bytes], dict[str, Any]]) -> Point:
    settings = {name: os.fsdecode(value) for name, value in raw[0].items()}
    noise, value = settings.pop("noise"), float(settings.pop("value"))
    counts = dict(raw[1])
    if "failures" in counts:
        counts["failures"] = Failures(*counts["failures"])
    return Point(noise=noise, value=value, settings=settings, **counts)


def read_results(path: PathLike) -> list[Point]:
    """Read the points of a result file that `simulate` or the command's `--results` wrote.

    Examples:
        >>> from parifold import simulate
        >>> _ = simulate("wifi:n=648,rate=1/2", ebn0=[1, 2], frames=50, results="wifi.csv")
        >>> [(point.value, point.frames) for point in read_results("wifi.csv")]
        [(1.0, 50), (2.0, 50)]
    """
    return [point_from(raw) for raw in _native.read_results(path_bytes("path", path))]
