import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._arguments import PathLike, path_bytes


@dataclass(frozen=True, kw_only=True)
class Point:
    """The counts at one level of noise.

    `noise` is "ebn0", "esn0", "sigma", "crossover" or "erasure", and `value` is its level.
    `fer_low` to `fer_high` is the 95% interval of `fer`. `settings` has all else that the counts
    depend on, by the names of a result file's columns.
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


def point_from(raw: tuple[dict[str, bytes], dict[str, Any]]) -> Point:
    settings = {name: os.fsdecode(value) for name, value in raw[0].items()}
    noise, value = settings.pop("noise"), float(settings.pop("value"))
    return Point(noise=noise, value=value, settings=settings, **raw[1])


def read_results(path: PathLike) -> list[Point]:
    """The points of a result file, from the command's --results or from `simulate`.

    >>> from parifold import simulate
    >>> _ = simulate("wifi:n=648,rate=1/2", ebn0=[1, 2], frames=50, results="wifi.csv")
    >>> [(point.value, point.frames) for point in read_results("wifi.csv")]
    [(1.0, 50), (2.0, 50)]
    """
    return [point_from(raw) for raw in _native.read_results(path_bytes("path", path))]
