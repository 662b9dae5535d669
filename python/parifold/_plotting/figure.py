from __future__ import annotations

import io
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._arguments import PathLike, path_bytes, wrong_type
from .._errors import InputError
from .._results import Point, read_results
from .curves import Curve, curves_of, labels_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Source = Point | PathLike | Iterable["Source"]

AXIS_NAMES = {
    "ebn0": "$E_b/N_0$ (dB)",
    "esn0": "$E_s/N_0$ (dB)",
    "sigma": r"noise deviation $\sigma$",
    "crossover": "crossover probability",
    "erasure": "erasure probability",
    "snr": "signal-to-noise ratio",
}
# Okabe and Ito's colours, which the colour-blind can tell apart. The markers serve grey print.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "s", "^", "D", "P", "X", "*", "p")
FORMATS = ("png", "pdf", "svg", "eps")
INCHES = (6.4, 4.6)


def plot(
    results: Source,
    path: PathLike | None = None,
    *,
    labels: Sequence[str] | None = None,
    title: str | None = None,
    ber: bool = True,
    shannon: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """Draw frame and bit error rates, with 95% confidence intervals and Shannon limits.

    Points with the same settings form one curve. A point without errors is drawn as an arrow from
    its upper bound.

    Args:
        results: Points from `simulate`, the path of a result file, or a list of either.
        path: A `.png`, `.pdf`, `.svg` or `.eps` file in which to save the figure.
        labels: A name for each curve, in the order of the curves.
        title: The title of the plot.
        ber: Whether to draw the bit error rates.
        shannon: Whether to draw each code's Shannon limit.
        ax: Existing Matplotlib axes on which to draw.

    Returns:
        The Matplotlib figure. If neither `path` nor `ax` is given, pyplot manages the figure, so
        `pyplot.show()` displays it.

    Raises:
        InputError: There are no points, the points use different measures of noise, the labels do
            not match the curves, or the file type is not supported.

    Examples:
        >>> from parifold import simulate
        >>> figure = plot(simulate("wifi:n=648,rate=1/2", ebn0=[1, 1.5, 2], errors=10), "wifi.png")
        >>> figure.axes[0].get_yscale()
        'log'
    """
    if path is not None and Path(path).suffix[1:].lower() not in FORMATS:
        raise InputError(f"{path}: a plot is saved as .{', .'.join(FORMATS)}")
    inputs: list[bytes] = []
    curves = curves_of(point for point in _points_in(results, inputs) if point.frames)
    if not curves:
        raise InputError("there are no points to plot")
    if len(noises := {curve.noise for curve in curves}) > 1:
        raise InputError(f"one plot cannot have points by {' and by '.join(sorted(noises))}")
    if labels is None:
        # Between two dollar signs, Matplotlib would see a formula.
        labels = [label.replace("$", r"\$") for label in labels_of(curves)]
    if isinstance(labels, str) or len(labels) != len(curves):
        raise InputError(f"there are {len(curves)} curves, but the labels are {labels!r}")

    ax = ax or _new_axes(for_pyplot=path is None)
    _draw(ax, curves, labels, ber, shannon)
    if title:
        ax.set_title(title)
    figure: Any = ax.figure.figure
    if path is not None:
        _save(figure, Path(path), inputs)
    return figure  # type: ignore[no-any-return]


def _points_in(source: Source, files: list[bytes]) -> Iterator[Point]:
    """It adds the files that it reads to `files`."""
    if isinstance(source, Point):
        yield source
    elif isinstance(source, str | os.PathLike):
        files.append(path_bytes("results", source))
        yield from read_results(source)
    elif isinstance(source, Iterable):
        for part in source:
            yield from _points_in(part, files)
    else:
        raise wrong_type("results", "points or result files", source)


def _new_axes(for_pyplot: bool) -> Axes:
    if for_pyplot:
        from matplotlib import pyplot

        return pyplot.figure(figsize=INCHES, layout="constrained").subplots()
    from matplotlib.figure import Figure

    return Figure(figsize=INCHES, layout="constrained").subplots()


def _draw(ax: Axes, curves: list[Curve], labels: Sequence[str], ber: bool, shannon: bool) -> None:
    from matplotlib.lines import Line2D

    def key(label: str, color: str = "0.3", linewidth: float = 1.2, **style: Any) -> Line2D:
        return Line2D([], [], label=label, color=color, linewidth=linewidth, **style)

    ax.set_yscale("log")
    keys = []
    limits: dict[float, str] = {}
    for curve, label, colour, marker in zip(curves, labels, cycle(COLOURS), cycle(MARKERS)):
        _draw_curve(ax, curve.points, ber, color=colour, marker=marker, markersize=4.5)
        keys.append(key(label, color=colour, marker=marker, markersize=4.5))
        if shannon and (limit := curve.shannon_limit()) is not None:
            # One that several curves share has no colour.
            limit = round(limit, 6)
            limits[limit] = "0.3" if limit in limits else colour
    for limit, colour in limits.items():
        ax.axvline(limit, color=colour, linestyle=":", linewidth=1.4)

    if ber:
        keys += [key("frame error rate"), key("bit error rate", linestyle="--")]
    if limits:
        keys.append(key("Shannon limit", linestyle=":", linewidth=1.4))
    ax.set_xlabel(AXIS_NAMES[curves[0].noise])
    ax.set_ylabel("error rate" if ber else "frame error rate")
    ax.set_ylim(top=min(ax.get_ylim()[1], 1.3))
    ax.grid(which="major", color="0.85", linewidth=0.6)
    ax.grid(which="minor", color="0.95", linewidth=0.4)
    ax.set_axisbelow(True)
    ax.legend(handles=keys, fontsize="small", framealpha=0.8, edgecolor="0.8")


def _draw_curve(ax: Axes, points: list[Point], ber: bool, **style: Any) -> None:
    lines: dict[str, Any] = {"linewidth": 1.2, "elinewidth": 0.8, "capsize": 2} | style
    if counted := [point for point in points if point.frame_errors]:
        x, fer, low, high, bits = np.array(
            [(p.value, p.fer, p.fer_low, p.fer_high, p.ber) for p in counted]
        ).T
        reach = np.array([fer - low, high - fer])
        ax.errorbar(x, fer, reach, **lines)
        if ber:
            # Wrong bits come in frames, so their rate is no surer than that of the frames.
            ax.errorbar(
                x, bits, reach * bits / fer, linestyle="--", markerfacecolor="white", **lines
            )
    if clean := [point for point in points if not point.frame_errors]:
        x, bound = np.array([(point.value, point.fer_high) for point in clean]).T
        lines["marker"] = "_"
        ax.errorbar(x, bound, bound / 2, uplims=True, linestyle="none", **lines)


def _save(figure: Figure, path: Path, inputs: list[bytes]) -> None:
    import matplotlib

    content = io.BytesIO()
    # Publishers refuse the default, Type 3 fonts.
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=200)
    _native.write_file(path_bytes("path", path), content.getvalue(), inputs)
