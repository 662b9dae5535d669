"""The least frame error rate that any code of a given size can have.

This is the meta-converse of Polyanskiy, Poor and Verdú, with the saddlepoint approximation of
Vazquez-Vilar and others. A frame is lost if the information in its values sums to less than a
level, which the number of messages fixes.
"""

import math

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def least_fer(noise: str, level: float, sent: int, k: int) -> float:
    """`noise` is "sigma", for BPSK, "crossover" or "erasure". The result is at most 1."""
    from scipy.optimize import brentq
    from scipy.special import erfcx, logsumexp
    from scipy.stats import binom

    if noise == "erasure":
        # Fewer than k bits cannot tell all messages apart. This is the Singleton bound.
        received = np.arange(k)
        return float(binom.pmf(received, sent, 1 - level) @ (1 - 2.0 ** (received - k)))
    if noise == "sigma" and level < 0.1:
        # No draw of the grid flips a bit, and the bound is below 1e-20.
        return 0.0
    information, chances = _information(noise, level)

    def tails(tilt: float) -> tuple[float, float]:
        """The logs of the chances that the sent word is below the level, and another is above."""
        exponents = np.log(chances) - tilt * information
        cumulant = float(logsumexp(exponents))
        tilted = np.exp(exponents - cumulant)
        mean = float(tilted @ information)
        spread = math.sqrt(sent * (tilted @ (information - mean) ** 2) / 2)
        below, above = (
            sent * (cumulant + rate * mean) + math.log(erfcx(abs(rate) * spread) / 2)
            for rate in (tilt, tilt - 1)
        )
        return _of_side(below, tilt >= 0), _of_side(above, tilt <= 1)

    def excess(tilt: float) -> float:
        return tails(tilt)[1] + k * math.log(2)

    if excess(-1) >= 0:
        return 1.0
    return math.exp(tails(brentq(excess, -1, 1.5))[0]) if excess(1.5) > 0 else 0.0


def _of_side(log_tail: float, is_the_tail: bool) -> float:
    return log_tail if is_the_tail else math.log1p(-math.exp(log_tail))


def _information(noise: str, level: float) -> tuple[Array, Array]:
    """What a received value may tell of its bit, in nats, with the chance of each."""
    if noise == "crossover":
        chances = np.array([level, 1 - level])
        return np.log(2 * chances), chances
    draws = np.linspace(-20, 20, 801)
    chances = np.exp(-(draws**2) / 2)
    llrs = 2 * (1 + level * draws) / level**2
    return math.log(2) - np.logaddexp(0, -llrs), chances / chances.sum()
