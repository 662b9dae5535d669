from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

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
from ._code import Code
from ._decoder import Decoder
from ._errors import InputError
from ._results import Point, point_from
from ._symbols import Modulation, constellation_of

Levels = float | Iterable[float] | None


def simulate(
    code: Code | Decoder | PathLike,
    *,
    ebn0: Levels = None,
    esn0: Levels = None,
    sigma: Levels = None,
    crossover: Levels = None,
    erasure: Levels = None,
    snr: Levels = None,
    dimensions: int | None = None,
    modulation: Modulation = None,
    fading: str = "none",
    demapper: str = "exact",
    frames: float | None = None,
    errors: int | None = None,
    target_fer: float | None = None,
    seed: int = 1,
    first_frame: int = 0,
    tolerance: int = 0,
    count: str = "auto",
    results: PathLike | None = None,
    save_failures: PathLike | None = None,
    progress: Callable[[Point], object] | None = None,
    **decoder_options: Any,
) -> list[Point]:
    """Measure a code's error rates at one or more levels of noise.

    Give exactly one of `ebn0`, `esn0`, `sigma`, `crossover`, `erasure` and `snr`, as a number or a
    sequence of numbers. The options and the counts match those of the `parifold` command.

    Args:
        code: A `Code`, a code's name, the path of a matrix file, or an existing `Decoder`.
        ebn0: Gaussian noise, given as Eb/N0 in dB.
        esn0: Gaussian noise, given as Es/N0 in dB.
        sigma: Gaussian noise, given as its standard deviation on each axis.
        crossover: The probability that a binary symmetric channel flips a bit.
        erasure: The probability that a binary erasure channel erases a bit.
        snr: The reverse reconciliation of Gaussian samples, given as their signal-to-noise ratio.
            It is not in decibels.
        dimensions: With `snr`, the dimensions of a rotation: 1, 2, 4 or 8. The default is 8.
        modulation: A constellation, as for `Decoder.decode`. The default is that of a code which is
            named by its MCS or MODCOD, and otherwise "bpsk".
        fading: "none" or "rayleigh".
        demapper: The method that converts symbols to LLRs: "exact" or "max-log".
        frames: A point ends after this many frames. The default is a million. If `frames` is given
            without `errors`, exactly this many frames run.
        errors: A point ends after this many frame errors. The default is 100, unless `frames` is
            given.
        target_fer: The sweep ends at the first point whose frame error rate is at most this.
        seed: The random seed of the words and the noise.
        first_frame: The number of the first frame to simulate.
        tolerance: A frame with more wrong bits than this counts in `Point.above_tolerance`.
        count: The bits in which errors are counted: "auto", "message", "codeword" or "sent".
        results: A CSV file that stores the counts, even after Ctrl-C. A run resumes from the counts
            in the file.
        save_failures: A folder that receives the inputs of frames that fail.
        progress: A function that receives a `Point` with the counts so far, about once a second.
        **decoder_options: Keyword arguments of `Decoder`. They are not allowed if `code` is already
            a `Decoder`.

    Returns:
        One point for each level of noise that was simulated.

    Raises:
        InputError: A level of noise or an option is invalid, or a file cannot be used.

    Examples:
        >>> points = simulate("wifi:n=648,rate=1/2", ebn0=[0, 4], frames=200, iterations=20)
        >>> [round(point.fer) for point in points]
        [1, 0]
    """
    levels = {
        "ebn0": ebn0,
        "esn0": esn0,
        "sigma": sigma,
        "crossover": crossover,
        "erasure": erasure,
        "snr": snr,
    }
    given = [name for name, level in levels.items() if level is not None]
    if len(given) != 1:
        raise InputError(f"give one of {', '.join(levels)}, not {' and '.join(given) or 'none'}")
    (noise,) = given
    if dimensions is not None:
        if fading != "none":
            raise InputError("give dimensions or fading, not both")
        fading = _native.rotations_in(whole("dimensions", dimensions))
    kinds = constellation_of(modulation), text("fading", fading), text("demapper", demapper)
    channels = [
        _native.Channel(noise, real(noise, value), *kinds) for value in _each(levels[noise])
    ]
    # A wrong level should not come to light only after hours.
    for channel in channels:
        channel.check()
    target_fer = real_or_none("target_fer", target_fer)
    if target_fer is not None and not 0 <= target_fer <= 1:
        raise InputError(f"target_fer must be from 0 to 1, not {target_fer}")
    if progress is not None and not callable(progress):
        raise wrong_type("progress", "a function, such as print", progress)
    budget = (
        whole_or_none("frames", frames, MOST_UINT64),
        whole_or_none("errors", errors, MOST_UINT64),
        whole("seed", seed, MOST_UINT64),
        whole("first_frame", first_frame, MOST_UINT64),
        whole("tolerance", tolerance),
        text("count", count),
        b"" if results is None else path_bytes("results", results),
        b"" if save_failures is None else path_bytes("save_failures", save_failures),
        None if progress is None else lambda raw: progress(point_from(raw)),
    )
    if isinstance(code, Decoder) and decoder_options:
        raise InputError(f"{min(decoder_options)} is for a new decoder, and this one is made")
    decoder = code if isinstance(code, Decoder) else Decoder(code, **decoder_options)

    points = []
    for channel in channels:
        points.append(
            point_from(decoder._turns.run(_native.simulate, decoder._handle, channel, *budget))
        )
        if target_fer is not None and points[-1].fer <= target_fer:
            break
    return points


def _each(levels: Any) -> list[Any]:
    is_single = isinstance(levels, str) or not np.iterable(levels)
    return [levels] if is_single else list(levels)
