"""Points gathered into curves, with what a plot says of each."""

import math
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._arguments import path_bytes, wrong_type
from .._errors import InputError
from .._results import Point
from .._symbols import constellation, constellation_of
from .bound import least_fer

# The code comes first, and then those that best tell two curves apart.
SETTINGS = _native.curve_columns()
# Far enough apart for any code's limit.
LEVELS = {
    "esn0": (-45, 60),
    "sigma": (1e-3, 200),
    "crossover": (1e-12, 0.5),
    "erasure": (0, 1),
    "snr": (1e-6, 1e6),
}
# The others are shown as "name value".
WORDING = {
    "modulation": "{}",
    "fading": "fading: {}",
    "demapper": "{} demapper",
    "algorithm": "{}",
    "schedule": "{}",
    "iterations": "{} iterations",
    "device": "{}",
    "kernel": "{}",
    "hardware": "{}",
}


@dataclass
class Curve:
    noise: str
    settings: Mapping[str, str]
    points: list[Point]

    @property
    def rate(self) -> float:
        return float(self.settings["k"]) / float(self.settings["sent"])

    def shannon_limit(self) -> float | None:
        """The level of noise at which its channel's capacity is its rate."""
        from scipy.optimize import brentq

        noise = "esn0" if self.noise == "ebn0" else self.noise
        modulation, fading = self.settings["modulation"], self.settings["fading"]
        # A result file has only the hash of a user's own points.
        if modulation.startswith("points-"):
            return None
        points = constellation_of(modulation)

        def spare(level: float) -> float:
            return _native.Channel(noise, level, points, fading, "exact").capacity() - self.rate

        low, high = LEVELS[noise]
        if self.rate >= 1 or spare(low) * spare(high) >= 0:
            return None
        level = float(brentq(spare, low, high, xtol=1e-7))
        if self.noise == "ebn0":
            level -= 10 * math.log10(self.rate * math.log2(len(constellation(modulation))))
        return level

    def has_bound(self) -> bool:
        """Whether the channel takes each bit alone, and there are enough bits to approximate."""
        is_binary = self.settings["modulation"] in ("bpsk", "qpsk") and self.noise != "snr"
        is_long = int(self.settings["sent"]) >= 16
        return is_binary and is_long and self.settings["fading"] == "none" and 0 < self.rate < 1

    def bound_at(self, level: float) -> float:
        """The least frame error rate of any code of this size."""
        noise, bits = self.noise, 2 if self.settings["modulation"] == "qpsk" else 1
        # Each axis of QPSK is BPSK with half the energy.
        if noise == "sigma":
            level *= math.sqrt(bits)
        elif noise in ("ebn0", "esn0"):
            energy = 10 ** (level / 10) * (self.rate if noise == "ebn0" else 1 / bits)
            noise, level = "sigma", (2 * energy) ** -0.5
        if level == 0:
            return 0
        return least_fer(noise, level, int(self.settings["sent"]), int(self.settings["k"]))


def curves_of(points: Iterable[Point]) -> list[Curve]:
    """In the order of their first points. Of two at one level, the one with more frames stays."""
    groups: dict[tuple[str, ...], dict[float, Point]] = {}
    for point in points:
        group = groups.setdefault((point.noise, *(point.settings[name] for name in SETTINGS)), {})
        group[point.value] = max(group.get(point.value, point), point, key=lambda p: p.frames)
    in_order = [[group[value] for value in sorted(group)] for group in groups.values()]
    return [Curve(points[0].noise, points[0].settings, points) for points in in_order]


def foreign_curves(
    sources: Mapping[str, Any], noise: str, files: list[bytes]
) -> dict[str, NDArray[np.float64]]:
    """Other decoders' points, sorted. It adds the files that it reads to `files`."""
    if not isinstance(sources, Mapping):
        raise wrong_type("others", "a dict from labels to points", sources)
    curves = {}
    for label, source in sources.items():
        points = source
        if isinstance(source, str | os.PathLike):
            files.append(path_bytes("others", source))
            points = _native.read_foreign_points(files[-1], noise)
        expected = f"{label}: expected rows of {noise}, an FER and perhaps a BER, both from 0 to 1"
        try:
            rows = np.array(points, np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(expected) from error
        if rows.shape[1:] not in ((2,), (3,)):
            raise InputError(expected)
        rates = rows[:, 1:]
        if not ((rates >= 0) & (rates <= 1)).all():
            raise InputError(expected)
        curves[label] = rows[rows[:, 0].argsort()]
    return curves


def labels_of(curves: list[Curve]) -> list[str]:
    """Each curve's code, and as few settings as tell those of one code apart."""
    names = [curve.settings["code"] for curve in curves]
    labels = [name if ":" in name else Path(name).name for name in names]
    for name in SETTINGS[1:]:
        rivals: dict[str, set[str]] = {}
        for label, curve in zip(labels, curves, strict=True):
            rivals.setdefault(label, set()).add(curve.settings[name])
        wording = WORDING.get(name, name.replace("_", " ") + " {}")
        labels = [
            f"{label}, {wording.format(curve.settings[name])}" if len(rivals[label]) > 1 else label
            for label, curve in zip(labels, curves, strict=True)
        ]
    return labels
