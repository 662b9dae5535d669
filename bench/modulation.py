"""Constellations, a channel and an exact demapper, in NumPy and apart from Parifold's own."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Points = NDArray[np.complex128]


def _from_gray(labels: NDArray[np.int64]) -> NDArray[np.int64]:
    numbers = labels.copy()
    for shift in (1, 2, 4):
        numbers ^= numbers >> shift
    return numbers


def _qam(bits: int) -> Points:
    """TS 38.211 5.1, in which the two axes take the bits in turn."""
    signs = 1 - 2 * (np.arange(2**bits)[:, None] >> np.arange(bits)[::-1] & 1)
    levels = np.ones((2**bits, 2))
    for pair in range(bits // 2 - 1, 0, -1):
        levels = 2 ** (bits // 2 - pair) - signs[:, 2 * pair : 2 * pair + 2] * levels
    points: Points = (signs[:, :2] * levels) @ np.array([1, 1j])
    return points


def _rings(radii: list[float], on_each: int) -> Points:
    """The label is the Gray code of the ring, and then that of the angle."""
    labels = np.arange(len(radii) * on_each)
    angles = (_from_gray(labels % on_each) + 0.5) * 2 * np.pi / on_each
    points: Points = np.array(radii)[_from_gray(labels // on_each)] * np.exp(1j * angles)
    return points


# By label, and not yet of unit energy. The 256APSK is that of DVB-S2X's rate 29/45-L.
CONSTELLATIONS = {
    "bpsk": np.array([1, -1], complex),
    "qpsk": _qam(2),
    "8psk": np.exp(0.25j * np.pi * np.array([1, 0, 4, 5, 2, 7, 3, 6])),
    "16qam": _qam(4),
    "64qam": _qam(6),
    "256qam": _qam(8),
    "256apsk": _rings([1, 1.791, 2.405, 2.98, 3.569, 4.235, 5.078, 6.536], 32),
}


@dataclass(frozen=True)
class Link:
    # A name among the constellations, or the points by label.
    modulation: str | Points
    # How many symbols in a row share a Rayleigh gain; 0 for no fading.
    coherence: int = 0
    # DVB's interleaver: the column of the frame that gives each bit of a symbol.
    columns: tuple[int, ...] = ()

    def llrs(self, sent: NDArray[np.int8], esn0: float, seed: int) -> Floats:
        """Of each bit of the frames. A seed gives the same noise and fading at any Es/N0."""
        points = (
            CONSTELLATIONS[self.modulation] if isinstance(self.modulation, str) else self.modulation
        )
        points = points / np.sqrt(np.mean(abs(points) ** 2))
        width = len(points).bit_length() - 1
        places = np.arange(sent.shape[1])
        if self.columns:
            places = places.reshape(width, -1)[list(self.columns)].T.ravel()
        labels = sent[:, places].reshape(-1, width) @ (1 << np.arange(width)[::-1])

        random = np.random.default_rng(seed)
        n0 = 10 ** (-esn0 / 10)
        gains = np.ones(len(labels))
        if self.coherence:
            powers = random.exponential(size=len(labels) // self.coherence)
            gains = np.sqrt(powers).repeat(self.coherence)
        noise = random.normal(0, np.sqrt(n0 / 2), (len(labels), 2))
        samples = gains * points[labels] + noise @ np.array([1, 1j])

        llrs = np.empty(sent.shape, np.float32)
        llrs[:, places] = demap(samples, gains, points, n0).reshape(sent.shape)
        return llrs


def demap(samples: Points, gains: NDArray[np.float64], points: Points, n0: float) -> Floats:
    width = len(points).bit_length() - 1
    ones = (np.arange(len(points))[:, None] >> np.arange(width)[::-1] & 1).astype(float)
    of_samples = np.stack([gains * samples.real, gains * samples.imag, gains**2], 1) / n0
    of_points = np.stack([2 * points.real, 2 * points.imag, -(abs(points) ** 2)])
    llrs = np.empty((len(samples), width), np.float32)
    # Pieces of this size stay in the cache.
    piece = 2**16 // len(points)
    for first in range(0, len(samples), piece):
        metrics = of_samples[first : first + piece] @ of_points
        likelihoods = np.exp(np.maximum(metrics - metrics.max(1, keepdims=True), -700))
        llrs[first : first + piece] = np.log(likelihoods @ (1 - ones) / (likelihoods @ ones))
    return llrs
